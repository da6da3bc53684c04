//! Which runs have lost their process without the user's command having heard of it.
//!
//! Each interruption is announced once, by whichever process notices it first. It is known by its
//! run and the time of that run's last change, which moves on when the run is taken up again.

use jiff::Timestamp;
use perigee_base::rows::{read_each, word};
use perigee_base::{Result, Store};
use rusqlite::Row;

use super::notices::{NOTICE, write_announced};
use super::{RunStatus, RunSummary, ledger};

/// The interrupted runs that have not been announced. The caller must announce them.
pub fn take_unannounced(store: &Store) -> Result<Vec<RunSummary>> {
    let unannounced = format!(
        "SELECT id, {NOTICE} FROM runs
         WHERE ended_at IS NULL AND {NOTICE} NOT IN (SELECT name FROM notices)"
    );
    let id_and_notice = |row: &Row| <(String, String)>::try_from(row);
    let open_runs = store.read(|db| read_each(db, "runs", &unannounced, [], id_and_notice))?;

    // It adds nothing if the run has changed since, or another process was quicker.
    let take = format!(
        "INSERT OR IGNORE INTO notices SELECT ?1, ?2 FROM runs WHERE id = ?3 AND {NOTICE} = ?1"
    );
    let mut taken = Vec::new();
    for (id, notice) in open_runs.readable {
        let Ok(record) = ledger::find(store, &id) else { continue };
        if record.summary.status == RunStatus::Interrupted
            && store.write(|db| db.execute(&take, (&notice, word(Timestamp::now()), &id)))? == 1
        {
            taken.push(record.summary);
        }
    }
    Ok(taken)
}

/// Records that no other process is to announce the run as it now stands.
pub fn mark_announced(store: &Store, run: &str) -> Result<()> {
    store.write(|db| write_announced(db, run))
}
