//! Why the hook or the status line kept silent, for the log and for `doctor`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use perigee_base::{Code, Folders, Problem, Result, files, logs};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

/// A fault comes back with every model call. Within this time it is noted once.
const QUIET_FOR: SignedDuration = SignedDuration::from_hours(1);
/// The most different faults that are noted in that time.
const MOST: usize = 20;
/// Enough for another process to close the store, which locks it for a moment.
const STORE_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub at: Timestamp,
    pub problem: Problem,
}

pub fn last(folders: &Folders) -> Option<Failure> {
    recent(folders).pop()
}

/// Records a failure of the hook. If even this fails, there is nobody left to tell.
pub fn note(folders: &Folders, problem: &Problem, now: Timestamp) {
    let mut recent = recent(folders);
    recent.retain(|failure| now.duration_since(failure.at).abs() < QUIET_FOR);
    let is_known = |failure: &Failure| failure.problem.message == problem.message;
    if recent.len() >= MOST || recent.iter().any(is_known) || folders.create().is_err() {
        return;
    }
    recent.push(Failure { at: now, problem: problem.clone() });
    let noted = files::open_private(&file(folders)).and_then(|mut file| {
        file.set_len(0)?;
        file.write_all(&serde_json::to_vec(&recent)?)
    });
    if noted.is_ok() {
        logs::start(folders);
        tracing::warn!("hook: {problem}");
    }
}

/// While the store takes no readings, the last one cannot be corrected, so it is not acted on.
pub(super) fn check_store(folders: &Folders) -> Result<()> {
    let path = folders.database();
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
    let opened = Connection::open_with_flags(&path, flags).and_then(|db| {
        db.busy_timeout(STORE_PATIENCE)?;
        db.pragma_query(None, "schema_version", |_| Ok(()))
    });
    opened.map_err(|error| {
        let message = format!("Could not use {}: {error}.", path.display());
        Problem::new(Code::Store, message, "`perigee doctor` says what to do about the store.")
    })
}

fn recent(folders: &Folders) -> Vec<Failure> {
    let json = files::read_bytes(&file(folders)).ok().flatten().unwrap_or_default();
    serde_json::from_slice(&json).unwrap_or_default()
}

fn file(folders: &Folders) -> PathBuf {
    folders.data.join("hook-failures.json")
}
