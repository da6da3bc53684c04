//! Where the agent works.

use std::path::PathBuf;

use perigee_base::Os;

use super::evidence::RunEvidence;

/// Where the agent works.
#[derive(Clone, Debug)]
pub struct AgentLocation {
    /// `None` if the window's folder is unknown or on another machine. Relative paths that do
    /// not climb out then count as inside, and absolute ones as outside.
    pub project: Option<PathBuf>,
    pub home: PathBuf,
    /// Where Perigee keeps its settings and approvals.
    pub perigee: Vec<PathBuf>,
    pub os: Os,
    pub run: RunEvidence,
}
