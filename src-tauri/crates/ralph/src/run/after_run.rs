//! What the user has done with a run's work: undos, a check of what is kept, and a commit.

use jiff::Timestamp;
use perigee_base::rows::json;
use perigee_base::{Result, Store};
use serde::{Deserialize, Serialize};

use super::{Outcome, RunStatus, RunSummary};
use crate::check::CheckResult;
use crate::proof::Finding;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AfterRun {
    /// The run's last iteration at the time of the latest undo. A later one outdates the undo.
    pub iteration: u32,
    pub undone_to: Option<u32>,
    /// Whether the work that stands is another than the run left.
    pub has_other_work: bool,
    /// A digest of the work that stands, once an undo has ended.
    pub work: Option<String>,
    /// The `HEAD` of the run's folder when the run ended.
    pub head: Option<String>,
    pub recheck: Option<Recheck>,
    pub commit: Option<RunCommit>,
    pub pull_request: Option<PullRequestLink>,
}

/// The verdict on what was kept after an undo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    /// The digest of the work that it is about.
    pub work: String,
    /// The `HEAD` of the run's folder at the time.
    pub head: Option<String>,
    pub outcome: Outcome,
    pub activity: String,
    pub checks: Vec<CheckResult>,
    pub findings: Vec<Finding>,
    pub accepted_at: Option<Timestamp>,
}

/// A commit of a run's work in the user's checkout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunCommit {
    pub id: String,
    pub branch: String,
    /// The branch that the user was on, if this one was made for the commit.
    pub base: Option<String>,
    /// The digest of the work that stood then. `None` if the commit is not exactly that work.
    pub work: Option<String>,
    /// The commit of the run's own branch that it was made from, if the run has a worktree.
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequestLink {
    pub branch: String,
    pub url: String,
}

impl AfterRun {
    /// Writes this, and leaves the rest of the run's progress as it is.
    pub fn save(&self, store: &Store, run: &str) -> Result<()> {
        let sql =
            "UPDATE runs SET progress = json_set(progress, '$.after_run', json(?)) WHERE id = ?";
        store.write(|db| db.execute(sql, (json(self)?, run))).map(drop)
    }

    /// For a run that goes on, and so comes to a new verdict on the files as they are.
    pub fn forget_undos(&mut self) {
        let (commit, pull_request) = (self.commit.take(), self.pull_request.take());
        *self = Self { head: self.head.take(), commit, pull_request, ..Self::default() };
    }

    /// The check of the work that stands now, if an undo called for one and it was made.
    pub fn recheck_of(&self, run: &RunSummary) -> Option<&Recheck> {
        let recheck = self.recheck.as_ref()?;
        let is_current = self.work.as_ref() == Some(&recheck.work) && run.outcome.is_some();
        (is_current && self.has_other_work && self.is_about(run)).then_some(recheck)
    }

    /// The commit on which the checks ran that gave the present verdict.
    pub fn checked_commit(&self, run: &RunSummary) -> Option<&str> {
        self.recheck_of(run).map_or(&self.head, |recheck| &recheck.head).as_deref()
    }

    fn is_about(&self, run: &RunSummary) -> bool {
        self.iteration == run.iterations && !run.status.is_live()
    }

    /// Makes a run's summary tell of all this.
    pub(super) fn amend(&self, run: &mut RunSummary) {
        run.commit = self.commit.as_ref().map(|commit| commit.id.clone());
        run.pull_request = self.pull_request.as_ref().map(|link| link.url.clone());
        if !self.is_about(run) {
            return;
        }
        run.undone_to = self.undone_to;
        if let Some(recheck) = self.recheck_of(run) {
            run.status = RunStatus::Ended(recheck.outcome);
            run.outcome = Some(recheck.outcome);
            run.activity.clone_from(&recheck.activity);
            run.accepted_at = recheck.accepted_at;
            run.problem = None;
        } else if self.has_other_work && run.outcome.is_some() {
            run.out_of_date = true;
            let news = match self.undone_to {
                Some(0) => "The run was undone.".to_owned(),
                Some(to) => format!(
                    "The verdict is out of date, since the run was undone to iteration {to}."
                ),
                None => "The verdict is out of date, since part of the work was dropped.".into(),
            };
            run.activity = format!("{news} Before that: {}", run.activity);
        }
    }
}

impl RunSummary {
    /// One word for where it stands: `undone`, `out_of_date`, or else its status.
    pub fn standing(&self) -> String {
        if self.undone_to == Some(0) {
            "undone".into()
        } else if self.out_of_date {
            "out_of_date".into()
        } else {
            perigee_base::rows::word(self.status).unwrap_or_default()
        }
    }
}
