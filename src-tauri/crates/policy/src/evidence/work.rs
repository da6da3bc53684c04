//! Tells from a file's times whether a tool of the agent's or the check wrote it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::History;

/// The times of files come from a clock that may be this far behind.
const CLOCK_TICK: Duration = Duration::from_millis(16);

/// A time in which a tool of the agent's, or the check, may have written files.
#[derive(Clone, Debug)]
pub struct Work {
    pub started_at: SystemTime,
    /// `None` if it was not seen to end, as with a server or a subagent. That may go on for hours,
    /// so it is no evidence that a file is the run's.
    pub ended_at: Option<SystemTime>,
    /// What it writes, absolute or from the project's folder. `None` is any file, as for a command.
    pub files: Option<Vec<PathBuf>>,
}

impl Work {
    /// Whether it may have written the file at `time`, or made the folder for a file.
    fn may_have_written(&self, path: &Path, time: SystemTime, project: &Path) -> bool {
        let has_begun = time.checked_add(CLOCK_TICK).is_some_and(|time| time >= self.started_at);
        if !has_begun || self.ended_at.is_some_and(|ended_at| time > ended_at) {
            return false;
        }
        let Some(files) = &self.files else { return true };
        files.iter().any(|file| leads_through(&project.join(file), path))
    }
}

impl History {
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

/// Whether `named` is `path` or lies in it, as it is written or with its links followed.
fn leads_through(named: &Path, path: &Path) -> bool {
    let real = || named.ancestors().find_map(|existing| dunce::canonicalize(existing).ok());
    named.starts_with(path) || real().is_some_and(|real| real.starts_with(path))
}
