//! What auto-accept does with a request: allow it, ask a person, or deny it.
//!
//! `syntax` parses a command, `walk` follows it, `tables` hold what is known about programs and
//! files, and `places` says where a path leads. `evidence` tells what the run made and started.
//! Nothing is ever run or changed: the only I/O is looking at files and processes.

mod agent_folders;
mod call;
mod credentials;
mod danger;
mod evidence;
mod places;
mod rules;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod urls;
mod walk;

use std::path::PathBuf;

use perigee_antigravity::Request;
use perigee_base::settings::{AcceptSettings, Level};
use perigee_base::{Os, Result};
use serde::{Deserialize, Serialize};

use danger::{Danger, quote};
pub use evidence::RunEvidence;
use places::{Access, Places};
use rules::{RuleSet, Ruling};
use syntax::MAX_LENGTH;

/// Stands in text for a value that is not known until the command runs. A noncharacter.
const UNKNOWN: char = '\u{fdd0}';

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
pub struct AgentLocation {
    /// `None` if the window's folder is unknown or on another machine. Relative paths that do
    /// not climb out then count as inside, and absolute ones as outside.
    pub project: Option<PathBuf>,
    pub home: PathBuf,
    /// Where Perigee keeps its settings and approvals.
    pub perigee: Vec<PathBuf>,
    pub os: Os,
    pub run: RunEvidence,
}

#[derive(Clone, Debug)]
pub struct Policy {
    level: Level,
    rules: RuleSet,
}

impl Policy {
    pub fn new(settings: &AcceptSettings) -> Result<Self> {
        Ok(Self { level: settings.level, rules: RuleSet::new(settings)? })
    }

    pub fn judge(&self, request: &Request, place: &AgentLocation) -> Verdict {
        let subject = request.subject().trim_start_matches('\u{feff}').trim();
        if subject.len() > MAX_LENGTH {
            return Danger::TooLong.verdict(subject);
        }
        if subject.is_empty() {
            return Verdict { decision: Decision::Ask, reason: "The request is empty.".into() };
        }
        let places = Places::new(place);
        match request {
            Request::Command { folder, .. } => {
                walk::judge(self, &places, subject, &places.starting_folder(folder.as_deref()))
            }
            Request::File { write, .. } => self.file(subject, *write, &places),
            Request::Url { .. } => self.url(subject),
            Request::Mcp { .. } => conclude(subject, self.rules.mcp(subject), Err(Danger::McpTool)),
            Request::Other { .. } => Danger::UnknownRequest.verdict(subject),
        }
    }

    fn file(&self, subject: &str, write: bool, places: &Places) -> Verdict {
        let Some(path) = urls::file_path(subject) else {
            return Danger::UnknownRequest.verdict(subject);
        };
        let target = places.locate(places.project(), &path);
        let access = if write { Access::Write } else { Access::Read };
        let built_in = match places.danger(&target, access) {
            Some(danger @ Danger::ChangesPerigee) if !self.rules.file(&target).denies() => {
                return danger.verdict(subject);
            }
            Some(danger) => Err(danger),
            None if target.inside.is_some() => Ok("is inside the project"),
            None if target.in_agent_folder.is_some() => Ok("is in a folder of the agent's own"),
            None => Err(Danger::ReadsOutside),
        };
        conclude(subject, self.rules.file(&target), built_in)
    }

    fn url(&self, subject: &str) -> Verdict {
        let Some(url) = urls::parse(subject) else {
            return Danger::UnknownRequest.verdict(subject);
        };
        let allowed = self.level == Level::Standard && urls::is_loopback(&url);
        let built_in = if allowed { Ok("is on this machine") } else { Err(Danger::RemoteUrl) };
        conclude(subject, self.rules.url(&url), built_in)
    }
}

/// The user's rule if there is one, or else the built-in answer.
fn conclude(subject: &str, ruling: Ruling, built_in: std::result::Result<&str, Danger>) -> Verdict {
    match (ruling, built_in) {
        (Ruling::Refuse(danger), _) | (Ruling::None, Err(danger)) => danger.verdict(subject),
        (Ruling::Allow(rule), _) => allow_by_rule(subject, rule),
        (Ruling::None, Ok(why)) => allow(subject, why),
    }
}

fn allow(subject: &str, why: &str) -> Verdict {
    Verdict { decision: Decision::Allow, reason: format!("{} {why}.", quote(subject)) }
}

fn allow_by_rule(subject: &str, rule: &str) -> Verdict {
    allow(subject, &format!("matches your allow rule {}", quote(rule)))
}
