//! The runner's steps for the user's own conversation, where a hook or its helper takes just one.

use perigee_base::{Code, Problem, Result};
use perigee_ralph::check::CheckResult;
use perigee_ralph::run::{Event, RoundLimits, Step, TurnVerdict, conversations, ledger};

use super::control::{Cancellable, Halt};
use super::drive::new_runner;
use super::steps::Runner;
use crate::Perigee;
use crate::runs::agent::InstalledAgents;

/// A conversation's run, whose lock the caller holds.
pub struct ConversationRun(Runner);

impl ConversationRun {
    pub fn open(perigee: &Perigee, id: &str) -> Result<Self> {
        let record = ledger::find(perigee.store(), id)?;
        new_runner(perigee, record, Box::new(InstalledAgents(perigee.clone()))).map(Self)
    }

    /// Records what the turn has done to the files and the tests, with no check.
    pub async fn record_work(&mut self) -> Result<()> {
        self.0.record_last_turn().await
    }

    /// Runs each check on the project as it is, for the next turn to be compared with.
    pub async fn first_checks(&mut self) -> Result<Vec<CheckResult>> {
        let checks = self.0.run.spec.closing_checks();
        let checking = async {
            let (mut step, mut results) = (self.0.check_step(), Vec::new());
            let mut round = step.begin_round(None).await?;
            for check in &checks {
                let checker = step.checker(check).await?;
                results.push(step.run_check(&mut round, &checker, None).await?.run.result);
            }
            Cancellable::Ok(results)
        };
        checking.await.map_err(|halt| match halt {
            Halt::Failed(problem) => problem,
            Halt::Cancelled => {
                Problem::new(Code::RunEnded, "The check was cancelled.", "Try again.")
            }
        })
    }

    /// Checks and proves the turn at which the agent has stopped. `limits` is asked once that is
    /// done, which may be much later.
    pub async fn check_round(&mut self, limits: impl FnOnce() -> RoundLimits) -> TurnVerdict {
        match self.check().await {
            Ok(Some(Event::Checked(evidence))) => {
                let run = &mut self.0.run;
                run.progress.after_round(&run.spec, *evidence, &limits())
            }
            Ok(_) => TurnVerdict::not_checked("The turn went on before the check began."),
            Err(halt) => {
                let recorded = self.record_work().await;
                self.0.run.warn_if_failed(recorded, "The last turn could not be recorded");
                match halt {
                    Halt::Cancelled => {
                        TurnVerdict::not_checked("The check was stopped before it finished.")
                    }
                    Halt::Failed(problem) => TurnVerdict::of_problem(problem),
                }
            }
        }
    }

    async fn check(&mut self) -> Cancellable<Option<Event>> {
        let Step::Check(end) = self.0.run.progress.step.clone() else { return Ok(None) };
        let run = &mut self.0.run;
        ledger::ensure_folder_free(run.store(), &run.id, &run.spec.dir)?;
        conversations::begin_check(run.store(), &run.id)?;
        for check in run.spec.checks.clone() {
            self.0.check_step().recall_latest_check(&check).await?;
        }
        Box::pin(self.0.check_turn(&end)).await.map(Some)
    }

    /// Saves how the turn stands.
    pub fn end(&self, verdict: &TurnVerdict) -> Result<()> {
        let run = &self.0.run;
        ledger::end(run.store(), &run.id, &run.progress, &verdict.ending)
    }

    /// Starts telling the command in `loop.on_event` of the verdict.
    pub fn announce(&mut self) -> Result<()> {
        let run = &mut self.0.run;
        run.event_command.tell("outcome", &run.perigee.run_summary(&run.id)?);
        Ok(())
    }

    pub async fn finish_announcing(mut self) {
        self.0.run.event_command.finish().await;
    }
}
