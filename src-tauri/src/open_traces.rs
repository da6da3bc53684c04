//! The traces that the window has open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use perigee_core::Result;
use perigee_core::locked;
use perigee_core::traces::Trace;

use crate::blocking::run_blocking;
use crate::problems::could_not;

#[derive(Default)]
pub struct OpenTraces {
    /// The page chooses the ids.
    by_id: Mutex<HashMap<u32, Arc<Mutex<Trace>>>>,
}

impl OpenTraces {
    pub fn insert(&self, id: u32, trace: Trace) {
        locked(&self.by_id).insert(id, Arc::new(Mutex::new(trace)));
    }

    pub fn close(&self, id: u32) {
        locked(&self.by_id).remove(&id);
    }

    pub fn close_all(&self) {
        locked(&self.by_id).clear();
    }

    /// Runs a job on an open trace, off the runtime's threads.
    pub async fn with<T: Send + 'static>(
        &self,
        id: u32,
        job: impl FnOnce(&mut Trace) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let Some(trace) = locked(&self.by_id).get(&id).cloned() else {
            return Err(could_not("read the trace", "it was closed", "Open it again."));
        };
        run_blocking(move || job(&mut locked(&trace))).await
    }
}
