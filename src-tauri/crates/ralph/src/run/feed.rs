//! The `feed` table: what the agent planned, thought and called in each iteration.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use perigee_base::rows::{from_word, read_each, word};
use perigee_base::{Result, Store, redact};
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Sent;

/// An iteration keeps its latest entries, up to this many.
pub const MAX_ENTRIES: u32 = 1000;
/// A longer text is cut.
pub const MAX_CHARS: usize = 4000;
/// How much of a text is searched for secrets, so that one which the cut would split is seen whole.
pub const MAX_READ_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct FeedEntry {
    pub iteration: u32,
    /// Its place in the iteration, from 1.
    pub number: u32,
    /// Rises with each change to the iteration's feed.
    pub revision: u32,
    pub kind: FeedKind,
    pub state: FeedState,
    /// A plan has a line for each step.
    pub text: String,
    #[ts(as = "String")]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FeedKind {
    Plan,
    Thought,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FeedState {
    /// The tool runs, or the thought still grows.
    Running,
    Done,
    /// The tool failed or was refused, or its command exited with an error.
    Failed,
    /// The agent never told how it ended.
    Unknown,
}

/// A new entry, or an earlier one as it now stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeedNews {
    pub kind: FeedKind,
    /// Tells it from the others of its kind in the turn.
    pub id: String,
    pub state: FeedState,
    /// All of it so far, with any secrets still in it.
    pub text: String,
}

/// Masks and stores news of a turn. It wakes nobody: those who show a feed poll it.
pub fn record(store: &Store, run: &str, turn: Sent, news: &[FeedNews]) -> Result<()> {
    let texts: Vec<_> = news.iter().map(stored_text).collect();
    store.write_quietly(|db| {
        for (news, text) in news.iter().zip(&texts) {
            if !text.is_empty() {
                write_entry(db, run, turn, news, text)?;
            }
        }
        let sql = "DELETE FROM feed WHERE run_id = ?1 AND iteration = ?2 AND number <=
                       (SELECT max(number) FROM feed WHERE run_id = ?1 AND iteration = ?2) - ?3";
        db.execute(sql, (run, turn.iteration, MAX_ENTRIES)).map(drop)
    })
}

/// Notes that nothing more will be heard of the entries that are still running.
pub fn close(store: &Store, run: &str, iteration: u32) -> Result<()> {
    let sql = "UPDATE feed SET state = 'unknown', revision = ? + number
               WHERE run_id = ? AND iteration = ? AND state = 'running'";
    store.write_quietly(|db| {
        db.execute(sql, (latest_revision(db, run, iteration)?, run, iteration)).map(drop)
    })
}

/// The entries of an iteration that have changed after `revision`, in their order. 0 gives all.
pub fn since(store: &Store, run: &str, iteration: u32, revision: u32) -> Result<Vec<FeedEntry>> {
    let sql = "SELECT * FROM feed INDEXED BY feed_by_revision
               WHERE run_id = ? AND iteration = ? AND revision > ? ORDER BY number";
    Ok(store.read(|db| read_each(db, "feed", sql, (run, iteration, revision), entry))?.readable)
}

/// Two sources may tell of one call, so an end is never taken back by the one that knows less.
fn write_entry(
    db: &Connection,
    run: &str,
    turn: Sent,
    news: &FeedNews,
    text: &str,
) -> rusqlite::Result<()> {
    let mut key = DefaultHasher::new();
    (turn.attempt, news.kind, &news.id).hash(&mut key);
    let sql = "
        INSERT INTO feed (run_id, iteration, number, key, revision, kind, state, text, at)
        VALUES (?1, ?2,
            1 + coalesce((SELECT max(number) FROM feed WHERE run_id = ?1 AND iteration = ?2), 0),
            ?3, ?4, ?5, ?6, ?7, ?8)
        ON CONFLICT (run_id, iteration, key) DO UPDATE SET revision = ?4, state = ?6, text = ?7
        WHERE (state != ?6 OR text != ?7)
            AND state != 'failed' AND NOT (state = 'done' AND ?6 = 'running')";
    let row = params![
        run,
        turn.iteration,
        key.finish().cast_signed(),
        latest_revision(db, run, turn.iteration)? + 1,
        word(news.kind),
        word(news.state),
        text,
        word(Timestamp::now()),
    ];
    db.execute(sql, row).map(drop)
}

fn latest_revision(db: &Connection, run: &str, iteration: u32) -> rusqlite::Result<u32> {
    let sql = "SELECT coalesce(max(revision), 0) FROM feed WHERE run_id = ? AND iteration = ?";
    db.query_row(sql, (run, iteration), |row| row.get(0))
}

fn entry(row: &Row) -> rusqlite::Result<FeedEntry> {
    Ok(FeedEntry {
        iteration: row.get("iteration")?,
        number: row.get("number")?,
        revision: row.get("revision")?,
        kind: from_word(row, "kind")?,
        state: from_word(row, "state")?,
        text: row.get("text")?,
        at: from_word(row, "at")?,
    })
}

/// The text without secrets, and cut to its limit. Of a thought that still grows it has only the
/// whole sentences, since half a secret might not be recognised.
fn stored_text(news: &FeedNews) -> String {
    let mut text = &news.text[..news.text.floor_char_boundary(MAX_READ_BYTES)];
    let is_cut = text.len() < news.text.len();
    let is_thought = news.kind == FeedKind::Thought;
    if is_thought && news.state != FeedState::Done {
        text = whole_sentences(text);
    }
    let masked = if is_thought || is_cut {
        redact::secrets_of_unfinished(text)
    } else {
        redact::secrets(text)
    };
    let masked = masked.trim();
    match masked.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &masked[..end]),
        None => masked.to_owned(),
    }
}

/// The text up to its last line break, or to its last plain word that ends a sentence.
fn whole_sentences(text: &str) -> &str {
    let mut end = text.len();
    for piece in text.split_inclusive(char::is_whitespace).rev() {
        let word = piece.trim_end().strip_suffix(['.', '!', '?', '。']);
        if piece.ends_with('\n') || word.is_some_and(|it| it.chars().all(char::is_alphabetic)) {
            break;
        }
        end -= piece.len();
    }
    &text[..end]
}

#[cfg(test)]
mod tests {
    use perigee_base::Folders;

    use super::*;
    use crate::run::{RunSpec, ledger};

    const TURN: Sent = Sent { iteration: 1, attempt: 0 };

    fn store_with_run() -> (tempfile::TempDir, Store) {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(&Folders::within(home.path(), &home.path().join("data"))).unwrap();
        ledger::create(&store, "a", &RunSpec::default()).unwrap();
        (home, store)
    }

    fn running(kind: FeedKind, id: impl ToString, text: &str) -> FeedNews {
        FeedNews { kind, id: id.to_string(), state: FeedState::Running, text: text.into() }
    }

    #[test]
    fn no_part_of_a_secret_is_stored_wherever_a_thought_is_cut() {
        redact::remember("Zebra crossing. Quokka9");
        for (before, secret) in [
            ("I see. It is ", "Zebra crossing. Quokka9"),
            ("I see. Use postgres://me:", "Xylo7phone"),
            ("I see. The key is AIza", "SyQw3rtyUiop1234567890asdfghjklZxcv"),
        ] {
            let thought = format!("{before}{secret}@host now. Next");
            for end in 0..=thought.len() {
                let stored = stored_text(&running(FeedKind::Thought, 1, &thought[..end]));
                assert!(!stored.contains(&secret[..4]), "{stored}");
                assert!(end < before.len() || stored.starts_with("I see."), "{stored}");
            }
        }
    }

    #[test]
    fn a_reader_gets_only_what_has_changed() {
        let (_home, store) = store_with_run();
        let calls = [running(FeedKind::Tool, 1, "make"), running(FeedKind::Tool, 2, "ls")];
        record(&store, "a", TURN, &calls).unwrap();
        let seen = since(&store, "a", 1, 0).unwrap()[1].revision;
        let changes = || {
            let entries = since(&store, "a", 1, seen).unwrap();
            Vec::from_iter(entries.into_iter().map(|entry| (entry.number, entry.state)))
        };
        record(&store, "a", TURN, &calls).unwrap();
        assert_eq!(changes(), []);
        let failed = FeedNews { state: FeedState::Failed, ..calls[0].clone() };
        record(&store, "a", TURN, &[failed]).unwrap();
        assert_eq!(changes(), [(1, FeedState::Failed)]);
        close(&store, "a", 1).unwrap();
        assert_eq!(changes(), [(1, FeedState::Failed), (2, FeedState::Unknown)]);
    }

    #[test]
    fn an_iteration_keeps_its_latest_entries_cut_to_size_until_the_run_is_deleted() {
        let (_home, store) = store_with_run();
        let mut calls =
            Vec::from_iter((0..MAX_ENTRIES).map(|id| running(FeedKind::Tool, id, "ls")));
        calls.push(running(FeedKind::Tool, "long", &"é ".repeat(MAX_READ_BYTES)));
        record(&store, "a", TURN, &calls).unwrap();
        let kept = since(&store, "a", 1, 0).unwrap();
        assert_eq!((kept.len(), kept[0].number), (MAX_ENTRIES as usize, 2));
        assert_eq!(kept.last().unwrap().text.chars().count(), MAX_CHARS + 1);
        store.write(|db| db.execute("DELETE FROM runs", [])).unwrap();
        assert_eq!(since(&store, "a", 1, 0).unwrap(), []);
    }
}
