//! What checkpoints tell.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// All covered files at one moment: the id of a git tree. Equal files give an equal id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Snapshot(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Agent,
    /// The command that judges the work, which may also format it.
    Check,
    /// As for the tick in a task list.
    Perigee,
    Undo,
}

/// A time in which one author was at work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub(super) id: i64,
    pub started_at: Timestamp,
    pub iteration: u32,
    pub author: Author,
    pub before: Snapshot,
    /// `None` while it is under way, or if its process was killed.
    pub after: Option<Snapshot>,
}

/// A time in which one of the agent's tools may have written files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolRun {
    /// A later report with the same id replaces this one.
    pub id: String,
    pub started_at: Timestamp,
    /// `None` if it was not seen to end.
    pub ended_at: Option<Timestamp>,
    /// What it writes, absolute or from the project's folder. `None` is any file, as for a command.
    pub files: Option<Vec<PathBuf>>,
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
    /// Git ignores it, or it was made from such a file, so nothing is told of its contents.
    #[serde(default)]
    pub private: bool,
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
    /// As in "larger than 100 MiB".
    pub why: String,
}

/// A path from the top of what is covered, as git writes it. It need not be text.
pub(super) type Name = Vec<u8>;

pub(super) fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// The folders above `name`, from the top.
pub(super) fn folders_of(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    (0..name.len()).filter(|&at| name[at] == b'/').map(|at| &name[..at])
}

/// The folder that holds `name`, which is empty at the top.
pub(super) fn parent_of(name: &[u8]) -> &[u8] {
    folders_of(name).next_back().unwrap_or_default()
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

pub(super) fn child_of(folder: &[u8], child: &[u8]) -> Name {
    if folder.is_empty() { child.to_vec() } else { [folder, b"/", child].concat() }
}

/// Whether `name` is `folder`, or in it.
pub(super) fn is_within(name: &str, folder: &str) -> bool {
    folder.is_empty()
        || name.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A file, a link or a [note of permissions](super::permissions) in a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub mode: String,
    pub blob: String,
}

impl Entry {
    pub const FILE: &str = "100644";
    pub const PROGRAM: &str = "100755";
    pub const LINK: &str = "120000";

    pub fn is_empty(&self) -> bool {
        self.blob == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    }
}

/// How one path differs between two snapshots.
#[derive(Clone, Debug)]
pub(super) struct Delta {
    pub name: Name,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Delta {
    /// Reads one change.
    ///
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
