//! A point in a script at which the agent waits for the test.

use tokio::sync::watch;

use crate::wait_until;

/// Starts closed, and stays open once opened.
#[derive(Clone, Default)]
pub struct Gate {
    open: watch::Sender<bool>,
    reached: watch::Sender<bool>,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.open.send_replace(true);
    }

    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait_until("the agent to reach the gate", || *self.reached.borrow());
    }

    pub(crate) async fn pass(self) {
        self.reached.send_replace(true);
        self.open.subscribe().wait_for(|open| *open).await.expect("the gate holds the sender");
    }
}
