//! Reads the results of real runners, which `scripts/outside` installs.
#![cfg(unix)]

mod go;
mod javascript;
mod node;
mod project;
mod python;
mod rust;
