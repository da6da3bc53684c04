//! Keeps what the bridge learns of the account in order, and off the thread that serves the editor.

use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use perigee_base::locked;

use super::services::BridgeServices;

/// A queue of writes to the store, which may be busy for seconds.
#[derive(Default)]
pub struct AccountNotes {
    /// Ends when all that is queued has.
    last: Mutex<Option<Shared<BoxFuture<'static, ()>>>>,
}

impl AccountNotes {
    pub fn write(&self, services: &Arc<dyn BridgeServices>, note: fn(&dyn BridgeServices)) {
        let services = services.clone();
        self.enqueue(async move {
            let _ = tokio::task::spawn_blocking(move || note(&*services)).await;
        });
    }

    /// Does `job` once all notes so far are written, and at once if they are.
    pub fn when_written(&self, job: impl FnOnce() + Send + 'static) {
        if self.all_written().now_or_never().is_some() {
            job();
        } else {
            self.enqueue(async { job() });
        }
    }

    pub fn all_written(&self) -> impl Future<Output = ()> + use<> {
        let last = locked(&self.last).clone();
        async {
            if let Some(last) = last {
                last.await;
            }
        }
    }

    fn enqueue(&self, job: impl Future<Output = ()> + Send + 'static) {
        let task = tokio::spawn(self.all_written().then(|()| job));
        *locked(&self.last) = Some(task.map(drop).boxed().shared());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use perigee_base::Result;

    use super::*;
    use crate::bridge::{Chat, LowQuota};

    /// Its note of a suspension waits, as for a store that another process has locked.
    struct BusyStore {
        unlocked: Mutex<mpsc::Receiver<()>>,
        happened: mpsc::Sender<&'static str>,
    }

    impl BridgeServices for BusyStore {
        fn note_suspension(&self) {
            locked(&self.unlocked).recv_timeout(Duration::from_secs(60)).unwrap();
            self.happened.send("suspended").unwrap();
        }

        fn note_answered_turn(&self) {
            self.happened.send("answered").unwrap();
        }

        fn quota(&self) -> BoxFuture<'_, Result<String>> {
            unreachable!()
        }

        fn low_quota(&self, _: Option<String>) -> BoxFuture<'_, Option<LowQuota>> {
            unreachable!()
        }

        fn refresh_quota(&self) {}

        fn run_loop(&self, _: String, _: Chat) -> BoxFuture<'_, Result<()>> {
            unreachable!()
        }
    }

    #[tokio::test]
    async fn notes_wait_for_a_busy_store_in_order_and_hold_up_no_task() {
        let ((unlock, unlocked), (happened, history)) = (mpsc::channel(), mpsc::channel());
        let store = BusyStore { unlocked: Mutex::new(unlocked), happened: happened.clone() };
        let (services, notes): (Arc<dyn BridgeServices>, _) =
            (Arc::new(store), AccountNotes::default());
        notes.write(&services, |it| it.note_suspension());
        notes.write(&services, |it| it.note_answered_turn());
        notes.when_written(move || happened.send("responded").unwrap());

        tokio::spawn(async move { unlock.send(()) }).await.unwrap().unwrap();
        notes.all_written().await;
        assert_eq!(history.try_iter().collect::<Vec<_>>(), ["suspended", "answered", "responded"]);
    }
}
