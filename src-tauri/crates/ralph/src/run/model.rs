//! A run as users and scripts see it.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_base::Problem;
use perigee_base::settings::SignIn;
use perigee_checkpoints::FileChange;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentKind, Cost, QuotaWait};
use crate::approval::Approval;
use crate::check::{CheckResult, NamedCheck};
use crate::proof::Finding;

/// What ends a run well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    #[default]
    Tests,
    Build,
    /// The agent closes with DONE, and the check passes if there is one.
    Done,
    /// The user's own command succeeds.
    Custom,
    /// The agent changes something and closes with DONE, and only tests fail that failed before.
    NoNewFailures,
}

/// What to do when the check passes before the first prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum IfPassing {
    Ask,
    #[default]
    GoOn,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    /// The check is green, but only a person can say whether rightly.
    NeedsReview,
    MaxIterations,
    Stuck,
    /// The agent said so, or was denied the tools that it needed.
    Blocked,
    /// The agent weakened the tests or the check, and left it so when told.
    Tampered,
    /// Quota, time, tokens or dollars have run out.
    OverBudget,
    Cancelled,
    Failed,
    /// No check has judged the latest turn of the user's own conversation.
    NotChecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    /// Held up, as by quota, a draft or a lost connection; `activity` says why.
    Waiting,
    NeedsYou,
    Paused,
    /// Its process died. It can be resumed or cancelled.
    Interrupted,
    #[serde(untagged)]
    Ended(Outcome),
}

impl RunStatus {
    /// Whether the run is live.
    ///
    /// It has a process, and so its window and its folder.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::Interrupted | Self::Ended(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct RunSummary {
    pub id: String,
    pub status: RunStatus,
    pub outcome: Option<Outcome>,
    /// One sentence on what it is doing or waiting for, or on how it ended.
    pub activity: String,
    pub task: String,
    pub dir: PathBuf,
    pub until: Until,
    /// The commands of `checks`, joined with `&&`.
    pub check: Option<String>,
    pub checks: Vec<NamedCheck>,
    /// How many have begun; 0 during the first check.
    pub iterations: u32,
    /// The number of the last one that it may take, for the task at hand.
    pub max_iterations: u32,
    /// Such as `Iteration 2 of 10`, or in a list `Task 2 of 3, iteration 1`.
    pub position: String,
    pub agent: AgentKind,
    pub sign_in: SignIn,
    /// The one asked for, or the fallback while that is in use.
    pub model: Option<String>,
    /// Where a run in a worktree leaves its work.
    pub branch: Option<String>,
    /// Those of its list, in the order in which they are taken.
    pub tasks: Vec<RunTask>,
    pub warnings: Vec<String>,
    /// When its wait for quota or for a retry ends.
    #[ts(as = "Option<String>")]
    pub waits_until: Option<Timestamp>,
    /// Why it waits, or has ended, if that is for lack of quota.
    pub quota_wait: Option<QuotaWait>,
    /// It has ended, but can be resumed with no more iterations than it has.
    pub resumable: bool,
    /// It has been waiting for the same thing for over a minute.
    pub held_up: bool,
    /// Why it failed, or what is in its way.
    pub problem: Option<Problem>,
    #[ts(as = "String")]
    pub started_at: Timestamp,
    #[ts(as = "Option<String>")]
    pub ended_at: Option<Timestamp>,
    /// When the user accepted it after a review, which made it a pass.
    #[ts(as = "Option<String>")]
    pub accepted_at: Option<Timestamp>,
    /// The iteration to whose end an undo has restored the files; 0 is before the run.
    pub undone_to: Option<u32>,
    /// An undo has changed its work since its outcome was reached.
    pub out_of_date: bool,
    /// The latest commit that was made of its work.
    pub commit: Option<String>,
    /// The address of its pull request.
    pub pull_request: Option<String>,
}

impl RunSummary {
    /// Such as `2/10` for iterations, or in a list `task 2/3`.
    pub fn short_position(&self) -> String {
        let (done, tasks) = (self.tasks.iter().filter(|task| task.done).count(), self.tasks.len());
        match tasks {
            0 => format!("{}/{}", self.iterations, self.max_iterations),
            _ => format!("task {}/{tasks}", tasks.min(done + 1)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct RunTask {
    pub id: String,
    pub title: String,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Run {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The title of its window, or its agent's name.
    pub window: String,
    /// The one of `first_checks` that says how they stand.
    pub first_check: Option<CheckResult>,
    /// The checks that ran before the first prompt.
    pub first_checks: Vec<CheckResult>,
    pub history: Vec<Iteration>,
    /// Oldest first.
    pub approvals: Vec<Approval>,
    pub notes: Vec<Note>,
    /// Of all its iterations.
    pub cost: Cost,
    /// Its limit in US dollars. Only a run that has one has its tokens priced.
    pub max_cost: Option<f64>,
    /// What stands of the agent's changes to tests. `None` if its files were not watched.
    pub findings: Option<Vec<Finding>>,
    /// The checks of what was kept after an undo, if its outcome comes from them.
    pub rechecks: Vec<CheckResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Iteration {
    pub number: u32,
    /// As in [`RunSummary`].
    pub position: String,
    /// The title of its task, in a run with a list.
    pub task: Option<String>,
    /// The latest, if it had several.
    pub prompt: String,
    /// How many were sent: more than one after a wait or a retry.
    pub prompts: u32,
    /// Grows while the agent works.
    pub answer: Option<String>,
    /// Anything unusual about the turn, as that it hung and was stopped.
    pub note: Option<String>,
    /// The one of `checks` that says how they stand.
    pub check: Option<CheckResult>,
    /// Those that ran after its turn.
    pub checks: Vec<CheckResult>,
    /// `None` until its turn has ended, and if the files are not watched.
    pub work: Option<Work>,
    pub cost: Cost,
    #[ts(as = "String")]
    pub started_at: Timestamp,
    #[ts(as = "Option<String>")]
    pub ended_at: Option<Timestamp>,
}

/// What an iteration did to the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Work {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
    /// The first [`Work::MOST_LISTED`] of those files.
    pub changes: Vec<FileChange>,
    /// Of the whole run, as they stood after it.
    pub findings: Vec<Finding>,
    /// How many files and folders the checkpoints left out, so that changes to them went unseen.
    #[serde(default)]
    pub not_checked: u32,
    /// The check with the tests as they were first written, if they had to be run apart.
    #[serde(default)]
    pub original_check: Option<CheckResult>,
}

impl Work {
    pub const MOST_LISTED: usize = 200;

    pub fn new(mut changes: Vec<FileChange>, findings: Vec<Finding>) -> Self {
        let sum = |lines: fn(&FileChange) -> Option<u32>| {
            changes.iter().filter_map(lines).fold(0, u32::saturating_add)
        };
        let (added, removed) = (sum(|change| change.added), sum(|change| change.removed));
        let files = changes.len().try_into().unwrap_or(u32::MAX);
        changes.truncate(Self::MOST_LISTED);
        Self { files, added, removed, changes, findings, ..Self::default() }
    }
}

/// What the user told the agent during a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "RunNote")]
pub struct Note {
    pub id: i64,
    pub text: String,
    /// Whose prompt took it. `None` while it waits for the next.
    pub iteration: Option<u32>,
}
