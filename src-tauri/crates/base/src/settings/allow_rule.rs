//! One pattern under `[accept.allow]`, which "Always allow" adds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Rules, Value, load, set};
use crate::{Folders, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct AllowRule {
    pub list: RuleList,
    pub pattern: String,
}

/// The lists of [`Rules`], named as in the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RuleList {
    Commands,
    Files,
    Urls,
    Mcp,
}

impl AllowRule {
    /// Adds it to `rules`, unless they have it. Returns the list that it is in.
    pub fn add_to<'a>(&self, rules: &'a mut Rules) -> &'a [String] {
        let patterns = match self.list {
            RuleList::Commands => &mut rules.commands,
            RuleList::Files => &mut rules.files,
            RuleList::Urls => &mut rules.urls,
            RuleList::Mcp => &mut rules.mcp,
        };
        if !patterns.contains(&self.pattern) {
            patterns.push(self.pattern.clone());
        }
        patterns
    }

    /// Adds it to the user's settings.
    pub fn save(&self, folders: &Folders) -> Result<()> {
        let mut rules = load(folders)?.accept.allow;
        let patterns: Value = self.add_to(&mut rules).iter().collect();
        let key = crate::rows::word(self.list).unwrap_or_default();
        set(folders, "accept.allow", &key, patterns)
    }
}
