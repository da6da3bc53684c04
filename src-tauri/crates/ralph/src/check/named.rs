//! One of the commands that must succeed.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct NamedCheck {
    /// Empty for a command that was given without one.
    pub name: String,
    pub run: String,
    /// Whether it runs only once the others pass.
    #[serde(rename = "final")]
    pub is_final: bool,
}

impl NamedCheck {
    pub fn unnamed(command: impl Into<String>) -> Self {
        Self { run: command.into(), ..Self::default() }
    }
}
