//! Each window's values over the last year, thinned with age.

use jiff::Timestamp;
use perigee_antigravity::quota::{QuotaReading, Span, pool_name};
use perigee_base::{Result, Store};
use rusqlite::{OptionalExtension, Row, Transaction};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::current::key;
use crate::fraction::same_fraction;
use crate::state::State;
use crate::words;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const KEEP: i64 = 366 * DAY;
/// Past each age, a window keeps one value for each step of time, and the last before a reset.
const THINNING: [(i64, i64); 3] = [(DAY, HOUR / 6), (14 * DAY, HOUR), (60 * DAY, 6 * HOUR)];

/// One window's values, for a chart.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "QuotaSeries")]
pub struct Series {
    /// An account's `key`.
    pub account: String,
    pub pool: String,
    pub window: String,
    /// As in "Gemini, week".
    pub name: String,
    /// Oldest first. Nothing is known of the time between one's `until` and the next's `since`.
    pub samples: Vec<Sample>,
}

/// A value, from when it was first read to when it was last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "QuotaSample")]
pub struct Sample {
    #[ts(type = "string")]
    pub since: Timestamp,
    #[ts(type = "string")]
    pub until: Timestamp,
    pub remaining: f64,
    /// None while the window is untouched.
    #[ts(type = "string | null")]
    pub resets_at: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
struct Thinned {
    day: i64,
}

impl State for Thinned {
    const NAME: &str = "thinned";
}

/// Every window that was read between `from` and `to`, of every account.
pub fn between(store: &Store, from: Timestamp, to: Timestamp) -> Result<Vec<Series>> {
    store.read(|db| {
        let mut all = Vec::new();
        let mut query = db.prepare(
            "SELECT DISTINCT account, pool, window_id FROM quota_history ORDER BY 1, 2, 3",
        )?;
        for names in query.query_map([], |row| <(String, String, String)>::try_from(row))? {
            let (account, pool, window) = names?;
            let name = words::window(pool_name(&pool), &pool, &window, Span::of_bucket(&window));
            let samples = samples(db, &account, &window, from, to)?;
            all.push(Series { account, pool, window, name, samples });
        }
        all.retain(|series| !series.samples.is_empty());
        Ok(all)
    })
}

pub(crate) fn samples(
    db: &Transaction,
    account: &str,
    window: &str,
    from: Timestamp,
    to: Timestamp,
) -> rusqlite::Result<Vec<Sample>> {
    let sample = |row: &Row| {
        let time = |seconds| Timestamp::from_second(seconds).unwrap_or_default();
        let (since, until, remaining, resets_at): (_, _, _, Option<_>) = row.try_into()?;
        let (since, until, resets_at) = (time(since), time(until), resets_at.map(time));
        Ok(Sample { since, until, remaining, resets_at })
    };
    // The inner query finds the row that was running at `from`, without a scan of older ones.
    db.prepare_cached(
        "SELECT since, until, remaining, resets_at FROM quota_history
         WHERE account = ?1 AND window_id = ?2 AND until >= ?3 AND since <= ?4 AND since >= ifnull(
             (SELECT max(since) FROM quota_history
              WHERE account = ?1 AND window_id = ?2 AND since <= ?3), ?3)
         ORDER BY since",
    )?
    .query_map((account, window, from.as_second(), to.as_second()), sample)?
    .collect()
}

/// Adds the windows that were read at `read_at`. An unchanged one only lengthens its last row.
pub(crate) fn add(
    db: &Transaction,
    reading: &QuotaReading,
    read_at: Timestamp,
) -> rusqlite::Result<()> {
    let (account, at) = (key(reading), read_at.as_second());
    for (pool, window) in reading.windows().filter(|(_, window)| window.read_at == read_at) {
        let Some(remaining) = window.remaining else { continue };
        let resets_at = if window.is_touched() { window.resets_at } else { None };
        let resets_at = resets_at.map(|time| time.as_second());
        let last: Option<(i64, f64, Option<i64>)> = db
            .prepare_cached(
                "SELECT since, remaining, resets_at FROM quota_history
                 WHERE account = ? AND window_id = ? AND since <= ? ORDER BY since DESC LIMIT 1",
            )?
            .query_row((account, &window.id, at), |row| row.try_into())
            .optional()?;
        let same = last.filter(|last| same_fraction(last.1, remaining) && last.2 == resets_at);
        let since = same.map_or(at, |last| last.0);
        db.prepare_cached("REPLACE INTO quota_history VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute((account, &window.id, since, at, &pool.id, remaining, resets_at))?;
    }
    thin(db, at)
}

/// Moves the history to the new key of an account whose email has become known.
pub(crate) fn rename(db: &Transaction, from: &str, to: &str) -> rusqlite::Result<()> {
    db.execute("UPDATE OR REPLACE quota_history SET account = ? WHERE account = ?", (to, from))
        .map(drop)
}

/// Once a day.
fn thin(db: &Transaction, now: i64) -> rusqlite::Result<()> {
    if Thinned::get(db)?.day == now / DAY {
        return Ok(());
    }
    db.execute("DELETE FROM quota_history WHERE until < ?", [now - KEEP])?;
    for (age, step) in THINNING {
        db.execute(
            "DELETE FROM quota_history WHERE (account, window_id, since) IN (
                 SELECT account, window_id, since FROM (
                     SELECT account, window_id, since, max(since) OVER (
                         PARTITION BY account, window_id, since / ?2, resets_at / 3600) AS last
                     FROM quota_history WHERE since < ?1)
                 WHERE since < last)",
            (now - age, step),
        )?;
    }
    Thinned { day: now / DAY }.put(db)
}
