//! What the earlier commands of a line have done to files.

use crate::target::below;

/// How many files and folders are looked at for one request.
const MAX_ENTRIES: usize = 200_000;

/// What the command line does to files before it gets to the command being judged.
pub struct FileChanges {
    /// Paths that do not exist yet, and that it writes.
    pub(super) created: Vec<String>,
    /// Paths that it moves or links older files to.
    pub(super) filled: Vec<String>,
    /// Paths that it may delete because they are new.
    pub(super) deleted: Vec<String>,
    pub(super) entries_left: usize,
}

impl Default for FileChanges {
    fn default() -> Self {
        Self {
            created: Vec::new(),
            filled: Vec::new(),
            deleted: Vec::new(),
            entries_left: MAX_ENTRIES,
        }
    }
}

impl FileChanges {
    pub fn creates(&self, path: &str) -> bool {
        self.created.iter().any(|created| below(path, created).is_some())
    }
}
