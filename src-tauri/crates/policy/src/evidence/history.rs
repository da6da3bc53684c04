//! What ran when in a run, and so who wrote a file.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::listing;
use super::work::Work;

#[derive(Debug)]
pub struct History {
    pub began_at: SystemTime,
    /// With its links followed.
    pub project: PathBuf,
    /// The paths that were in the project at that time, and those that the user has written
    /// since, hashed. `None` if there were too many.
    pub users_paths: Option<HashSet<u64>>,
    /// What ran in earlier turns, and was seen to end.
    pub earlier_work: Vec<Work>,
    /// By ids, which are unique only within a turn.
    pub work_of_turn: HashMap<String, Work>,
    /// When the run was paused or waiting. What appeared then is the user's.
    pub idle_periods: Vec<Range<SystemTime>>,
    pub idle_since: Option<SystemTime>,
}

impl History {
    pub(super) fn note_users_files(&mut self) {
        let Some(mut users_paths) = self.users_paths.take() else { return };
        for (count, (entry, hash)) in listing::entries(&self.project).enumerate() {
            if count >= listing::MAX_LISTED_PATHS {
                return;
            }
            if !users_paths.contains(&hash)
                && let Ok(found) = entry.metadata()
                && self.is_written_by_user(entry.path(), &found)
            {
                users_paths.insert(hash);
            }
        }
        self.users_paths = Some(users_paths);
    }

    /// Whether it was born during work that has ended, and the user has not written it since.
    pub(super) fn is_made_by_run(&self, path: &Path, found: &Metadata) -> bool {
        let Ok(born_at) = found.created() else { return false };
        self.work_at(path, born_at).any(|work| work.ended_at.is_some())
            && !self.is_written_by_user(path, found)
    }

    /// Whether it was born, or last written, while nothing of the run's could have done that.
    pub(super) fn is_written_by_user(&self, path: &Path, found: &Metadata) -> bool {
        let is_users = |time| self.work_at(path, time).next().is_none();
        let Ok(born_at) = found.created() else { return true };
        // A file out of an archive is dated before its birth, and a folder by what is in it.
        let is_edited = found.modified().is_ok_and(|time| time > born_at && is_users(time));
        is_users(born_at) || is_edited && !found.is_dir()
    }

    /// The work that may have written `path` at `time`.
    fn work_at(&self, path: &Path, time: SystemTime) -> impl Iterator<Item = &Work> {
        let until = self.idle_since.unwrap_or_else(SystemTime::now);
        let was_active = (self.began_at..=until).contains(&time)
            && !self.idle_periods.iter().any(|period| period.contains(&time));
        let all = self.work_of_turn.values().chain(&self.earlier_work);
        all.filter(move |work| was_active && work.may_have_written(path, time, &self.project))
    }
}
