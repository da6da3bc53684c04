//! What an undo does to one file.

use super::plan::Mine;
use crate::Edit;
use crate::model::{Delta, Entry, Name};

/// What becomes of one file or note.
pub struct FileUndo {
    pub name: Name,
    /// At least one.
    pub edits: Vec<Edit>,
    pub now: Option<Entry>,
    pub wanted: Option<Entry>,
    /// Versions that cannot be in its place, and must not be lost.
    pub set_aside: Vec<Entry>,
    /// It would change, but the request says to leave it.
    pub is_left_out: bool,
    /// It would be deleted, but may be the only copy of something.
    pub is_spared: bool,
    /// The user's edits to it go too.
    pub discards_mine: bool,
    /// What becomes of the user's edits, if it has any.
    pub(super) mine: Option<Mine>,
}

impl FileUndo {
    pub(super) fn is_during_command(&self) -> bool {
        self.edits.iter().any(|edit| edit.is_during_command)
    }

    /// The versions from the time of a command that the run has since overwritten or deleted. The
    /// user may have saved any of them.
    pub(super) fn overwritten_in_doubt(&self) -> Vec<Entry> {
        let mut versions = Vec::new();
        for pair in self.edits.windows(2) {
            if pair[0].is_during_command
                && pair[1].author.is_some()
                && let Some(version) = &pair[0].new.0
                && !version.is_empty()
                && self.now.iter().chain(&self.wanted).all(|kept| kept.blob != version.blob)
            {
                versions.push(version.clone());
            }
        }
        versions
    }

    pub(super) fn delta(&self) -> Option<Delta> {
        let (old, new) = (self.now.clone(), self.wanted.clone());
        (old != new).then(|| Delta { name: self.name.clone(), old, new })
    }
}
