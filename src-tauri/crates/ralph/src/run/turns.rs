//! The `turns` and `notes` tables: what each prompt cost, and what the user added.

use jiff::Timestamp;
use perigee_base::rows::{from_json, from_word, json, read_each, word};
use perigee_base::{Result, Store, redact};
use rusqlite::{Row, params};

use super::{Cost, Note, QuotaUse, Sent, Spent};

/// A prompt that was sent.
#[derive(Clone, Debug)]
pub struct SentTurn {
    pub sent: Sent,
    pub started_at: Timestamp,
    pub cost: Cost,
}

pub fn begin(store: &Store, run: &str, sent: Sent) -> Result<()> {
    let sql =
        "INSERT OR IGNORE INTO turns (run_id, iteration, attempt, started_at) VALUES (?, ?, ?, ?)";
    let row = (run, sent.iteration, sent.attempt, word(Timestamp::now()));
    store.write(|db| db.execute(sql, row)).map(drop)
}

/// Lists a run's turns.
///
/// Oldest first. A turn whose record cannot be read counts as not measured.
pub fn all(store: &Store, run: &str) -> Result<Vec<SentTurn>> {
    let sql = "SELECT * FROM turns WHERE run_id = ? ORDER BY iteration, attempt";
    let read = |row: &Row| turn(row).or_else(|_| unmeasured_turn(row));
    Ok(store.read(|db| read_each(db, "turns", sql, [run], read))?.readable)
}

pub(super) fn turn(row: &Row) -> rusqlite::Result<SentTurn> {
    let (spent, quota) = (from_json(row, "spent")?, from_json(row, "quota")?);
    Ok(SentTurn {
        sent: sent(row)?,
        started_at: from_word(row, "started_at")?,
        cost: Cost::of_turn(row.get("conversation")?, spent, quota),
    })
}

fn unmeasured_turn(row: &Row) -> rusqlite::Result<SentTurn> {
    let cost = Cost::of_turn(None, None, None);
    Ok(SentTurn { sent: sent(row)?, started_at: Timestamp::UNIX_EPOCH, cost })
}

fn sent(row: &Row) -> rusqlite::Result<Sent> {
    Ok(Sent { iteration: row.get("iteration")?, attempt: row.get("attempt")? })
}

/// What is `None` stays as it was.
pub fn set_spent(
    store: &Store,
    run: &str,
    conversation: Option<&str>,
    turns: &[(Sent, Option<Spent>)],
) -> Result<()> {
    let sql =
        "UPDATE turns SET conversation = coalesce(?, conversation), spent = coalesce(?, spent)
               WHERE run_id = ? AND iteration = ? AND attempt = ?";
    store.write(|db| {
        for (sent, spent) in turns {
            let spent = spent.as_ref().map(json).transpose()?;
            db.execute(sql, params![conversation, spent, run, sent.iteration, sent.attempt])?;
        }
        Ok(())
    })
}

pub fn set_quota(store: &Store, run: &str, sent: Sent, quota: &[QuotaUse]) -> Result<()> {
    let sql = "UPDATE turns SET quota = ? WHERE run_id = ? AND iteration = ? AND attempt = ?";
    store.write(|db| db.execute(sql, (json(&quota)?, run, sent.iteration, sent.attempt))).map(drop)
}

pub fn add_note(store: &Store, run: &str, text: &str) -> Result<Note> {
    let text = redact::secrets(text);
    let sql = "INSERT INTO notes (run_id, text, written_at) VALUES (?, ?, ?) RETURNING id";
    let row = (run, &text, word(Timestamp::now()));
    let id = store.write(|db| db.query_row(sql, row, |row| row.get(0)))?;
    Ok(Note { id, text, iteration: None })
}

/// Lists the user's notes to a run.
///
/// Oldest first.
pub fn notes(store: &Store, run: &str) -> Result<Vec<Note>> {
    let sql = "SELECT * FROM notes WHERE run_id = ? ORDER BY id";
    Ok(store.read(|db| read_each(db, "notes", sql, [run], note))?.readable)
}

pub(super) fn note(row: &Row) -> rusqlite::Result<Note> {
    Ok(Note { id: row.get("id")?, text: row.get("text")?, iteration: row.get("iteration")? })
}
