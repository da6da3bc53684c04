//! Tells the command in `loop.on_event` of runs that have lost their process.

use perigee_base::{Problem, Result};
use perigee_ralph::run::{RunStatus, RunSummary, interruptions};

use super::active_run::ActiveRun;
use super::event_command::EventCommand;
use crate::Perigee;

const EVENT: &str = "interrupted";

impl Perigee {
    /// Announces each interrupted run that no process has announced yet, and waits for the
    /// command. A failure is only logged, since the caller has other work to do.
    pub async fn announce_interrupted_runs(&self) {
        match self.begin_announcing() {
            Ok(mut command) => command.finish().await,
            Err(problem) => tracing::warn!("Interrupted runs were not announced: {problem}"),
        }
    }

    fn begin_announcing(&self) -> Result<EventCommand> {
        let mut command = EventCommand::new(&self.settings()?.ralph.on_event, &self.folders().home);
        for run in interruptions::take_unannounced(self.store())? {
            command.tell(EVENT, &run);
        }
        Ok(command)
    }
}

/// Announces that this process gives the run up, because the store cannot be written.
pub(super) async fn announce_lost_store(run: &mut ActiveRun, problem: &Problem) {
    let Ok(summary) = run.perigee.run_summary(&run.id) else { return };
    let problem = problem.masked();
    let summary = RunSummary {
        status: RunStatus::Interrupted,
        activity: problem.message.clone(),
        problem: Some(problem),
        ..summary
    };
    run.event_command.tell(EVENT, &summary);
    run.event_command.finish().await;
    // This fails too unless the store has come back, and the run is then announced again.
    let _ = interruptions::mark_announced(run.store(), &run.id);
}
