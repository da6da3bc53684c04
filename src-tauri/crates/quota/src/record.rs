//! Keeps readings: in the store, and the latest ones in a small file too, because opening the
//! store would cost the hook more than all else that it does.

use std::io;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{QuotaReading, QuotaWindow};
use perigee_base::{Folders, Problem, Result, Store, files};

use crate::current::key;
use crate::state::State;
use crate::{LatestReadings, alerts, history};

/// How often a reading that has not changed is written again, to show that it is fresh.
const CONFIRM_EVERY: SignedDuration = SignedDuration::from_mins(1);

impl LatestReadings {
    /// Reads the small file and nothing else. It is empty until there is a reading.
    pub fn cached(folders: &Folders) -> Result<Self> {
        let path = Self::cache_file(folders);
        let read = || match files::read_bytes(&path)? {
            Some(json) => serde_json::from_slice(&json).map_err(io::Error::from),
            None => Ok(Self::default()),
        };
        read().map_err(|error| Problem {
            fix: "`perigee quota --refresh` writes it again.".into(),
            ..Problem::io("read", &path, &error)
        })
    }

    pub fn cache_file(folders: &Folders) -> PathBuf {
        folders.cache().join("quota.json")
    }

    pub fn stored(store: &Store) -> Result<Self> {
        store.read(Self::get)
    }

    /// Writes the small file again if it was deleted or damaged.
    pub fn mend_cache(store: &Store) -> Result<()> {
        if Self::cached(store.folders()).ok() == Some(Self::stored(store)?) {
            return Ok(());
        }
        store.write(|db| Ok(Self::get(db)?.cache(store.folders())))?
    }

    fn cache(&self, folders: &Folders) -> Result<()> {
        let path = Self::cache_file(folders);
        files::create_private_folder(&folders.cache())
            .and_then(|()| files::replace(&path, &serde_json::to_vec(self)?))
            .map_err(|error| Problem::io("write", &path, &error))
    }
}

pub fn record(store: &Store, reading: QuotaReading) -> Result<()> {
    record_by(store, Timestamp::now, reading)
}

/// Records a reading at the time that the given clock tells. The clock is read once the store is
/// ours, so that no held reading is from its future.
pub(crate) fn record_by(
    store: &Store,
    now: impl FnOnce() -> Timestamp,
    reading: QuotaReading,
) -> Result<()> {
    store.write_status(|db| {
        let mut current = LatestReadings::get(db)?;
        let (before, read_at) = (current.clone(), reading.read_at);
        if let Some(merged) = current.add(reading, now()) {
            if let Some(twin) = before.nameless_twin(merged) {
                history::rename(db, key(twin), key(merged))?;
                alerts::rename(db, key(twin), key(merged))?;
            }
            history::add(db, merged, read_at)?;
            current.put(db)?;
        }
        // Within the transaction, so that writers replace the file in the order of the store.
        Ok(current.cache(store.folders()))
    })?
}

/// Records a reading, and opens the store only if it is news. This is for a source that repeats
/// itself many times a second.
pub fn record_if_new(folders: &Folders, reading: QuotaReading) -> Result<()> {
    let before = LatestReadings::cached(folders).unwrap_or_default();
    let (mut after, now) = (before.clone(), reading.read_at);
    match after.add(reading.clone(), now) {
        Some(new) if !before.readings.iter().any(|held| repeats(new, held)) => {
            record(&Store::open(folders)?, reading)
        }
        _ => Ok(()),
    }
}

fn repeats(new: &QuotaReading, held: &QuotaReading) -> bool {
    let values = |reading: &QuotaReading| -> Vec<_> {
        let reset =
            |window: &QuotaWindow| if window.is_touched() { window.resets_at } else { None };
        reading.windows().map(|(_, w)| (w.id.clone(), w.remaining, w.amount, reset(w))).collect()
    };
    new.read_at.duration_since(held.read_at).abs() < CONFIRM_EVERY
        && (&new.account, &new.clients, &new.plan) == (&held.account, &held.clients, &held.plan)
        && values(new) == values(held)
}
