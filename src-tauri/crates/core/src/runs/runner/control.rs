//! How a run hears that the user has paused, resumed, cancelled or answered it.

use std::sync::Arc;
use std::time::Duration;

use perigee_base::{Problem, Result, Store};
use perigee_ralph::run::ledger::{self, RequestedState};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::Perigee;
use crate::watch::Watch;

/// How often the store is read though no change was signalled, since a signal can be lost.
const BETWEEN_READS: Duration = Duration::from_secs(5);
const BETWEEN_READS_WITHOUT_SIGNALS: Duration = Duration::from_millis(500);

/// Why a step did not get to its event.
pub enum Halt {
    Cancelled,
    Failed(Problem),
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem)
    }
}

/// The result of anything that a cancel can cut short.
pub type Cancellable<T> = std::result::Result<T, Halt>;

pub struct RunControl {
    store: Store,
    run: String,
    changed: Arc<Notify>,
    /// `None` if the system allows no more watches.
    watch: Option<Watch>,
}

impl RunControl {
    pub fn new(perigee: &Perigee, run: &str) -> Self {
        let changed = Arc::new(Notify::new());
        let notifier = changed.clone();
        let watch = perigee.watch(move || notifier.notify_one()).ok();
        Self { store: perigee.store().clone(), run: run.to_owned(), changed, watch }
    }

    pub fn requested_state(&self) -> Result<RequestedState> {
        ledger::requested_state(&self.store, &self.run)
    }

    pub fn fail_if_cancelled(&self) -> Cancellable<()> {
        match self.requested_state()? {
            RequestedState::Cancel => Err(Halt::Cancelled),
            RequestedState::Run | RequestedState::Pause => Ok(()),
        }
    }

    /// Waits until the store may have changed. It is safe to cancel.
    pub async fn store_changed(&self) {
        let longest =
            if self.watch.is_some() { BETWEEN_READS } else { BETWEEN_READS_WITHOUT_SIGNALS };
        let _ = timeout(longest, self.changed.notified()).await;
    }

    pub async fn wait_while_paused(&self) -> Cancellable<()> {
        loop {
            match self.requested_state()? {
                RequestedState::Run => return Ok(()),
                RequestedState::Cancel => return Err(Halt::Cancelled),
                RequestedState::Pause => self.store_changed().await,
            }
        }
    }

    /// Does `job`, or drops it if the run is cancelled first.
    pub async fn unless_cancelled<T>(&self, job: impl Future<Output = T>) -> Cancellable<T> {
        let mut job = std::pin::pin!(job);
        loop {
            tokio::select! {
                done = &mut job => return Ok(done),
                () = self.store_changed() => self.fail_if_cancelled()?,
            }
        }
    }
}
