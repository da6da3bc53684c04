//! When to notify: once for each crossing of the threshold, forecast of running out, and return.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use perigee_base::{Result, Store};
use rusqlite::Transaction;
use serde::{Deserialize, Serialize};

use crate::Forecast;
pub use crate::notification::{QuotaAlert, QuotaAlertKind};
use crate::state::State;
use crate::status::{QuotaPool, QuotaStatus, QuotaWindowStatus};
use crate::words::{self, Clock};

/// An empty pool that cannot be read after its reset is announced by the clock, in this period.
const UNCONFIRMED: std::ops::Range<SignedDuration> =
    SignedDuration::from_mins(2)..SignedDuration::from_hours(12);
/// Less of a rise than this is two sources that disagree, not a reset.
const REAL_RISE: f64 = 0.02;

/// What the user has been told, by account and pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct SentAlerts(BTreeMap<String, BTreeMap<String, PoolAlerts>>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct PoolAlerts {
    /// The least that it has had since it crossed the threshold, and when that resets.
    low: Option<(f64, Option<Timestamp>)>,
    /// The resets before which a window was to run out.
    runs_out: Vec<Timestamp>,
}

impl State for SentAlerts {
    const NAME: &str = "alerts";
}

/// The alerts that are due, which are then remembered as given. `threshold` is a percentage.
pub fn take(
    store: &Store,
    status: &QuotaStatus,
    threshold: f64,
    clock: &Clock,
) -> Result<Vec<QuotaAlert>> {
    // A write wakes every watcher, this one included.
    let before = store.read(SentAlerts::get)?;
    if threshold < 0.0 || decide(&before, status, threshold, clock).0 == before {
        return Ok(Vec::new());
    }
    store.write(|db| {
        let (told, alerts) = decide(&SentAlerts::get(db)?, status, threshold, clock);
        told.put(db).map(|()| alerts)
    })
}

/// Moves what was told to the new key of an account whose email has become known.
pub(crate) fn rename(db: &Transaction, from: &str, to: &str) -> rusqlite::Result<()> {
    let mut told = SentAlerts::get(db)?;
    if let Some(pools) = told.0.remove(from) {
        told.0.insert(to.to_owned(), pools);
    }
    told.put(db)
}

fn decide(
    before: &SentAlerts,
    status: &QuotaStatus,
    threshold: f64,
    clock: &Clock,
) -> (SentAlerts, Vec<QuotaAlert>) {
    let (mut told, mut alerts) = (SentAlerts::default(), Vec::new());
    let several = status.accounts.iter().filter(|account| account.in_use).count() > 1;
    for account in &status.accounts {
        let mut pools = before.0.get(&account.key).cloned().unwrap_or_default();
        let watched = if account.in_use { account.pools.as_slice() } else { &[] };
        for pool in watched {
            let told = pools.entry(pool.id.clone()).or_default();
            let level = told.level(pool, threshold / 100.0, clock);
            let outlook = told.outlook(pool, clock);
            if let Some(mut alert) = level.or(outlook) {
                if several {
                    alert.body = format!("{} ({})", alert.body, account.name);
                }
                alerts.push(alert);
            }
        }
        pools.retain(|_, told| *told != PoolAlerts::default());
        if !pools.is_empty() {
            told.0.insert(account.key.clone(), pools);
        }
    }
    (told, alerts)
}

impl PoolAlerts {
    fn level(&mut self, pool: &QuotaPool, threshold: f64, clock: &Clock) -> Option<QuotaAlert> {
        let alert = |kind, state: &str, body: &str| {
            let title = format!("{} quota {state}", pool.name);
            Some(QuotaAlert { kind, title, body: body.to_owned() })
        };
        let unseen_reset = pool.windows.iter().any(|window| window.stale && window.reset_passed);
        let lowest = pool.lowest();
        let Some((left, window)) = lowest.filter(|(_, window)| !window.stale && !unseen_reset)
        else {
            let since = clock.now.duration_since(self.low.filter(|low| low.0 == 0.0)?.1?);
            if !UNCONFIRMED.contains(&since) || lowest.is_some_and(|(left, _)| left == 0.0) {
                return None;
            }
            self.low = None;
            let body = "Its reset time has passed. It could not be read since.";
            return alert(QuotaAlertKind::Back, "should be back", body);
        };

        // 0.2 comes as the nearest 32-bit float, which is a little more.
        let is_low = left <= threshold + 1e-6;
        let before = self.low;
        let now_low = is_low.then_some((left, window.resets_at));
        match before {
            None => {
                self.low = now_low;
                let state = if left == 0.0 { "is used up" } else { "is low" };
                if is_low { alert(QuotaAlertKind::Low, state, &window.sentence) } else { None }
            }
            Some((least, _)) if left >= least + REAL_RISE && (least == 0.0 || !is_low) => {
                self.low = now_low;
                alert(QuotaAlertKind::Back, "is back", &window.sentence)
            }
            Some((least, _)) => {
                self.low = if left <= least { now_low.or(before) } else { before };
                None
            }
        }
    }

    /// Once for each cycle of a window, and not for a pool that is known to be low.
    fn outlook(&mut self, pool: &QuotaPool, clock: &Clock) -> Option<QuotaAlert> {
        self.runs_out.retain(|&reset| reset > clock.now);
        let is_told = |reset: Timestamp| {
            let near = SignedDuration::from_mins(1);
            self.runs_out.iter().any(|told| told.duration_since(reset).abs() < near)
        };
        let due = |window: &QuotaWindowStatus| match (window.forecast?, window.resets_at?) {
            (Forecast::RunsOut { at }, reset) if !is_told(reset) => Some((at, reset)),
            _ => None,
        };
        let all = pool.windows.iter().filter_map(|window| Some((due(window)?, window)));
        if self.low.is_some() {
            return None;
        }
        let ((at, reset), window) = all.min_by_key(|due| due.0)?;
        self.runs_out.push(reset);
        let early = words::duration(reset.duration_since(at));
        Some(QuotaAlert {
            kind: QuotaAlertKind::RunsOut,
            title: format!("{} quota will run out before the reset", pool.name),
            body: format!("{}, {early} before it resets", window.sentence),
        })
    }
}
