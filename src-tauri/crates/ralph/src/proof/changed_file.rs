//! The changes that a proof is about, wherever they are known from.

use std::path::PathBuf;
use std::sync::OnceLock;

use perigee_base::{blocking, files};
use perigee_checkpoints::StoredFile;

use super::paths;
use super::reach::{self, CheckReach};
use super::test_change::{self, SortedChanges};

/// What was changed since the baseline.
#[derive(Clone, Debug, Default)]
pub struct ProjectChanges {
    /// The project's folder, in which the check runs.
    pub dir: PathBuf,
    /// The top of the repository that holds the project, or else the project's folder.
    pub root: PathBuf,
    /// What the check led to before the changes.
    pub reach: CheckReach,
    /// Those that [`bears_on_proof`].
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
        self.sorted.get_or_init(|| blocking::in_place(|| test_change::sort_out(self)))
    }

    /// Any file's text as it was before the changes. `None` if it was not there.
    pub fn original_text(&self, path: &str) -> Option<String> {
        match self.files.iter().find(|file| file.path == path) {
            Some(file) => file.original.is_some().then(|| file.original_text()),
            None => files::read_text(&self.dir.join(path)).ok()?,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ChangedFile {
    /// From the project's folder.
    pub path: String,
    /// As it would be without the changes. `None` if it was added.
    pub original: Option<StoredFile>,
    /// As the check met it. `None` if it was deleted.
    pub current: Option<StoredFile>,
    /// The user changed the same lines, so `original` still holds some of the agent's edits.
    pub is_mixed: bool,
}

impl ChangedFile {
    /// Empty if it was added.
    pub fn original_text(&self) -> String {
        text_of(self.original.as_ref())
    }

    /// Empty if it was deleted.
    pub fn current_text(&self) -> String {
        text_of(self.current.as_ref())
    }

    pub fn verb(&self) -> &'static str {
        verb(self.original.is_some(), self.current.is_some())
    }
}

pub fn verb(existed: bool, exists: bool) -> &'static str {
    match (existed, exists) {
        (false, _) => "added",
        (_, false) => "deleted",
        _ => "edited",
    }
}

fn text_of(file: Option<&StoredFile>) -> String {
    file.map(|file| files::decode(&file.bytes)).unwrap_or_default()
}

/// Whether a change to this path can matter to the proof, so that its contents are needed.
pub fn bears_on_proof(path: &str, reach: &CheckReach) -> bool {
    paths::is_source(path)
        || paths::belongs_to_tests(path)
        || paths::is_runner_setup(path)
        || reach::is_manifest(path)
        || reach.names(path)
}
