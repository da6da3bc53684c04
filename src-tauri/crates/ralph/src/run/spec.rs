//! What a run was asked to do, and within which limits.

use std::path::PathBuf;
use std::time::Duration;

use perigee_antigravity::panel::Window;
use perigee_base::settings::LoopSettings;
use serde::{Deserialize, Serialize};

use super::{IfPassing, Until};
use crate::approval::Patience;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSpec {
    pub task: String,
    pub dir: PathBuf,
    pub until: Until,
    /// Only `Until::Done` can do without one.
    pub check: Option<String>,
    pub max_iterations: u32,
    pub if_passing: IfPassing,
    /// The port that the user named. Without one it is looked for, also after a restart.
    pub port: Option<u16>,
    pub window: RunWindow,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunWindow {
    pub id: String,
    pub title: String,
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
            patience: Patience {
                approval: seconds(settings.approval_seconds),
                question: seconds(settings.question_seconds),
            },
        }
    }
}
