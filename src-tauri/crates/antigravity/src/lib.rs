//! All that Google can change: installs, processes and the agent panel.
//!
//! Nothing here decides anything about a run.

mod endpoint;
mod request;

pub mod app;
pub mod panel;

pub use endpoint::Endpoint;
pub use request::Request;
