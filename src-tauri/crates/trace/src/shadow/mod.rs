//! The shadow: a copy of the IDE's own extension, with the shim in place of its language server.
//!
//! Perigee never writes the setting `jetski.cloudCodeUrl` instead, because the IDE would reach no
//! model whenever no recorder is listening there.
//!
//! [`start`] and [`Evidence`] are for the shim, and need neither the store nor Perigee's folders.

mod copy;
mod evidence;
mod installer;
mod leftovers;
mod location;
mod manifest;
mod start;
mod status;
mod steps;
#[cfg(all(test, unix))]
mod tests;

pub use copy::Shim;
pub use evidence::Evidence;
pub use installer::Installer;
pub use manifest::Manifest;
pub use start::{Start, Tracing, start};
pub use status::{Shadow, ShadowState, ShadowStatus};
