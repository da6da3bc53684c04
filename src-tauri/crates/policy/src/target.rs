//! A path that has been resolved, and what can be told from its text.

use super::tables::{files, listed};
use super::wildcard::wildcard;

/// Stands for the project when its path is not known.
pub(super) const NOWHERE: &str = "/\u{fdd1}/\u{fdd1}";

/// A path as it was written, and where it leads.
pub struct Target {
    /// Absolute, with `..` and links still in it.
    pub written: String,
    /// Where it really leads.
    pub path: String,
    /// Relative to the project, if it is in it.
    pub inside: Option<String>,
    /// As `~/…`, if it is in the home folder.
    pub in_home: Option<String>,
    /// From `scratch` or `brain` on, if it is in such a folder and not in the project.
    pub in_agent_folder: Option<String>,
    /// A device, or a file in the temp folder.
    pub scratch: bool,
    pub ignores_case: bool,
}

impl Target {
    /// Whether it is in the project, the temp folder or a folder of the agent's own.
    pub fn is_workplace(&self) -> bool {
        self.inside.is_some() || self.scratch || self.in_agent_folder.is_some()
    }
}

/// What follows `folder` in `path`, if that is the folder or lies in it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_build_output(inside: &str) -> bool {
    let mut in_source = false;
    inside.split('/').any(|name| {
        in_source |= listed(files::SOURCE_FOLDERS, name);
        let is =
            |patterns: &str| patterns.split_whitespace().any(|pattern| wildcard(pattern, name));
        is(files::GENERATED) || (!in_source && is(files::OUTPUT_FOLDERS))
    })
}
