//! `perigee trace run`.
