//! The `baselines` table.

use jiff::{SignedDuration, Timestamp};
use perigee_base::rows::{from_json, json, word};
use perigee_base::{Result, Store};
use rusqlite::{OptionalExtension, Row};
use uuid::Uuid;

use crate::proof::Baseline;

pub struct StoredBaseline {
    /// The changes after this iteration are measured against it.
    pub iteration: u32,
    pub baseline: Baseline,
}

/// The latest baseline of a check that is from iteration `latest` or before.
pub fn load(
    store: &Store,
    run: &str,
    command: &str,
    latest: u32,
) -> Result<Option<StoredBaseline>> {
    let sql = "SELECT * FROM baselines WHERE run_id = ? AND command = ? AND iteration <= ?
               ORDER BY iteration DESC";
    let read = |row: &Row| {
        Ok(StoredBaseline {
            iteration: row.get("iteration")?,
            baseline: from_json(row, "baseline")?,
        })
    };
    store.read(|db| db.query_row(sql, (run, hash_of(command), latest), read).optional())
}

/// Saves a baseline. The one before it stays, in case the run is killed before it moves on.
pub fn save(store: &Store, run: &str, command: &str, stored: &StoredBaseline) -> Result<()> {
    let key = (run, hash_of(command), stored.iteration);
    store.write(|db| {
        db.execute(
            "DELETE FROM baselines WHERE run_id = ?1 AND command = ?2 AND iteration < (
                 SELECT max(iteration) FROM baselines
                 WHERE run_id = ?1 AND command = ?2 AND iteration < ?3)",
            key.clone(),
        )?;
        let row = (key.0, &key.1, key.2, json(&stored.baseline)?);
        db.execute("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?)", row).map(drop)
    })
}

/// Removes the baselines of the runs that ended more than so many days ago.
pub fn prune(store: &Store, days: u32) -> Result<()> {
    let limit = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
    let sql = "DELETE FROM baselines WHERE run_id IN (SELECT id FROM runs WHERE ended_at < ?)";
    store.write(|db| db.execute(sql, [word(limit)])).map(drop)
}

fn hash_of(command: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, command.as_bytes()).simple().to_string()
}
