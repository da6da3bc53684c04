//! Hooks, plugins and the status line: where they are set up, and what they are sent.

mod config;
mod json;
mod places;
mod scripts;
mod wire;

pub use config::{Config, Settings};
pub use json::read_value;
pub use places::PluginPaths;
pub use scripts::{Feed, Launch};
pub use wire::{Answer, Event, Invocation};

/// Set to `api-key` or `cloud` for an `agy` that Perigee runs without the user's account. A hook
/// that finds it so has no quota to warn of.
pub const SIGN_IN_VARIABLE: &str = "PERIGEE_SIGN_IN";

/// Set by an editor for the `agy --hub` that it starts, whose hooks inherit it.
pub const EDITOR_HUB_VARIABLE: &str = "ANTIGRAVITY_VSCODE_HOST";
