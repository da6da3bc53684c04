//! Tells the command in `loop.on_event` of runs that have lost their process.

use perigee_ralph::run::interruptions;

use super::Runner;
use super::events::Events;
use crate::{Perigee, Problem, Result, RunStatus, RunSummary};

const EVENT: &str = "interrupted";

impl Perigee {
    /// Announces each interrupted run that no process has announced yet, and waits for the
    /// command. A failure is only logged, since the caller has other work to do.
    pub async fn announce_interrupted_runs(&self) {
        match self.begin_announcing() {
            Ok(mut events) => events.finish().await,
            Err(problem) => tracing::warn!("Interrupted runs were not announced: {problem}"),
        }
    }

    fn begin_announcing(&self) -> Result<Events> {
        let mut events = Events::new(&self.settings()?.ralph.on_event, &self.folders().home);
        for run in interruptions::take_unannounced(self.store())? {
            events.tell(EVENT, &run);
        }
        Ok(events)
    }
}

impl Runner {
    /// Announces that this process gives the run up, because the store cannot be written.
    pub(super) async fn announce_lost_store(&mut self, problem: &Problem) {
        let Ok(run) = self.perigee.run_summary(&self.id) else { return };
        let problem = problem.masked();
        let run = RunSummary {
            status: RunStatus::Interrupted,
            activity: problem.message.clone(),
            problem: Some(problem),
            ..run
        };
        self.events.tell(EVENT, &run);
        self.events.finish().await;
        // This fails too unless the store has come back, and the run is then announced again.
        let _ = interruptions::mark_announced(self.perigee.store(), &self.id);
    }
}
