//! Readings go into a real store at made-up times, and come out as people would be shown them.

mod accounts;
mod alerts;
mod history;
mod schedule;
mod status;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, QuotaReading, Source, answers};
use perigee_base::{Folders, Store};
use serde_json::{Map, json};

use crate::LatestReadings;
use crate::status::QuotaStatus;
use crate::words::Clock;

const HOUR: i64 = 60;
const DAY: i64 = 24 * HOUR;

/// Minutes after 09:00 on a Monday, in the past of any clock that runs these tests.
fn at(minutes: i64) -> Timestamp {
    "2026-01-05T09:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)
}

fn clock(minutes: i64) -> Clock {
    Clock { now: at(minutes), zone: TimeZone::UTC }
}

/// Windows are an id, the fraction left and the minute of the reset.
fn reading(
    source: Source,
    client: Client,
    minute: i64,
    windows: &[(&str, f64, i64)],
) -> QuotaReading {
    let bucket = |&(id, left, reset): &(&str, f64, i64)| {
        (id.to_owned(), json!({ "remaining_fraction": left, "reset_time": at(reset) }))
    };
    let quota: Map<_, _> = windows.iter().map(bucket).collect();
    let read = answers::status_line(&json!({ "quota": quota }), at(minute)).unwrap();
    QuotaReading { source, clients: vec![client], ..read }
}

fn usage(minute: i64, windows: &[(&str, f64, i64)]) -> QuotaReading {
    reading(Source::Usage, Client::Cli, minute, windows)
}

fn of(email: &str, reading: QuotaReading) -> QuotaReading {
    QuotaReading { account: Some(email.into()), ..reading }
}

struct Scene {
    store: Store,
    _folder: tempfile::TempDir,
}

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Folders::within(folder.path(), folder.path())).unwrap();
        Self { store, _folder: folder }
    }

    fn record(&self, reading: QuotaReading) -> &Self {
        crate::record::record_by(&self.store, || reading.read_at, reading.clone()).unwrap();
        self
    }

    fn current(&self) -> LatestReadings {
        LatestReadings::cached(self.store.folders()).unwrap()
    }

    fn status(&self, minute: i64) -> QuotaStatus {
        QuotaStatus::load(&self.store, &clock(minute)).unwrap()
    }

    fn sentences(&self, minute: i64) -> Vec<String> {
        let pools = self.status(minute).accounts.into_iter().flat_map(|account| account.pools);
        pools.flat_map(|pool| pool.windows).map(|window| window.sentence).collect()
    }

    /// Each series as its account, its window and its values.
    fn history(&self) -> Vec<String> {
        let all = crate::history::between(&self.store, Timestamp::MIN, Timestamp::MAX).unwrap();
        let line = |series: &crate::history::Series| {
            let values: Vec<_> = series.samples.iter().map(|sample| sample.remaining).collect();
            format!("{} {} {values:?}", series.account, series.window)
        };
        all.iter().map(line).collect()
    }
}
