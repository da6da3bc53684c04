//! Tells which files a run made and which processes it started. In doubt, it did not.

mod files;
mod history;
mod listing;
mod processes;
mod work;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use perigee_base::locked;

use self::history::History;

pub use processes::{ProcessList, Selector};
pub use work::Work;

/// What is known of a run's past. Clones share it, and it is empty outside a run.
#[derive(Clone, Debug, Default)]
pub struct RunEvidence(Arc<Mutex<Option<History>>>);

impl RunEvidence {
    /// Notes that a turn begins. To be called before each prompt.
    ///
    /// It lists the project, and so blocks.
    pub fn begin_turn(&self, project: &Path) {
        self.set_idle(false);
        if let Some(history) = self.history().as_mut() {
            let ended = history.work_of_turn.drain().map(|(_, work)| work);
            history.earlier_work.extend(ended.filter(|work| work.ended_at.is_some()));
            return history.note_users_files();
        }
        let project = dunce::canonicalize(project).unwrap_or_else(|_| project.to_owned());
        let users_paths = listing::list(&project);
        *self.history() = Some(History {
            began_at: SystemTime::now(),
            project,
            users_paths,
            earlier_work: Vec::new(),
            work_of_turn: HashMap::new(),
            idle_periods: Vec::new(),
            idle_since: None,
        });
    }

    /// Notes a tool call or a check, in place of the one that had this id in the same turn.
    pub fn note_work(&self, id: &str, work: Work) {
        if let Some(history) = self.history().as_mut() {
            history.work_of_turn.insert(id.to_owned(), work);
        }
    }

    /// Notes which files the user has written by now. They stay the user's even if the agent
    /// writes them anew, as `sed -i` does.
    ///
    /// It lists the project, and so blocks.
    pub fn note_users_files(&self) {
        if let Some(history) = self.history().as_mut() {
            history.note_users_files();
        }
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
