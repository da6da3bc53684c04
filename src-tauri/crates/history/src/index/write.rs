//! Puts conversations into the index, and takes them out.

use std::collections::HashMap;
use std::iter::successors;

use perigee_antigravity::quota::Client;
use rusqlite::{Connection, Result, params};

use super::columns::{KINDS, PLACE_BITS};
use crate::entry::{Entry, Passage, Text};

/// Deeper than subagents nest. Only a cycle reaches it.
const MOST_GENERATIONS: usize = 100;

/// Hashes of what a conversation was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub file: Option<i64>,
    pub listing: i64,
}

/// Writes a conversation into the index. `known` is its key, if it is in the index already.
pub fn put(
    db: &Connection,
    known: Option<i64>,
    entry: &Entry,
    text: &Text,
    version: Version,
) -> Result<()> {
    if let Some(key) = known {
        remove_facts(db, key)?;
    }
    let next = "SELECT coalesce(max(key), 0) + 1 FROM conversations";
    let key = known.map_or_else(|| db.prepare_cached(next)?.query_row([], |row| row.get(0)), Ok)?;
    let born = entry.started_at.as_millisecond();
    db.prepare_cached(
        "INSERT INTO conversations VALUES (?1, ?, ?, ?, NULL, ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        key,
        entry.id,
        version.file,
        version.listing,
        born,
        entry.updated_at.as_millisecond(),
        entry.client.map(Client::folder),
        entry.parent,
        entry.title,
        entry.workspace,
        entry.prompts,
        (!entry.wastes.is_empty()).then(|| serde_json::json!(entry.wastes).to_string()),
        entry.warning,
        entry.file.as_ref().map(|file| file.to_string_lossy()),
        entry.failure.map(|failure| failure as u8),
    ])?;
    for (number, call) in (0..).zip(&entry.calls) {
        let at = call.at.unwrap_or(entry.updated_at);
        let figures = call.tokens.map(|it| [it.input, it.cached, it.output, it.thinking]);
        let figure = |place: usize| figures.map(|all| all[place].cast_signed());
        db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
            params![
                key,
                number,
                at.as_millisecond(),
                call.ended_at.unwrap_or(at).max(at).as_millisecond(),
                call.model,
                figure(0),
                figure(1),
                figure(2),
                figure(3),
                call.response,
                born,
            ],
        )?;
    }
    for (child, at) in &entry.subagents {
        db.prepare_cached("INSERT OR IGNORE INTO subagents VALUES (?, ?, ?, ?)")?.execute((
            key,
            &child.id,
            &child.log,
            at.as_millisecond(),
        ))?;
    }
    db.prepare_cached("INSERT INTO trigrams (rowid, terms) VALUES (?, ?)")?
        .execute((key, &text.trigrams))?;
    put_passages(db, key, &text.passages, known.is_some())?;
    db.prepare_cached("UPDATE state SET is_untidy = 1 WHERE rowid = 1")?.execute([]).map(drop)
}

/// A conversation mostly grows at its end, so the passages that are there already stay.
fn put_passages(
    db: &Connection,
    conversation: i64,
    passages: &[Passage],
    is_known: bool,
) -> Result<()> {
    let mut is_same = db.prepare_cached(
        "SELECT 1 FROM passages WHERE key = ? AND step IS ? AND kind IS ? AND text = ?",
    )?;
    let mut replace = db.prepare_cached("REPLACE INTO passages VALUES (?, ?, ?, ?)")?;
    let mut key = conversation << PLACE_BITS;
    for Passage { step, text } in passages.iter().take((1 << PLACE_BITS) - 1) {
        let kind = step.and_then(|(_, kind)| (0_u8..).zip(KINDS).find(|known| known.1 == kind));
        let values = (key, step.map(|(index, _)| index), kind.map(|(number, _)| number), text);
        if !(is_known && is_same.exists(values)?) {
            replace.execute(values)?;
        }
        key += 1;
    }
    if is_known { remove_passages(db, key) } else { Ok(()) }
}

/// From this one to the end of its conversation.
fn remove_passages(db: &Connection, from: i64) -> Result<()> {
    let last = from | ((1 << PLACE_BITS) - 1);
    db.prepare_cached("DELETE FROM passages WHERE key BETWEEN ? AND ?")?
        .execute((from, last))
        .map(drop)
}

fn remove_facts(db: &Connection, key: i64) -> Result<()> {
    for rows in [
        "conversations WHERE key",
        "calls WHERE conversation",
        "subagents WHERE parent",
        "trigrams WHERE rowid",
    ] {
        db.prepare_cached(&format!("DELETE FROM {rows} = ?"))?.execute([key])?;
    }
    Ok(())
}

/// Leaves nothing of them in the file.
pub fn remove(db: &Connection, keys: impl IntoIterator<Item = i64>) -> Result<()> {
    let before = db.total_changes();
    for key in keys {
        remove_facts(db, key)?;
        remove_passages(db, key << PLACE_BITS)?;
    }
    if db.total_changes() == before {
        return Ok(());
    }
    // FTS5 only marks rows as deleted, until it merges.
    db.execute_batch(
        "INSERT INTO trigrams (trigrams) VALUES ('optimize'); UPDATE state SET is_untidy = 1",
    )
}

/// Sets each conversation's parent, by its own word or by its parent's, and its root.
pub fn link_families(db: &Connection) -> Result<()> {
    if db.execute("UPDATE state SET is_untidy = 0 WHERE is_untidy", [])? == 0 {
        return Ok(());
    }
    let parents: HashMap<i64, i64> = db
        .prepare(
            // The last one for a child wins. A fork names the subagents of its original too.
            "SELECT child.key, parent.key, 0 AS is_stated, parent.started_at AS born FROM subagents
                 JOIN conversations child ON child.id = subagents.child
                 JOIN conversations parent ON parent.key = subagents.parent
             UNION ALL
             SELECT child.key, parent.key, 1, 0 FROM conversations child
                 JOIN conversations parent ON parent.id = child.stated_parent AND parent.title NOT NULL
             ORDER BY is_stated, born DESC",
        )?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_>>()?;
    let linked = db
        .prepare("SELECT key FROM conversations WHERE parent NOT NULL")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<Vec<i64>>>()?;
    let mut link = db.prepare(
        "UPDATE conversations SET parent = ?2, root = ?3
         WHERE key = ?1 AND (parent IS NOT ?2 OR root != ?3)",
    )?;
    for key in linked.iter().chain(parents.keys()) {
        let mut line = successors(Some(key), |key| parents.get(key)).take(MOST_GENERATIONS);
        let root = line.find(|key| !parents.contains_key(key));
        link.execute((key, root.and(parents.get(key)), root.unwrap_or(key)))?;
    }
    Ok(())
}
