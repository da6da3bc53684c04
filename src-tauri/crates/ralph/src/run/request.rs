//! What the user asks of a new run, before the project and the settings fill it in.

use std::path::PathBuf;

use perigee_base::settings::SignIn;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentKind, IfPassing, Until};
use crate::check::NamedCheck;

/// What is `None` comes from the project's file or the settings, or is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct RunRequest {
    /// With a task list it may be empty.
    pub task: String,
    pub dir: PathBuf,
    pub until: Until,
    /// Replace those of the project's file, or the detected command.
    pub checks: Option<Vec<NamedCheck>>,
    pub max_iterations: Option<u32>,
    pub port: Option<u16>,
    /// A window's id or its start, in place of the one that has the project open.
    pub window: Option<String>,
    pub if_passing: IfPassing,
    pub agent: AgentKind,
    /// Only `agy` has a choice.
    pub sign_in: Option<SignIn>,
    /// In the IDE it only says which quota counts.
    pub model: Option<String>,
    pub fallback_model: Option<String>,
    /// A Markdown checklist or a `prd.json`.
    pub tasks: Option<PathBuf>,
    /// A percentage.
    pub reserve: Option<f64>,
    pub max_wait_seconds: Option<u64>,
    pub max_seconds: Option<u64>,
    pub max_tokens: Option<u64>,
    /// In US dollars.
    pub max_cost: Option<f64>,
    pub protect: Vec<String>,
    pub allow_test_changes: bool,
    pub worktree: bool,
    /// Runs once in a new worktree.
    pub setup: Option<String>,
}
