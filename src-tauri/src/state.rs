//! What the tray's parts share.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use perigee_core::tray::{Snapshot, View};
use perigee_core::{Perigee, Result};
use tauri::async_runtime::JoinHandle;
use tokio::sync::{Notify, RwLock, watch};

use crate::refresh::Change;
use crate::traces::OpenTraces;

pub struct Shared {
    core: OnceLock<Perigee>,
    changes: Sender<Change>,
    /// `refresh` takes it.
    pub inbox: Mutex<Option<Receiver<Change>>>,
    /// `None` until the first one has been read.
    pub snapshot: watch::Sender<Option<Snapshot>>,
    /// The view that the main window is to show next. Its page takes it.
    pub view: Mutex<Option<View>>,
    pub trial: Trial,
    pub traces: OpenTraces,
    pub upkeep: Mutex<Option<JoinHandle<()>>>,
    /// Held during a relaunch, so that quitting never leaves Antigravity closed.
    pub relaunching: RwLock<()>,
}

/// The one check that the window may be running.
#[derive(Default)]
pub struct Trial {
    turn: tokio::sync::Mutex<()>,
    stop: Notify,
}

impl Default for Shared {
    fn default() -> Self {
        let (changes, inbox) = mpsc::channel();
        Self {
            core: OnceLock::new(),
            changes,
            inbox: Mutex::new(Some(inbox)),
            snapshot: watch::Sender::new(None),
            view: Mutex::default(),
            trial: Trial::default(),
            traces: OpenTraces::default(),
            upkeep: Mutex::default(),
            relaunching: RwLock::default(),
        }
    }
}

impl Shared {
    /// Tries again at each call while the data folder cannot be opened.
    pub fn core(&self) -> Result<Perigee> {
        if let Some(core) = self.core.get() {
            return Ok(core.clone());
        }
        let opened = Perigee::open()?;
        Ok(self.core.get_or_init(|| opened).clone())
    }

    /// Has the snapshot read again.
    pub fn report(&self, change: Change) {
        self.changes.send(change).ok();
    }

    /// What must happen before the app exits.
    pub async fn wind_down(&self) {
        self.trial.stop().await;
        // Dropping a poll ends the `agy` that it is waiting for.
        let upkeep = locked(&self.upkeep).take();
        if let Some(task) = upkeep {
            task.abort();
            task.await.ok();
        }
        drop(self.relaunching.write().await);
    }

    pub async fn snapshot(&self) -> Snapshot {
        let mut latest = self.snapshot.subscribe();
        let first = latest.wait_for(Option::is_some).await;
        first.ok().and_then(|snapshot| snapshot.clone()).unwrap_or_default()
    }
}

impl Trial {
    /// Ends any earlier check first. Gives `None` if this one is stopped in its turn.
    pub async fn run<T>(&self, check: impl Future<Output = T>) -> Option<T> {
        self.stop.notify_waiters();
        let stopped = self.stop.notified();
        let _turn = self.turn.lock().await;
        tokio::select! {
            biased;
            () = stopped => None,
            result = check => Some(result),
        }
    }

    /// Returns once the check has been dropped, which ends its processes.
    pub async fn stop(&self) {
        self.run(async {}).await;
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
