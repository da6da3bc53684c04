//! `perigee.toml`: what a team shares about a project.
//!
//! A repository is not trusted, so the file has no way to loosen a rule or agree to anything.

mod entry;
mod load;
mod read;
#[cfg(test)]
mod tests;
mod tighten;
mod write;

use std::path::{Path, PathBuf};

use perigee_base::settings::{AcceptSettings, Level, Rules};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use crate::check::NamedCheck;

pub const FILE_NAME: &str = "perigee.toml";

/// A run keeps it as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ProjectFile {
    pub checks: Vec<NamedCheck>,
    /// Runs once in a new worktree.
    pub setup: Option<String>,
    /// Patterns of paths that the agent must not change.
    pub protect: Vec<String>,
    /// What every prompt tells the agent.
    pub instructions: Option<String>,
    pub limits: ProjectLimits,
    pub accept: StricterPolicy,
}

/// Those on spending count only where they are tighter than the user's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ProjectLimits {
    pub max_iterations: Option<u32>,
    pub max_seconds: Option<u64>,
    pub max_tokens: Option<u64>,
    /// In US dollars.
    pub max_cost: Option<f64>,
    /// A percentage.
    pub reserve: Option<f64>,
    pub check_timeout_seconds: Option<u32>,
}

/// What a project adds to the user's approval policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct StricterPolicy {
    pub is_strict: bool,
    pub ask: Rules,
    pub deny: Rules,
}

impl ProjectFile {
    /// Whether it asks for all that `earlier` did: the same checks, protections and rules.
    pub fn keeps_all_of(&self, earlier: &Self) -> bool {
        let has_check = |old: &NamedCheck| self.checks.iter().any(|check| check.run == old.run);
        let keeps = |now: &Rules, then: &Rules| {
            lists_of(now).into_iter().zip(lists_of(then)).all(|(now, then)| has_all(now, then))
        };
        earlier.checks.iter().all(has_check)
            && has_all(&self.protect, &earlier.protect)
            && (self.accept.is_strict || !earlier.accept.is_strict)
            && keeps(&self.accept.ask, &earlier.accept.ask)
            && keeps(&self.accept.deny, &earlier.accept.deny)
    }
}

impl StricterPolicy {
    /// The user's policy with these rules added.
    pub fn applied_to(&self, users: &AcceptSettings) -> AcceptSettings {
        let joined = |own: &Rules, added: &Rules| Rules {
            commands: [&own.commands[..], &added.commands].concat(),
            files: [&own.files[..], &added.files].concat(),
            urls: [&own.urls[..], &added.urls].concat(),
            mcp: [&own.mcp[..], &added.mcp].concat(),
        };
        AcceptSettings {
            level: if self.is_strict { Level::Strict } else { users.level },
            ask: joined(&users.ask, &self.ask),
            deny: joined(&users.deny, &self.deny),
            ..users.clone()
        }
    }
}

/// The project's file, in whichever letter case it was saved.
pub fn path_in(dir: &Path) -> Option<PathBuf> {
    let usual = dir.join(FILE_NAME);
    if usual.symlink_metadata().is_ok() {
        return Some(usual);
    }
    let entries = dir.read_dir().ok()?.flatten();
    entries.filter(|it| it.file_name().eq_ignore_ascii_case(FILE_NAME)).map(|it| it.path()).min()
}

/// A file in a folder above `dir` in the same repository, which a run in `dir` does not use.
pub fn path_above(dir: &Path) -> Option<PathBuf> {
    let top = dir.ancestors().position(|folder| folder.join(".git").exists())?;
    dir.ancestors().take(top + 1).skip(1).find_map(path_in)
}

/// Whether a path with forward slashes names the file of a project, at any depth.
pub fn is_project_file(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME))
}

fn lists_of(rules: &Rules) -> [&[String]; 4] {
    [&rules.commands, &rules.files, &rules.urls, &rules.mcp]
}

fn has_all(list: &[String], wanted: &[String]) -> bool {
    wanted.iter().all(|item| list.contains(item))
}
