//! Finds the rows of the store that cannot be read. Every listing leaves them out, so that one of
//! them hides no other, and the user is told of them from here.

use perigee_base::rows::read_each;
use perigee_base::{Result, Store};
use rusqlite::{Connection, Row};

use super::{iterations, ledger, turns};
use crate::approval;
pub use perigee_base::rows::UnreadableRow;

/// The runs that no listing shows.
pub fn runs(store: &Store) -> Result<Vec<UnreadableRow>> {
    store.read(|db| find(db, "runs", None, ledger::record))
}

/// What the receipt of one run leaves out.
pub fn within_run(store: &Store, run: &str) -> Result<Vec<UnreadableRow>> {
    store.read(|db| parts_of_runs(db, Some(run)))
}

/// Reads every row, so it is too slow for a listing.
pub fn all(store: &Store) -> Result<Vec<UnreadableRow>> {
    Ok([runs(store)?, store.read(|db| parts_of_runs(db, None))?].concat())
}

fn parts_of_runs(db: &Connection, run: Option<&str>) -> rusqlite::Result<Vec<UnreadableRow>> {
    let by_table = [
        find(db, "iterations", run, |row| iterations::iteration(row, &[]))?,
        find(db, "turns", run, turns::turn)?,
        find(db, "notes", run, turns::note)?,
        find(db, "approvals", run, approval::log::approval)?,
    ];
    Ok(by_table.concat())
}

fn find<T>(
    db: &Connection,
    table: &'static str,
    run: Option<&str>,
    read: impl Fn(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<UnreadableRow>> {
    let condition = if run.is_some() { "WHERE run_id = ?" } else { "" };
    let sql = format!("SELECT * FROM {table} {condition}");
    let params = rusqlite::params_from_iter(run);
    Ok(read_each(db, table, &sql, params, |row| read(row).map(drop))?.unreadable)
}
