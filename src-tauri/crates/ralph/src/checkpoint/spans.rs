//! The `spans` table.

use jiff::Timestamp;
use perigee_base::{Result, Store};
use rusqlite::Row;

use super::{Author, Snapshot, Span};
use crate::rows::{from_word, word};

pub fn all(store: &Store, run: &str) -> Result<Vec<Span>> {
    let span = |row: &Row| {
        Ok(Span {
            iteration: row.get("iteration")?,
            author: from_word(row, "author")?,
            before: from_word(row, "before")?,
            after: from_word(row, "after")?,
        })
    };
    let sql = "SELECT * FROM spans WHERE run_id = ? ORDER BY id";
    store.read(|db| db.prepare(sql)?.query_map([run], span)?.collect())
}

pub fn begin(
    store: &Store,
    run: &str,
    iteration: u32,
    author: Author,
    at: &Snapshot,
) -> Result<()> {
    store.write(|db| {
        // What an undo that was killed has changed is not the user's doing.
        db.execute(
            "DELETE FROM spans WHERE run_id = ? AND after IS NULL
             AND iteration = ? AND author = ? AND author != 'undo'",
            (run, iteration, word(author)),
        )?;
        db.execute("UPDATE spans SET after = ? WHERE run_id = ? AND after IS NULL", (&at.0, run))?;
        db.execute(
            "INSERT INTO spans (run_id, iteration, author, before, started_at) VALUES (?, ?, ?, ?, ?)",
            (run, iteration, word(author), &at.0, word(Timestamp::now())),
        )
        .map(drop)
    })
}

pub fn end(store: &Store, run: &str, at: &Snapshot) -> Result<()> {
    let sql = "UPDATE spans SET after = ? WHERE id = (SELECT max(id) FROM spans WHERE run_id = ?)";
    store.write(|db| db.execute(sql, (&at.0, run))).map(drop)
}

pub fn forget(store: &Store, run: &str) -> Result<()> {
    store.write(|db| db.execute("DELETE FROM spans WHERE run_id = ?", [run])).map(drop)
}

/// When the run or an undo last did anything. `None` if there is no such run.
pub fn last_used(store: &Store, run: &str) -> Result<Option<Timestamp>> {
    let sql = "SELECT max(at) AS at FROM (SELECT updated_at AS at FROM runs WHERE id = ?1
               UNION ALL SELECT started_at FROM spans WHERE run_id = ?1)";
    store.read(|db| db.query_row(sql, [run], |row| from_word(row, "at")))
}
