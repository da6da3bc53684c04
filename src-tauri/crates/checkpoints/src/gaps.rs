//! What a run's checkpoints had to leave out.
//!
//! What is left out once stays out. If it were taken later it would count as new, and an undo
//! would delete it.

use std::collections::BTreeMap;

use perigee_base::{Problem, Result};
use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use super::layout::RunFolder;
use super::repository;

const FILE: &str = "uncovered.json";
/// Apart from the gaps, which every look reads.
const INVENTORIES_FILE: &str = "inventories.json";

pub const TOO_LARGE: &str = "larger than 100 MiB";
pub const IGNORED_AND_LARGE: &str = "ignored by git and larger than 10 MiB";
pub const IGNORED_AND_FULL: &str = "ignored by git, with over 10,000 files or 200 MiB";
pub const UNREADABLE: &str = "unreadable";
pub const GENERATED: &str = "build output that was made and ignored during the run";
pub const REPOSITORY: &str = "a repository among dependencies or build output";
pub const MANY_REPOSITORIES: &str = "ignored by git, with over 20 repositories";
/// Of a dependency or build folder, or a `.git`. Only its inventory is stored.
pub const UNLISTED: &str = "";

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
    /// What it held when it was found. A loaded gap has none.
    #[serde(skip)]
    pub inventory: Option<Inventory>,
}

/// By their paths.
pub type Gaps = BTreeMap<String, Gap>;

pub fn load(run: &RunFolder) -> Result<Gaps> {
    let stored = repository::read(&run.path.join(FILE))?;
    let all: Vec<Gap> = serde_json::from_slice(&stored).unwrap_or_default();
    Ok(all.into_iter().map(|gap| (gap.path.clone(), gap)).collect())
}

/// What the user's gaps held when they were found, by their paths.
pub fn inventories(run: &RunFolder) -> Result<BTreeMap<String, Inventory>> {
    let stored = repository::read(&run.path.join(INVENTORIES_FILE))?;
    Ok(serde_json::from_slice(&stored).unwrap_or_default())
}

pub fn add(run: &RunFolder, mut more: Vec<Gap>) -> Result<()> {
    let users = more.iter_mut().filter(|gap| gap.is_users);
    let mut taken: BTreeMap<_, _> =
        users.filter_map(|gap| Some((gap.path.clone(), gap.inventory.take()?))).collect();
    if !taken.is_empty() {
        taken.extend(inventories(run)?);
        let path = run.path.join(INVENTORIES_FILE);
        let json =
            serde_json::to_vec(&taken).map_err(|e| Problem::io("write", &path, &e.into()))?;
        repository::write(&path, &json)?;
    }
    more.retain(|gap| gap.why != UNLISTED);
    if more.is_empty() {
        return Ok(());
    }
    let all: Vec<Gap> = load(run)?.into_values().chain(more).collect();
    repository::write(&run.path.join(FILE), serde_json::json!(all).to_string().as_bytes())
}
