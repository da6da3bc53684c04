//! Records that a run's interruption has been announced.

use jiff::Timestamp;
use perigee_base::rows::word;
use rusqlite::Connection;

/// The name, in the `notices` table, of the present interruption of a row of `runs`.
pub(super) const NOTICE: &str = "'interrupted ' || id || ' ' || updated_at";

pub(super) fn write_announced(db: &Connection, run: &str) -> rusqlite::Result<()> {
    let sql = format!("INSERT OR IGNORE INTO notices SELECT {NOTICE}, ? FROM runs WHERE id = ?");
    db.execute(&sql, (word(Timestamp::now()), run)).map(drop)
}
