//! What the policy answers, and how it words the answer.

use serde::{Deserialize, Serialize};

use super::unknown::UNKNOWN;

/// How many characters of a request a reason shows.
pub const MAX_QUOTED: usize = 100;

/// `text` in backquotes, on one line and short enough for a notification.
pub fn quote(text: &str) -> String {
    let mut shown = text.trim().chars().map(|c| match c {
        UNKNOWN => '…',
        c if c.is_control() => ' ',
        c => c,
    });
    let start: String = shown.by_ref().take(MAX_QUOTED).collect();
    format!("`{start}{}`", if shown.next().is_some() { "…" } else { "" })
}

/// What is to be done with a request. Ordered from lenient to severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

/// A decision and its reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub decision: Decision,
    /// One sentence, naming the part of the request that decided it.
    pub reason: String,
}

pub(super) fn allow(subject: &str, why: &str) -> Verdict {
    Verdict { decision: Decision::Allow, reason: format!("{} {why}.", quote(subject)) }
}

pub(super) fn allow_by_rule(subject: &str, rule: &str) -> Verdict {
    allow(subject, &format!("matches your allow rule {}", quote(rule)))
}
