//! Where Antigravity tells its quota, and what its answers mean.
