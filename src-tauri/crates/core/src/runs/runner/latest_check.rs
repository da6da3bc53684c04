//! A project's latest check, which the guard's next turn may take for its baseline.

use perigee_base::Result;
use perigee_checkpoints::Snapshot;
use perigee_ralph::check::CheckStatus;
use perigee_ralph::proof::{Baseline, CheckReach, Checker, WatchedCheck};
use serde::{Deserialize, Serialize};

use super::active_run::ActiveRun;
use crate::guard::places;

/// The latest run of one check in one project, in whichever conversation.
#[derive(Serialize, Deserialize)]
pub struct LatestCheck {
    pub files: Snapshot,
    pub baseline: Baseline,
}

/// Keeps a check that has just run and left these `files`.
pub fn keep_for_next_turn(
    run: &ActiveRun,
    checker: &Checker,
    check: &WatchedCheck,
    files: &Snapshot,
) -> Result<()> {
    if check.run.result.status == CheckStatus::TimedOut {
        return Ok(());
    }
    let baseline = checker.baseline(check, &CheckReach::in_folder(&checker.command, &checker.dir));
    let path = places::latest_check(run.perigee.folders(), &checker.dir, &checker.command);
    places::write(&path, &LatestCheck { files: files.clone(), baseline })
}
