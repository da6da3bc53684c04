//! What a model call was for, and what it cost. What the call does not say is left out.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Summary {
    pub purpose: Purpose,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Calls that carry one growing history share this. A subagent has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The conversation that the user began, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Tokens>,
    /// A short line for lists: the tools called, or else how the answer begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gist: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Agent,
    Subagent,
    Title,
    Review,
    Compaction,
    #[default]
    #[serde(other)]
    Other,
}

/// Counts of tokens. The total is `input + cached + output`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Tokens {
    /// Without the cached ones.
    pub input: u64,
    pub cached: u64,
    /// With the thinking.
    pub output: u64,
    pub thinking: u64,
}

/// An error that the service answered with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Refusal {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u16>,
    pub message: String,
    /// Such as `QUOTA_EXHAUSTED`, `RATE_LIMIT_EXCEEDED` or `MODEL_CAPACITY_EXHAUSTED`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "string")]
    pub resets_at: Option<Timestamp>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<f64>,
    /// Where a suspended account can appeal, as the service wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub appeal_url: Option<String>,
}

impl Summary {
    /// The conversation that the user began, whether this call is its own or a subagent's.
    pub fn root_conversation(&self) -> Option<&str> {
        // The judge of a command has a conversation of its own, which no user began.
        if self.purpose == Purpose::Review {
            return self.root.as_deref();
        }
        self.root.as_deref().or(self.conversation.as_deref())
    }
}

impl Tokens {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            output: self.output.saturating_add(other.output),
            thinking: self.thinking.saturating_add(other.thinking),
        }
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.cached).saturating_add(self.output)
    }
}
