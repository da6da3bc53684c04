//! The index: a cache in a SQLite file of its own, which one process uses at a time.

mod refresh;
mod write;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use perigee_antigravity::conversation::Kind;
use perigee_antigravity::wire::Tokens;
use perigee_base::{Code, Problem, Result, files};
use rusqlite::{Connection, ErrorCode, Row};
use serde::Serialize;
use ts_rs::TS;

use crate::History;

/// Raise it when the schema changes, or what is read from a conversation. Any other is rebuilt.
const VERSION: i64 = 2;

/// The low bits of a passage's key, which hold its place in its conversation.
pub const PLACE_BITS: u32 = 24;
pub const KINDS: [Kind; 5] = [Kind::User, Kind::Assistant, Kind::Thinking, Kind::Tool, Kind::Error];

/// How many of the new and changed conversations have been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "IndexProgress")]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

pub type OnProgress<'a> = &'a dyn Fn(Progress);

/// What an answer does not cover.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "SkippedConversations")]
pub struct Skipped {
    /// How many conversations are in Antigravity's old, encrypted format.
    pub encrypted: u64,
    /// A sentence for each file that was skipped, or read only in part.
    pub warnings: Vec<String>,
}

/// The index, up to date.
pub struct Index {
    pub db: Connection,
    pub skipped: Skipped,
    pub encrypted: BTreeMap<String, SystemTime>,
    /// Whether every folder could be listed.
    pub saw_all: bool,
}

impl History {
    /// `question` runs again if the index has to be rebuilt.
    pub(crate) fn ask<T>(
        &self,
        progress: OnProgress,
        question: impl Fn(&Index) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let (cache, locks) = (self.folders.cache(), self.folders.locks());
        for folder in [&cache, &locks] {
            files::create_private_folder(folder).map_err(|e| Problem::io("create", folder, &e))?;
        }
        let (path, gate) = (cache.join("history.db"), locks.join("history"));
        let _gate = files::open_private(&gate)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|e| Problem::io("lock", &gate, &e))?;

        let attempt = || {
            // SQLite would let others read a file that it creates.
            files::open_private(&path).map_err(|e| Problem::io("open", &path, &e))?;
            let index =
                open(&path).and_then(|db| refresh::refresh(db, &self.folders.home, progress));
            Result::Ok(index.and_then(|index| question(&index)))
        };
        let answer = match attempt()? {
            Err(error) if fix(&error).is_none() => {
                tracing::warn!("rebuilding {}: {error}", path.display());
                let _ = fs::remove_file(path.with_extension("db-journal"));
                let _ = fs::remove_file(&path);
                attempt()?
            }
            answer => answer,
        };
        answer.map_err(|error| {
            let fix =
                fix(&error).unwrap_or("Delete that file, which is only a cache, and try again.");
            Problem::new(Code::Io, format!("Could not use {}: {error}.", path.display()), fix)
        })
    }
}

/// For the errors that a new index would not cure.
fn fix(error: &rusqlite::Error) -> Option<&'static str> {
    match error.sqlite_error_code()? {
        ErrorCode::DiskFull => Some("Free some disk space and try again."),
        ErrorCode::DatabaseBusy => {
            Some("Close the other program that has it open, then try again.")
        }
        _ => None,
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")?;
    match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
        VERSION => {}
        0 => {
            let schema = include_str!("schema.sql");
            db.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT"))?;
        }
        other => return Err(rusqlite::Error::IntegralValueOutOfRange(0, other)),
    }
    Ok(db)
}

pub fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?).unwrap_or_default())
}

/// From the four columns that begin at `first`.
pub fn tokens(row: &Row, first: usize) -> rusqlite::Result<Option<Tokens>> {
    let Some(input) = row.get::<_, Option<u32>>(first)?.map(u64::from) else { return Ok(None) };
    let next = |offset| row.get::<_, u32>(first + offset).map(u64::from);
    Ok(Some(Tokens { input, cached: next(1)?, output: next(2)?, thinking: next(3)? }))
}

/// An index in memory, with a conversation for each text. Keys count from 1.
#[cfg(test)]
pub fn of(texts: &[String]) -> Connection {
    use crate::entry::{Entry, Passage, Text};

    let db = open(Path::new(":memory:")).unwrap();
    for (id, text) in texts.iter().enumerate() {
        let entry = Entry { id: id.to_string(), ..Entry::default() };
        let passages = vec![Passage { step: Some((0, Kind::User)), text: text.clone() }];
        let text = Text { passages, trigrams: crate::trigrams::of([text.as_str()].into_iter()) };
        write::put(&db, None, &entry, &text, write::Version { file: None, listing: 0 }).unwrap();
    }
    db
}
