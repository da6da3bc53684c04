//! `perigee trace`.

mod files;
mod run;
mod shadow;
