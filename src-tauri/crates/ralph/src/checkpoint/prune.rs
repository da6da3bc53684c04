//! Removes what old runs have left in the data folder.

use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use perigee_base::{Folders, Lock, Result, Store};

use super::repository::{self, Repository};
use super::spans;
use crate::{locks, worktree};

/// Removes the checkpoints of runs that have done nothing for `keep_days`, and their worktrees if
/// all work in them is committed. What cannot be removed is logged, and tried again next time.
pub async fn prune(store: &Store, keep_days: u32) -> Result<()> {
    let folders = store.folders();
    let limit = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(keep_days));
    for entry in fs::read_dir(repository::folder(folders)).into_iter().flatten().flatten() {
        let run = entry.file_name().to_string_lossy().into_owned();
        // A run that the store has forgotten goes by the age of its folder.
        let written = entry.metadata().and_then(|it| it.modified()).ok();
        let used = spans::last_used(store, &run)?.or(written.and_then(|it| it.try_into().ok()));
        if used.is_none_or(|used| used > limit) {
            continue;
        }
        let Some(_lock) = Lock::take(folders, &locks::run(&run))? else { continue };
        match Repository::of(folders, &run, Path::new("")).remove() {
            Ok(()) => spans::forget(store, &run)?,
            Err(problem) => tracing::warn!("{}", problem.message),
        }
    }
    worktree::prune(store, keep_days).await
}

/// Removes every run's checkpoints, and nothing else that is in their folder.
pub fn remove_all(folders: &Folders) -> Result<()> {
    for entry in fs::read_dir(repository::folder(folders)).into_iter().flatten().flatten() {
        let stored = Repository::of(folders, &entry.file_name().to_string_lossy(), Path::new(""));
        if stored.exists() {
            stored.remove()?;
        }
    }
    for emptied in [repository::folder(folders), worktree::folder(folders)] {
        let _ = fs::remove_dir(emptied);
    }
    Ok(())
}
