//! Hooks, plugins and the status line: where they are set up, and what they are sent.

mod config;
mod json;
mod places;
mod scripts;
mod wire;

pub use config::{Config, Settings};
pub use json::read_value;
pub use places::Places;
pub use scripts::{Feed, Launch};
pub use wire::{Answer, Event, Invocation};
