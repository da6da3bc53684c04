//! The `spans` table.

use jiff::Timestamp;
use perigee_base::rows::{from_word, word};
use perigee_base::{Result, Store};
use rusqlite::{OptionalExtension, Row};

use super::{Author, Snapshot, Span};

fn span(row: &Row) -> rusqlite::Result<Span> {
    Ok(Span {
        id: row.get("id")?,
        started_at: from_word(row, "started_at")?,
        iteration: row.get("iteration")?,
        author: from_word(row, "author")?,
        before: from_word(row, "before")?,
        after: from_word(row, "after")?,
    })
}

pub fn all(store: &Store, run: &str) -> Result<Vec<Span>> {
    let sql = "SELECT * FROM spans WHERE run_id = ? ORDER BY id";
    store.read(|db| db.prepare(sql)?.query_map([run], span)?.collect())
}

pub fn last(store: &Store, run: &str) -> Result<Option<Span>> {
    let sql = "SELECT * FROM spans WHERE run_id = ? ORDER BY id DESC";
    store.read(|db| db.query_row(sql, [run], span).optional())
}

/// Returns the new span's id.
pub fn begin(
    store: &Store,
    run: &str,
    iteration: u32,
    author: Author,
    at: &Snapshot,
    time: Timestamp,
) -> Result<i64> {
    let sql = "INSERT INTO spans (run_id, iteration, author, before, started_at)
               VALUES (?, ?, ?, ?, ?) RETURNING id";
    let values = (run, iteration, word(author), &at.0, word(time));
    store.write(|db| db.query_row(sql, values, |row| row.get(0)))
}

pub fn end(store: &Store, id: i64, at: &Snapshot) -> Result<()> {
    store.write(|db| db.execute("UPDATE spans SET after = ? WHERE id = ?", (&at.0, id))).map(drop)
}

/// Makes a span the agent's, and has it go on.
pub fn reopen_for_agent(store: &Store, id: i64, from: &Snapshot) -> Result<()> {
    let sql = "UPDATE spans SET author = ?, before = ?, after = NULL WHERE id = ?";
    store.write(|db| db.execute(sql, (word(Author::Agent), &from.0, id))).map(drop)
}

pub fn remove(store: &Store, id: i64) -> Result<()> {
    store.write(|db| db.execute("DELETE FROM spans WHERE id = ?", [id])).map(drop)
}

/// The snapshots that the run's spans begin and end with, even if the rest cannot be read.
pub fn snapshots(store: &Store, run: &str) -> Result<Vec<Snapshot>> {
    let sql = "SELECT before FROM spans WHERE run_id = ?1
               UNION SELECT after FROM spans WHERE run_id = ?1 AND after IS NOT NULL";
    store.read(|db| db.prepare(sql)?.query_map([run], |row| row.get(0).map(Snapshot))?.collect())
}

pub fn forget(store: &Store, run: &str) -> Result<()> {
    store.write(|db| db.execute("DELETE FROM spans WHERE run_id = ?", [run])).map(drop)
}

/// When the run's latest span began. `None` if it has none.
pub fn last_start(store: &Store, run: &str) -> Result<Option<Timestamp>> {
    let sql = "SELECT max(started_at) AS at FROM spans WHERE run_id = ?";
    store.read(|db| db.query_row(sql, [run], |row| from_word(row, "at")))
}
