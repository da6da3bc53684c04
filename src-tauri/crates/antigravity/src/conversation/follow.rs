//! Follows a conversation while it is written. A row is rewritten whole as it grows, can stay
//! unfinished while later ones settle, and is replaced under the same index after a rewind.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};

use super::row::{self, Row};
use super::snapshot::Database;
use super::{DatabaseStamp, Step, Unreadable, database};

#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// A step that is new or has changed, as it now stands.
    Step {
        step: Box<Step>,
        /// The end of its text that no update has had yet.
        new_text: String,
        /// The text does not continue what came before, as when a long output is cut down. Then
        /// `new_text` is all of it.
        replaces: bool,
    },
    /// The steps from this index on are gone. Others may take their place.
    Rewound { from: i64 },
}

pub struct Follower {
    database: Database,
    unchanged_since: Option<DatabaseStamp>,
    after: i64,
    /// When each row was created, which tells it from another with its index.
    rows: BTreeMap<i64, Option<Timestamp>>,
    /// The rows that may still change, as they were last told.
    open: BTreeMap<i64, Vec<Step>>,
}

impl Follower {
    /// Follows the steps whose index is above `after`; -1 gives all. The file need not exist yet.
    pub fn new(path: &Path, after: i64) -> Self {
        let (rows, open) = (BTreeMap::new(), BTreeMap::new());
        Self { database: Database::new(path), unchanged_since: None, after, rows, open }
    }

    /// Follows what is added from now on. Unlike an index that was kept, this is still right after
    /// the user has rewound the conversation.
    pub fn from_now(path: &Path) -> Result<Self, Unreadable> {
        let last = Database::new(path).read(|db| {
            let mut last = database::prepare(db, "SELECT coalesce(max(idx), -1) FROM steps")?;
            Ok(last.query_row([], |row| row.get(0))?)
        });
        Ok(Self::new(path, last?))
    }

    /// Where another follower would take over.
    pub fn last_index(&self) -> i64 {
        self.rows.last_key_value().map_or(self.after, |(&index, _)| index)
    }

    /// What has happened since the last call. It costs little when nothing has, and an error loses
    /// nothing.
    pub fn poll(&mut self) -> Result<Vec<Update>, Unreadable> {
        let stamp = DatabaseStamp::of(&self.database.path).ok().filter(DatabaseStamp::is_reliable);
        if stamp.is_some() && stamp == self.unchanged_since {
            return Ok(Vec::new());
        }
        let (kept, rows) =
            match self.database.read(|db| news(db, self.after, &self.rows, &self.open)) {
                Ok(news) => news,
                // The file appears a moment before its tables.
                Err(Unreadable::Empty | Unreadable::Changing) => return Ok(Vec::new()),
                Err(Unreadable::Foreign) if self.is_young() => return Ok(Vec::new()),
                Err(Unreadable::Io(error)) if error.kind() == ErrorKind::NotFound => {
                    return Ok(Vec::new());
                }
                Err(why) => return Err(why),
            };
        self.unchanged_since = stamp;

        let mut updates = Vec::new();
        if kept < self.last_index() {
            updates.push(Update::Rewound { from: kept + 1 });
            self.rows.retain(|&index, _| index <= kept);
            self.open.retain(|&index, _| index <= kept);
        }
        for row in rows {
            let told = self.open.remove(&row.index).unwrap_or_default();
            updates.extend(row.steps.iter().filter_map(|step| update(&told, step)));
            self.rows.insert(row.index, row.created_at);
            if !row.status.is_settled() {
                self.open.insert(row.index, row.steps);
            }
        }
        Ok(updates)
    }

    /// Its tables are created one by one.
    fn is_young(&self) -> bool {
        let age = DatabaseStamp::of(&self.database.path).map(|stamp| stamp.modified().elapsed());
        self.rows.is_empty() && !matches!(age, Ok(Ok(age)) if age.as_secs() > 60)
    }
}

/// The index of the last known row that is still there, and the rows to look at.
fn news(
    db: &Connection,
    after: i64,
    known: &BTreeMap<i64, Option<Timestamp>>,
    open: &BTreeMap<i64, Vec<Step>>,
) -> Result<(i64, Vec<Row>), Unreadable> {
    let mut one = database::prepare(db, &format!("{} WHERE idx = ?", row::SELECT))?;
    let mut row_at = |index: i64| one.query_row([index], Row::read).optional().map(|it| it?.1);
    let mut kept = after;
    for (&index, &created_at) in known.iter().rev() {
        if row_at(index)?.is_some_and(|row| row.created_at == created_at) {
            kept = index;
            break;
        }
    }
    let mut rows = Vec::new();
    for (&index, _) in open.range(..=kept) {
        rows.extend(row_at(index)?);
    }
    let mut later = db.prepare(&format!("{} WHERE idx > ? ORDER BY idx", row::SELECT))?;
    for row in later.query_map([kept], Row::read)? {
        rows.extend(row?.1);
    }
    Ok((kept, rows))
}

fn update(told: &[Step], step: &Step) -> Option<Update> {
    let before = told.iter().find(|before| before.kind == step.kind);
    if before == Some(step) {
        return None;
    }
    let added = step.text.strip_prefix(before.map_or("", |before| &before.text));
    Some(Update::Step {
        new_text: added.unwrap_or(&step.text).to_owned(),
        replaces: added.is_none(),
        step: Box::new(step.clone()),
    })
}
