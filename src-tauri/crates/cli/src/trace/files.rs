//! `perigee trace list`, `cat` and `export`.
