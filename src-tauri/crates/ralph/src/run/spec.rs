//! What a run was asked to do, and within which limits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use perigee_antigravity::panel::Window;
use perigee_base::settings::{LoopSettings, SignIn};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{IfPassing, Until};
use crate::approval::Patience;
use crate::tasks::Task;
use crate::verify::Rules;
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
    /// The port that the user named. Without one it is looked for, also after a restart.
    pub port: Option<u16>,
    /// A headless run has an id of its own here, and its agent's name.
    pub window: RunWindow,
    pub agent: AgentSpec,
    /// Only [`AgentSpec::Agy`] can have another than the user's account.
    pub sign_in: SignIn,
    pub model: Option<String>,
    pub fallback_model: Option<String>,
    pub budget: Budget,
    /// Whether checkpoints are taken, without which nothing is known of the files.
    pub watched: bool,
    pub rules: Rules,
    pub list: Option<TaskList>,
    pub apart: Option<Apart>,
    /// What the user was told before it began.
    pub warnings: Vec<String>,
    /// The parts of its task and commands that are secrets, and are masked wherever it is shown.
    pub secrets: BTreeSet<String>,
}

/// What does the work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AgentSpec {
    #[default]
    Ide,
    Agy,
    /// A command line that speaks ACP.
    Command(String),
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
pub struct Apart {
    /// The folder that the user named.
    pub project: PathBuf,
    pub worktree: Worktree,
    pub setup: Option<String>,
}

impl RunSpec {
    pub fn is_headless(&self) -> bool {
        self.agent != AgentSpec::Ide
    }

    pub fn project(&self) -> &Path {
        self.apart.as_ref().map_or(&self.dir, |apart| &apart.project)
    }

    pub fn tasks(&self) -> &[Task] {
        self.list.as_ref().map_or(&[], |list| &list.tasks)
    }

    pub fn keeps_reserve(&self) -> bool {
        self.budget.reserve > 0.0 && self.spends_quota()
    }

    /// An API key and Cloud have no quota. Another maker's agent spends none of Antigravity's,
    /// unless a reserve says so.
    pub fn spends_quota(&self) -> bool {
        match self.agent {
            AgentSpec::Command(_) => self.budget.reserve > 0.0,
            AgentSpec::Ide | AgentSpec::Agy => self.sign_in == SignIn::Account,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunWindow {
    pub id: String,
    pub title: String,
    /// Those that it has open. Empty if it does not say.
    #[serde(default)]
    pub folders: Vec<PathBuf>,
    /// Where its files are, if not on this machine.
    pub remote: Option<String>,
    /// It is the 2.x app or the Agent Manager, and not an editor.
    pub standalone: bool,
}

impl From<&Window> for RunWindow {
    fn from(window: &Window) -> Self {
        Self {
            id: window.id.clone(),
            title: window.title.clone(),
            folders: window.folders().to_vec(),
            remote: window.remote.clone(),
            standalone: window.is_standalone(),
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
    pub patience: Patience,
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
            patience: Patience {
                approval: seconds(settings.approval_seconds),
                question: seconds(settings.question_seconds),
            },
        }
    }
}
