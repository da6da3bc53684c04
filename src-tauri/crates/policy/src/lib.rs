//! What auto-accept does with a request: allow it, ask a person, or deny it.
//!
//! `syntax` parses a command, `walk` follows it, `tables` hold what is known about programs and
//! files, and `resolver` says where a path leads. `evidence` tells what the run made and started.
//! Nothing is ever run or changed: the only I/O is looking at files and processes.

mod agent_folders;
mod agy_rules;
mod call;
mod credentials;
mod danger;
mod evidence;
mod location;
mod narrow_rule;
mod protection;
mod resolver;
mod rules;
mod syntax;
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod tool_call;
mod unknown;
mod urls;
mod verdict;
mod walk;
mod wildcard;

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use perigee_antigravity::Request;
use perigee_base::Result;
use perigee_base::settings::{AcceptSettings, AllowRule, Level};

use self::danger::Danger;
use self::protection::Extent;
use self::resolver::{Access, PathResolver};
use self::rules::{RuleSet, Ruling};
use self::syntax::MAX_LENGTH;
use self::verdict::{allow, allow_by_rule};

pub use self::evidence::{RunEvidence, Work};
pub use self::location::AgentLocation;
pub use self::verdict::{Decision, Verdict};

/// Judges requests by a built-in level and the user's rules. Clones share those rules.
#[derive(Clone, Debug)]
pub struct Policy {
    level: Level,
    rules: Arc<RwLock<RuleSet>>,
}

impl Policy {
    pub fn new(settings: &AcceptSettings) -> Result<Self> {
        Ok(Self::with_rules(settings.level, RuleSet::new(settings)?))
    }

    fn with_rules(level: Level, rules: RuleSet) -> Self {
        Self { level, rules: Arc::new(rules.into()) }
    }

    /// Adds a rule that the user has saved since the settings were read.
    pub fn add(&self, rule: &AllowRule) -> Result<()> {
        self.rules.write().unwrap_or_else(PoisonError::into_inner).add(rule)
    }

    /// Decides a request of an agent that works at `location`.
    pub fn judge(&self, request: &Request, location: &AgentLocation) -> Verdict {
        self.judge_by(&self.rules(), request, location)
    }

    fn rules(&self) -> RwLockReadGuard<'_, RuleSet> {
        self.rules.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn judge_by(&self, rules: &RuleSet, request: &Request, location: &AgentLocation) -> Verdict {
        let subject = request.subject().trim_start_matches('\u{feff}').trim();
        if subject.len() > MAX_LENGTH {
            return Danger::TooLong.verdict(subject);
        }
        if subject.is_empty() {
            return Verdict { decision: Decision::Ask, reason: "The request is empty.".into() };
        }
        let resolver = PathResolver::new(location);
        match request {
            Request::Command { folder, .. } => {
                let folder = resolver.starting_folder(folder.as_deref());
                walk::judge(self.level, rules, &resolver, subject, &folder)
            }
            Request::File { write, .. } => Self::file(rules, subject, *write, &resolver),
            Request::Url { .. } => self.url(rules, subject),
            Request::Mcp { .. } => conclude(subject, rules.mcp(subject), Err(Danger::McpTool)),
            Request::Other { .. } => Danger::UnknownRequest.verdict(subject),
        }
    }

    /// Whether one of the user's deny rules covers this path, which is from the project's folder.
    pub fn denies_file(&self, path: &str, location: &AgentLocation) -> bool {
        if !self.rules().has_denied_files() {
            return false;
        }
        let resolver = PathResolver::new(location);
        self.rules().file(&resolver.locate(resolver.project(), path)).denies()
    }

    fn file(rules: &RuleSet, subject: &str, write: bool, resolver: &PathResolver) -> Verdict {
        let Some(path) = urls::file_path(subject) else {
            return Danger::UnknownRequest.verdict(subject);
        };
        let target = resolver.locate(resolver.project(), &path);
        let access = if write { Access::Write } else { Access::Read };
        if let Some(rule) = rules.agy.file(&target, access, resolver) {
            return Danger::DenyRule(rule.to_owned()).verdict(subject);
        }
        let protection = if write { rules.protection(&target, Extent::Itself) } else { None };
        let built_in = match protection.or_else(|| resolver.danger(&target, access)) {
            Some(danger @ Danger::Protected(_)) => return danger.verdict(subject),
            Some(danger @ Danger::ChangesPerigee) if !rules.file(&target).denies() => {
                return danger.verdict(subject);
            }
            Some(danger) => Err(danger),
            None if target.inside.is_some() => Ok("is inside the project"),
            None if target.in_agent_folder.is_some() => Ok("is in a folder of the agent's own"),
            None => Err(Danger::ReadsOutside),
        };
        conclude(subject, rules.file(&target), built_in)
    }

    fn url(&self, rules: &RuleSet, subject: &str) -> Verdict {
        let Some(url) = urls::parse(subject) else {
            return Danger::UnknownRequest.verdict(subject);
        };
        if let Some(rule) = rules.agy.url(&url) {
            return Danger::DenyRule(rule.to_owned()).verdict(subject);
        }
        let allowed = self.level == Level::Standard && urls::is_loopback(&url);
        let built_in = if allowed { Ok("is on this machine") } else { Err(Danger::RemoteUrl) };
        conclude(subject, rules.url(&url), built_in)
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
