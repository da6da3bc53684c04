//! A run as users and scripts see it.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_base::Problem;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::approval::Approval;
use crate::check::CheckResult;

/// What ends a run well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Tests,
    Build,
    /// The agent closes with DONE, and the check passes if there is one.
    Done,
    /// The user's own command succeeds.
    Custom,
}

/// What to do when the check passes before the first prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum IfPassing {
    Ask,
    GoOn,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    MaxIterations,
    /// The model's quota is spent.
    OverBudget,
    Cancelled,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    /// Held up by the window, as by a draft or a lost connection; `activity` says why.
    Waiting,
    NeedsYou,
    Paused,
    /// Its process died. It can be resumed or cancelled.
    Interrupted,
    #[serde(untagged)]
    Ended(Outcome),
}

impl RunStatus {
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
    pub check: Option<String>,
    /// How many have begun; 0 during the first check.
    pub iterations: u32,
    pub max_iterations: u32,
    /// It has been waiting for the same thing for over a minute.
    pub held_up: bool,
    /// Why it failed, or what is in its way.
    pub problem: Option<Problem>,
    #[ts(as = "String")]
    pub started_at: Timestamp,
    #[ts(as = "Option<String>")]
    pub ended_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Run {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The title of its window.
    pub window: String,
    /// The check that ran before the first prompt.
    pub first_check: Option<CheckResult>,
    pub history: Vec<Iteration>,
    /// Oldest first.
    pub approvals: Vec<Approval>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Iteration {
    pub number: u32,
    pub prompt: String,
    /// Grows while the agent works.
    pub answer: Option<String>,
    /// Anything unusual about the turn, as that it hung and was stopped.
    pub note: Option<String>,
    pub check: Option<CheckResult>,
    #[ts(as = "String")]
    pub started_at: Timestamp,
    #[ts(as = "Option<String>")]
    pub ended_at: Option<Timestamp>,
}
