//! One of the commands that must succeed.

use std::collections::HashSet;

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
    /// Its command in backticks, after its name if it has one.
    pub fn label(&self) -> String {
        label(&self.name, &self.run)
    }

    /// The checks in the order in which they run, with each command once.
    pub fn in_order(checks: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut commands = HashSet::new();
        let mut ordered = Vec::from_iter(checks);
        ordered.retain(|check| commands.insert(check.run.clone()));
        ordered.sort_by_key(|check| check.is_final);
        ordered
    }
}

impl From<String> for NamedCheck {
    fn from(command: String) -> Self {
        Self { run: command, ..Self::default() }
    }
}

pub(super) fn label(name: &str, command: &str) -> String {
    if name.is_empty() { format!("`{command}`") } else { format!("{name} (`{command}`)") }
}
