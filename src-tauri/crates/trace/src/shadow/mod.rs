//! The shadow: a copy of the IDE's own extension, with the shim in place of its language server.

mod manifest;

pub use manifest::Manifest;
