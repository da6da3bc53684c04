//! Tells a process when another has changed the store, or a person the settings.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Code, Perigee, Problem, Result, files};

/// Changes this close together are reported as one.
const GATHER: Duration = Duration::from_millis(60);

/// Watches until dropped.
pub struct Watch {
    _watcher: RecommendedWatcher,
}

impl Perigee {
    /// Reports any change to the store or the settings.
    pub fn watch(&self, on_change: impl Fn() + Send + 'static) -> Result<Watch> {
        self.watch_signal(self.folders().change_signal(), on_change)
    }

    /// Reports news of the quota, the plugin, a shadow, a recorder or the settings, but not of runs.
    pub fn watch_status(&self, on_change: impl Fn() + Send + 'static) -> Result<Watch> {
        self.watch_signal(self.folders().status_signal(), on_change)
    }

    /// Tells a tray in another process.
    pub(crate) fn signal_status(&self) {
        files::signal(&self.folders().status_signal());
    }

    fn watch_signal(
        &self,
        signal: PathBuf,
        on_change: impl Fn() + Send + 'static,
    ) -> Result<Watch> {
        let folders = self.folders();
        let files = [signal, folders.settings()];
        let (changed, changes) = mpsc::sync_channel(1);
        let on_event = move |event: notify::Result<Event>| {
            let is_ours =
                |path: &PathBuf| files.iter().any(|file| file.file_name() == path.file_name());
            // Reading the settings is an event too, and would wake the reader for ever.
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_ours)) {
                let _ = changed.try_send(());
            }
        };
        let mut watcher = notify::recommended_watcher(on_event).map_err(problem)?;
        watcher.watch(&folders.data, RecursiveMode::NonRecursive).map_err(problem)?;
        if folders.config != folders.data {
            watcher.watch(&folders.config, RecursiveMode::NonRecursive).map_err(problem)?;
        }
        thread::spawn(move || {
            while changes.recv().is_ok() {
                thread::sleep(GATHER);
                let _ = changes.try_recv();
                on_change();
            }
        });
        Ok(Watch { _watcher: watcher })
    }
}

fn problem(error: notify::Error) -> Problem {
    Problem::new(
        Code::Io,
        format!("Could not watch Perigee's folder for changes: {error}."),
        "Close other programs that watch many files, or raise the system's limit.",
    )
}
