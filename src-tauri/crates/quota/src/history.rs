//! Each window's values over the last year, thinned with age.

use jiff::Timestamp;
use perigee_antigravity::quota::Reading;
use rusqlite::{OptionalExtension, Transaction};

use crate::current::key;

/// Adds the windows that were read at `read_at`. An unchanged one only lengthens its last row.
pub(crate) fn add(db: &Transaction, reading: &Reading, read_at: Timestamp) -> rusqlite::Result<()> {
    let (account, at) = (key(reading), read_at.as_second());
    for (pool, window) in reading.windows().filter(|(_, window)| window.read_at == read_at) {
        let Some(remaining) = window.remaining else { continue };
        let resets_at = window.resets_at.filter(|_| window.is_touched()).map(|t| t.as_second());
        let last: Option<(i64, f64, Option<i64>)> = db
            .prepare_cached(
                "SELECT since, remaining, resets_at FROM quota_history
                 WHERE account = ? AND window_id = ? AND since <= ? ORDER BY since DESC LIMIT 1",
            )?
            .query_row((account, &window.id, at), |row| row.try_into())
            .optional()?;
        let same = last.filter(|last| (last.1, last.2) == (remaining, resets_at));
        let since = same.map_or(at, |last| last.0);
        db.prepare_cached("REPLACE INTO quota_history VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute((account, &window.id, since, at, &pool.id, remaining, resets_at))?;
    }
    Ok(())
}
