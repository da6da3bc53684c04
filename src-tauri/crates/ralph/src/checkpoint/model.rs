//! What checkpoints tell.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// All covered files at one moment: the id of a git tree. Equal files give an equal id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Snapshot(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Agent,
    /// As for the tick in a task list.
    Perigee,
    Undo,
}

/// A time in which the files' changes are one author's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub iteration: u32,
    pub author: Author,
    pub before: Snapshot,
    /// `None` while it is under way, or if its process was killed.
    pub after: Option<Snapshot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FileChange {
    /// From the project's folder, with `/` on every system.
    pub path: String,
    pub kind: FileChangeKind,
    /// The id of its new content.
    pub blob: Option<String>,
    /// Lines. Unknown for a file that is not text.
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FileChangeKind {
    Added,
    Modified,
    Deleted,
}

/// A path that no diff shows and no undo touches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Uncovered {
    pub path: String,
    /// As in "a nested repository".
    pub why: String,
}

/// A path as git writes it, which need not be text.
pub(super) type Name = Vec<u8>;

pub(super) fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// The folders above `name`, from the top.
pub(super) fn folders_of(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    (0..name.len()).filter(|&at| name[at] == b'/').map(|at| &name[..at])
}

/// A file or link in a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub mode: String,
    pub blob: String,
}

/// How one path differs between two snapshots.
#[derive(Clone, Debug)]
pub(super) struct Delta {
    pub name: Name,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Delta {
    /// From a record of git's raw format: `:mode mode blob blob status`.
    pub fn parse(record: &[u8], name: &[u8]) -> Option<Self> {
        let words: Vec<&str> = str::from_utf8(record).ok()?.strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old, new, _] = words[..] else { return None };
        let entry = |mode: &str, blob: &str| {
            (mode != "000000").then(|| Entry { mode: mode.into(), blob: blob.into() })
        };
        Some(Self { name: name.into(), old: entry(old_mode, old), new: entry(new_mode, new) })
    }

    pub fn kind(&self) -> FileChangeKind {
        match (&self.old, &self.new) {
            (None, _) => FileChangeKind::Added,
            (_, None) => FileChangeKind::Deleted,
            _ => FileChangeKind::Modified,
        }
    }
}
