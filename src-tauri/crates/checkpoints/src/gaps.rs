//! What a run's checkpoints had to leave out.
//!
//! What is left out once stays out. If it were taken later it would count as new, and an undo
//! would delete it.

use std::collections::BTreeMap;

use perigee_base::Result;
use serde::{Deserialize, Serialize};

use super::layout::RunFolder;
use super::repository;

const FILE: &str = "uncovered.json";

pub const TOO_LARGE: &str = "larger than 100 MiB";
pub const IGNORED_AND_LARGE: &str = "ignored by git and larger than 10 MiB";
pub const IGNORED_AND_FULL: &str = "ignored by git, with over 10,000 files or 200 MiB";
pub const UNREADABLE: &str = "unreadable";
pub const GENERATED: &str = "build output that was made and ignored during the run";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// From the top of what is covered.
    pub path: String,
    pub why: String,
    /// `None` for a folder.
    #[serde(default)]
    pub size: Option<u64>,
    /// It was there before the run, or appeared while only the user was at work.
    #[serde(default)]
    pub is_users: bool,
}

/// By their paths.
pub type Gaps = BTreeMap<String, Gap>;

pub fn load(run: &RunFolder) -> Result<Gaps> {
    let stored = repository::read(&run.path.join(FILE))?;
    let all: Vec<Gap> = serde_json::from_slice(&stored).unwrap_or_default();
    Ok(all.into_iter().map(|gap| (gap.path.clone(), gap)).collect())
}

pub fn add(run: &RunFolder, more: Vec<Gap>) -> Result<()> {
    if more.is_empty() {
        return Ok(());
    }
    let all: Vec<Gap> = load(run)?.into_values().chain(more).collect();
    repository::write(&run.path.join(FILE), serde_json::json!(all).to_string().as_bytes())
}
