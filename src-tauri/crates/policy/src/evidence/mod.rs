//! Tells which files a run made and which processes it started. In doubt, it did not.

mod files;
mod listing;
mod processes;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use perigee_base::locked;

pub use processes::{ProcessList, Selector};

/// What is known of a run's past. Clones share it, and it is empty outside a run.
#[derive(Clone, Debug, Default)]
pub struct RunEvidence(Arc<Mutex<Option<History>>>);

#[derive(Debug)]
struct History {
    began_at: SystemTime,
    /// The project's paths at that time, hashed. `None` if there were too many.
    older_paths: Option<HashSet<u64>>,
    /// When the run was paused or waiting. What appeared then is the user's.
    idle_periods: Vec<Range<SystemTime>>,
    idle_since: Option<SystemTime>,
}

impl RunEvidence {
    /// Notes that the agent is at work from now on.
    ///
    /// To be called before each prompt. The first call lists the project, and so blocks.
    pub fn begin_turn(&self, project: &Path) {
        if self.history().is_some() {
            return self.set_idle(false);
        }
        let older_paths = listing::list(project);
        *self.history() = Some(History {
            began_at: SystemTime::now(),
            older_paths,
            idle_periods: Vec::new(),
            idle_since: None,
        });
    }

    pub fn set_idle(&self, is_idle: bool) {
        let mut history = self.history();
        let Some(history) = history.as_mut() else { return };
        if is_idle {
            history.idle_since.get_or_insert_with(SystemTime::now);
        } else if let Some(since) = history.idle_since.take() {
            history.idle_periods.push(since..SystemTime::now());
        }
    }

    fn history(&self) -> MutexGuard<'_, Option<History>> {
        locked(&self.0)
    }
}

impl History {
    fn was_working_at(&self, time: SystemTime) -> bool {
        let until = self.idle_since.unwrap_or_else(SystemTime::now);
        (self.began_at..=until).contains(&time)
            && !self.idle_periods.iter().any(|period| period.contains(&time))
    }
}
