//! Takes a recorded run up in this process.

use perigee_base::locks;
use perigee_base::{Lock, Result, Settings};
use perigee_policy::{Policy, RunEvidence};
use perigee_ralph::run::ledger::{self, Record, RequestedState};

use super::active_run::ActiveRun;
use super::event_command::EventCommand;
use super::interruption;
use super::spending_meter::SpendingMeter;
use super::stay_awake::StayAwake;
use super::steps::Runner;
use crate::Perigee;
use crate::runs::agent::{AgentConnector, InstalledAgents};

impl Perigee {
    /// Drives a run to its end, from wherever it stands. Returns at once if another process does.
    /// Dropping the future ends a running check, and leaves the run interrupted.
    pub async fn drive(&self, id: &str) -> Result<()> {
        drive_with(self, id, Box::new(InstalledAgents(self.clone()))).await
    }
}

pub(super) async fn drive_with(
    perigee: &Perigee,
    id: &str,
    connector: Box<dyn AgentConnector>,
) -> Result<()> {
    let id = perigee.run_summary(id)?.id;
    let Some(lock) = Lock::take(perigee.folders(), &locks::run(&id))? else { return Ok(()) };
    let record = ledger::find(perigee.store(), &id)?;
    if record.summary.outcome.is_some() {
        return Ok(());
    }
    let mut runner = new_runner(perigee, record, connector)?;
    let _awake = runner.run.settings.keep_awake.then(StayAwake::new);
    if let Err(problem) = runner.run_to_end().await {
        interruption::announce_lost_store(&mut runner.run, &problem).await;
        return Err(problem);
    }
    runner.run.event_command.tell("outcome", &perigee.run_summary(&id)?);
    drop(lock);
    runner.run.event_command.finish().await;
    Ok(())
}

/// Neither broken settings nor another run may keep a run from being cancelled.
pub(super) fn new_runner(
    perigee: &Perigee,
    record: Record,
    connector: Box<dyn AgentConnector>,
) -> Result<Runner> {
    let Record { summary, mut spec, progress, .. } = record;
    spec.learn_secrets();
    let is_cancelled =
        ledger::requested_state(perigee.store(), &summary.id)? == RequestedState::Cancel;
    let usable = |settings: Settings| {
        Ok((Policy::new(&spec.accept_settings(&settings.accept))?, settings.ralph))
    };
    let (policy, settings) = match perigee.settings().and_then(usable) {
        Err(_) if is_cancelled => usable(Settings::default())?,
        usable => usable?,
    };
    let prices = match perigee.prices_for(&spec) {
        Err(_) if is_cancelled => None,
        prices => prices?,
    };
    if !is_cancelled {
        ledger::claim(perigee.store(), &summary.id, &spec)?;
    }
    let run = ActiveRun {
        perigee: perigee.clone(),
        id: summary.id,
        spec,
        progress,
        event_command: EventCommand::new(&settings.on_event, &perigee.folders().home),
        settings,
        policy,
        own_work: RunEvidence::default(),
        shown: None,
    };
    Ok(Runner::new(run, connector, SpendingMeter::new(prices)))
}
