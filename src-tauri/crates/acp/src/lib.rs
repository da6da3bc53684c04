//! The Agent Client Protocol: the bridge for editors, and the agents that a loop drives.

pub mod rpc;
pub mod sessions;
