//! What an undo is asked for, and what it says that it does.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{FileChangeKind, Uncovered};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct UndoRequest {
    /// The iteration whose end to go to; 0 is before the first. `None` takes the latest undo back.
    pub to: Option<u32>,
    /// Whether to go, in place of `to`, to before the latest turn whose changes still stand.
    pub last: bool,
    /// Whether the user's own edits since then go too.
    pub discard_mine: bool,
    /// Whether to leave the files that changed during a command or a check as they are.
    pub keep_command_changes: bool,
    /// Files and folders to leave as they are, from the project's folder.
    pub except: Vec<String>,
    /// The only files and folders to restore, from the project's folder. Empty is all.
    pub paths: Vec<String>,
}

impl UndoRequest {
    /// Says when it goes back to, as in "before the run", where `run` is "the run".
    pub fn moment(&self, run: &str) -> String {
        match self.to {
            _ if self.last => format!("before the last turn of {run}"),
            None => format!("before the last undo of {run}"),
            Some(0) => format!("before {run}"),
            Some(number) => format!("after iteration {number} of {run}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct UndoPlan {
    /// The iteration at whose end the files then stand, apart from any that the request names.
    pub to: u32,
    pub changes: Vec<Restored>,
    /// The files that the user has changed since then.
    pub mine: Vec<Mine>,
    /// The files that stay as they are because the request says so.
    pub left_out: Vec<String>,
    /// The files that the run added, which stay since each may be the only copy of something older.
    pub only_copies: Vec<String>,
    pub set_aside: Vec<SetAside>,
    /// The folder outside the project that gets a copy of each file which it overwrites or deletes.
    pub saved_in: Option<String>,
    /// What no checkpoint holds.
    pub uncovered: Vec<Uncovered>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Restored {
    /// A folder's ends in `/`.
    pub path: String,
    /// What the undo does to it.
    pub kind: FileChangeKind,
    /// It changed while a command or a check ran, so someone else may have changed it.
    pub during_command: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "UsersEdit")]
pub struct Mine {
    pub path: String,
    pub kept: bool,
    /// A change of the agent's stays in it too, since it is on the same lines.
    pub mixed: bool,
}

/// An earlier version of a file that cannot go back to its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct SetAside {
    pub path: String,
    /// Where it is written instead.
    pub copy: String,
}

/// How the latest undo went, if the run has not gone on since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UndoState {
    NotUndone,
    /// To the end of this iteration.
    UndoneTo(u32),
    /// Some of the files may have been restored.
    Interrupted,
}
