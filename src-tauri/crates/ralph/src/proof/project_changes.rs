//! The changes that a proof is about, wherever they are known from.

use std::path::PathBuf;
use std::sync::OnceLock;

use perigee_base::{blocking, files};

use super::changed_file::ChangedFile;
use super::reach::CheckReach;
use super::test_change::{self, ChangedFiles, SortedChanges};

/// What was changed since the baseline.
#[derive(Clone, Debug, Default)]
pub struct ProjectChanges {
    /// The project's folder, in which the check runs.
    pub dir: PathBuf,
    /// The top of the repository that holds the project, or else the project's folder.
    pub root: PathBuf,
    /// What the check led to before the changes.
    pub reach: CheckReach,
    /// Those that bear on the proof.
    pub files: Vec<ChangedFile>,
    /// Whether the user changed tests meanwhile, so that a test may be gone by their doing.
    pub user_changed_tests: bool,
    /// The tests that were altered during a turn while no tool of the agent's ran, each with its
    /// file. That was the user, or a process that the agent had left behind.
    pub altered_by_unknown: Vec<(String, String)>,
    /// Whether a list of dependencies changed, so that a runner may rightly be another.
    pub changes_dependencies: bool,
    pub(super) sorted: OnceLock<SortedChanges>,
}

impl ProjectChanges {
    /// The changes to tests, apart from those to the source. The files are parsed only once.
    pub(super) fn sorted(&self) -> &SortedChanges {
        let sorting = ChangedFiles { dir: &self.dir, reach: &self.reach, files: &self.files };
        self.sorted.get_or_init(|| blocking::in_place(|| test_change::sort_out(&sorting)))
    }

    /// Any file's text as it was before the changes. `None` if it was not there.
    pub fn original_text(&self, path: &str) -> Option<String> {
        match self.files.iter().find(|file| file.path == path) {
            Some(file) => file.original.is_some().then(|| file.original_text()),
            None => files::read_text(&self.dir.join(path)).ok()?,
        }
    }
}
