//! `perigee trace install`, `uninstall` and `status`.
