//! The shadow: a copy of the IDE's own extension, with the shim in place of its language server.
//!
//! [`start`] and [`Evidence`] are for the shim, and need neither the store nor Perigee's folders.

mod evidence;
mod manifest;
mod place;
mod start;

pub use evidence::Evidence;
pub use manifest::Manifest;
pub use start::{Start, Tracing, start};
