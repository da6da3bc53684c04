//! All that Google can change: installs, processes and the agent panel.
//!
//! Nothing here decides anything about a run.

mod request;

pub mod panel;

pub use request::Request;
