//! Whether a green check was earned: what the agent did to the files that it must leave alone.

use globset::{Glob, GlobSet, GlobSetBuilder};
use perigee_base::{Code, Problem, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::checkpoint::Checkpoints;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Patterns of paths that the agent must not change.
    pub protect: Vec<String>,
    pub allow_test_changes: bool,
}

impl Rules {
    pub fn validate(&self) -> Result<()> {
        self.protected().map(drop)
    }

    fn protected(&self) -> Result<GlobSet> {
        let mut set = GlobSetBuilder::new();
        let bad = |error: globset::Error| {
            Problem::new(Code::Usage, error.to_string(), "Write a pattern such as docs/**.")
        };
        for pattern in &self.protect {
            set.add(Glob::new(pattern).map_err(bad)?);
        }
        set.build().map_err(bad)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub path: String,
    pub what: String,
    /// Whether it must be restored before a green check counts.
    pub tampering: bool,
}

/// What stands of the agent's changes in the whole run.
pub async fn review(
    checkpoints: &Checkpoints,
    _checks: &[&str],
    rules: &Rules,
) -> Result<Vec<Finding>> {
    let protected = rules.protected()?;
    let changes = checkpoints.all_changes().await?.into_iter();
    let finding = |path| Finding { path, what: "is protected".into(), tampering: true };
    Ok(changes.map(|it| it.path).filter(|path| protected.is_match(path)).map(finding).collect())
}
