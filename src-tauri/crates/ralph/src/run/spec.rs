//! What a run was asked to do, and within which limits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use perigee_base::settings::{LoopSettings, SignIn};
use serde::{Deserialize, Serialize};

use super::{AgentSpec, IfPassing, Until};
use crate::approval::ApprovalTimeouts;
use crate::proof::Rules;
use crate::tasks::Task;
use crate::worktree::Worktree;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSpec {
    pub task: String,
    /// Where the work is done: the project, or its place in the worktree.
    pub dir: PathBuf,
    pub until: Until,
    /// Only `Until::Done`, and tasks that each have their own, can do without one.
    pub check: Option<String>,
    /// With a task list, for each task.
    pub max_iterations: u32,
    pub if_passing: IfPassing,
    #[serde(flatten)]
    pub agent: AgentSpec,
    pub model: Option<String>,
    pub fallback_model: Option<String>,
    pub budget: Budget,
    /// Whether checkpoints are taken, without which nothing is known of the files.
    pub watched: bool,
    pub rules: Rules,
    pub list: Option<TaskList>,
    #[serde(rename = "apart")]
    pub own_worktree: Option<WorktreeSpec>,
    /// What the user was told before it began.
    pub warnings: Vec<String>,
    /// The parts of its task and commands that are secrets, and are masked wherever it is shown.
    pub secrets: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// A percentage.
    pub reserve: f64,
    pub max_wait_seconds: u64,
    pub max_seconds: Option<u64>,
    pub max_tokens: Option<u64>,
    /// In US dollars. `None` if the run is not billed by the token.
    pub max_cost: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskList {
    pub path: PathBuf,
    /// In the order in which they are taken.
    pub tasks: Vec<Task>,
    /// Open ones that left the file while the run was at work.
    #[serde(default)]
    pub dropped: Vec<Task>,
}

/// A run in a worktree of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorktreeSpec {
    /// The folder that the user named.
    pub project: PathBuf,
    pub worktree: Worktree,
    pub setup: Option<String>,
}

impl RunSpec {
    /// Whether its files are on this machine, as they are not for a window on a remote host.
    pub fn has_local_files(&self) -> bool {
        self.agent.window().is_none_or(|window| window.remote.is_none())
    }

    pub fn project(&self) -> &Path {
        self.own_worktree.as_ref().map_or(&self.dir, |own_worktree| &own_worktree.project)
    }

    pub fn tasks(&self) -> &[Task] {
        self.list.as_ref().map_or(&[], |list| &list.tasks)
    }

    /// The checks that must all hold at the end of a list: the tasks' own, and then the run's.
    pub fn closing_checks(&self) -> Vec<&str> {
        let own = self.tasks().iter().filter_map(|task| task.check.as_deref());
        let mut seen = BTreeSet::from_iter(self.check.as_deref());
        own.filter(|command| seen.insert(command)).chain(self.check.as_deref()).collect()
    }

    pub fn keeps_reserve(&self) -> bool {
        self.budget.reserve > 0.0 && self.spends_quota()
    }

    /// An API key and Cloud have no quota. Another maker's agent spends none of Antigravity's,
    /// unless a reserve says so.
    pub fn spends_quota(&self) -> bool {
        match self.agent {
            AgentSpec::Command(_) => self.budget.reserve > 0.0,
            AgentSpec::Ide { .. } | AgentSpec::Agy { .. } => {
                self.agent.sign_in() == SignIn::Account
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub check: Duration,
    pub stall: Duration,
    pub background: Duration,
    pub settle: Duration,
    pub retry: Duration,
    pub patience: ApprovalTimeouts,
}

impl From<&LoopSettings> for Limits {
    fn from(settings: &LoopSettings) -> Self {
        let seconds = |count: u32| Duration::from_secs(count.into());
        Self {
            check: seconds(settings.check_timeout_seconds),
            stall: seconds(settings.stall_seconds),
            background: seconds(settings.background_seconds),
            settle: Duration::from_millis(settings.settle_ms.into()),
            retry: seconds(settings.retry_seconds),
            patience: ApprovalTimeouts {
                approval: seconds(settings.approval_seconds),
                question: seconds(settings.question_seconds),
            },
        }
    }
}
