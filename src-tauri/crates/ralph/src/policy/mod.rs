//! What auto-accept does with a request: allow it, ask a person, or deny it.

use std::path::PathBuf;

use perigee_antigravity::Request;
use perigee_base::settings::AcceptSettings;
use perigee_base::{Os, Result};
use serde::{Deserialize, Serialize};

/// Ordered from lenient to severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub decision: Decision,
    /// One sentence, naming the part of the request that decided it.
    pub reason: String,
}

/// Where the agent works.
#[derive(Clone, Debug)]
pub struct Place {
    /// `None` if the window's folder is unknown or on another machine.
    pub project: Option<PathBuf>,
    pub home: PathBuf,
    pub os: Os,
}

#[derive(Clone, Debug)]
pub struct Policy {
    settings: AcceptSettings,
}

const USUAL: &[&str] = &["cargo test", "cargo build", "npm test", "pytest", "git status", "ls"];

impl Policy {
    pub fn new(settings: &AcceptSettings) -> Result<Self> {
        Ok(Self { settings: settings.clone() })
    }

    pub fn judge(&self, request: &Request, _place: &Place) -> Verdict {
        let subject = request.subject().trim();
        let listed = |rules: &[String]| rules.iter().any(|rule| rule == subject);
        let (decision, why) = match request {
            Request::Command { .. } if listed(&self.settings.deny.commands) => {
                (Decision::Deny, "matches a deny rule of yours")
            }
            Request::Command { .. }
                if !listed(&self.settings.ask.commands)
                    && (USUAL.contains(&subject) || listed(&self.settings.allow.commands)) =>
            {
                (Decision::Allow, "is on the allow-list")
            }
            _ => (Decision::Ask, "is not on the allow-list"),
        };
        Verdict { decision, reason: format!("`{subject}` {why}.") }
    }
}
