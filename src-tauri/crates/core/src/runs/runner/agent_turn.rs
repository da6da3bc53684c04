//! Takes one turn of the agent: follows it, stops it at a limit, and records its end.

use perigee_base::{Problem, Result};
use perigee_ralph::run::ledger::RequestedState;
use perigee_ralph::run::{Step, feed};
use perigee_ralph::turn::{Failure, TurnEnd};

use super::control::{Cancellable, Halt};
use super::quota_meter::waive_hook_reserve;
use super::steps::Runner;
use super::turn_recorder::{CurrentTurn, TurnRecorder};
use super::{account, new_terms};
use crate::runs::agent::{AgentStop, Pace};

impl Runner {
    /// `None` if new terms have called the prompt off before it went.
    pub(super) async fn take_turn(&mut self) -> Cancellable<Option<TurnEnd>> {
        let _watch = self.files.watch(&self.run).await?;
        let has_died = self.agent.surviving(&self.run).await?.is_none();
        if self.run.progress.has_sent() && has_died {
            self.turn.end = Some(Failure::Interrupted.into());
        }
        let end = match self.turn.end.clone() {
            None => self.follow_agent().await?,
            known => known,
        };
        let Some(end) = end else {
            self.turn = CurrentTurn::default();
            return Ok(None);
        };
        self.recorder().close(&end.notes)?;
        account::note_answer(&self.run, &end);
        self.finish_turn().await?;
        Ok(Some(end))
    }

    /// Steps the driver until its turn ends, or has to be stopped at a limit.
    async fn follow_agent(&mut self) -> Cancellable<Option<TurnEnd>> {
        let Self { run, control, agent, turn, files, spending, .. } = self;
        let agent = control.unless_cancelled(agent.connected(run)).await??;
        let _waiver = waive_hook_reserve(run);
        let mut recorder = TurnRecorder { run, files, turn };
        if !recorder.turn.has_begun {
            let request = recorder.run.turn_request();
            control.unless_cancelled(agent.begin_turn(request, &mut recorder)).await??;
            recorder.turn.has_begun = true;
        }
        let overrun = loop {
            if let Some(end) = &recorder.turn.end {
                return Ok(Some(end.clone()));
            }
            let is_paused = match control.requested_state()? {
                RequestedState::Cancel => return Err(Halt::Cancelled),
                RequestedState::Pause => true,
                RequestedState::Run => false,
            };
            new_terms::take_terms(recorder.run, spending)?;
            if recorder.run.progress.step != Step::Turn {
                return Ok(None);
            }
            let input = recorder.user_input(is_paused)?;
            agent.step(&input, &mut recorder).await?;
            if recorder.turn.end.is_some() {
                continue;
            }
            recorder.files.note_agent_alive(recorder.run);
            if !agent.is_settling()
                && let Some(overrun) = spending.overrun(recorder.run, agent.least_tokens())?
            {
                break overrun;
            }
            if is_paused || recorder.run.needs_user() {
                tokio::select! {
                    () = agent.wait(Pace::Waiting) => {}
                    () = control.store_changed() => {}
                }
            } else {
                agent.wait(Pace::Working).await;
            }
        };
        self.stop_at_limit(overrun).await.map(Some)
    }

    /// Stops a turn that has overrun a limit. The check still runs, unless the agent may be at work.
    async fn stop_at_limit(&mut self, overrun: Problem) -> Cancellable<TurnEnd> {
        self.recorder().close(&[])?;
        if !self.run.progress.has_sent() {
            return Err(overrun.into());
        }
        if let Some(advice) = self.stop_agent().await.advice() {
            let message = format!("{} {advice}", overrun.message);
            return Err(Problem { message, ..overrun }.into());
        }
        let message = format!("{} The agent's turn was stopped.", overrun.message);
        let end = TurnEnd::from(Failure::OverBudget(Problem { message, ..overrun }));
        self.turn.end = Some(end.clone());
        Ok(end)
    }

    pub(super) async fn stop_agent(&mut self) -> AgentStop {
        let Self { run, agent, turn, files, .. } = self;
        match agent.surviving(run).await {
            Ok(Some(agent)) => {
                let request = run.turn_request();
                agent.stop(request, &mut TurnRecorder { run, files, turn }).await
            }
            Ok(None) => AgentStop::WasIdle,
            Err(_) => AgentStop::OutOfReach,
        }
    }

    /// Records the tools and the reported tokens of a turn that is over, and takes its checkpoint.
    pub(super) async fn finish_turn(&mut self) -> Result<()> {
        let Self { run, agent, turn, files, quota, spending, .. } = self;
        if !run.progress.has_sent() {
            return Ok(());
        }
        quota.note_turn_end();
        let Some(agent) = agent.surviving(run).await? else {
            feed::close(run.store(), &run.id, run.progress.iteration)?;
            // Opening them ends the turn of an agent that died with an earlier process.
            return files.checkpoints(run).await.map(drop);
        };
        if let Some(tokens) = agent.tokens() {
            spending.record_reported(run, tokens)?;
        }
        let request = run.turn_request();
        agent.finish_turn(&request, &mut TurnRecorder { run, files, turn }).await?;
        feed::close(run.store(), &run.id, run.progress.iteration)?;
        files.end_turn(run).await
    }

    fn recorder(&mut self) -> TurnRecorder<'_> {
        TurnRecorder { run: &mut self.run, files: &mut self.files, turn: &mut self.turn }
    }
}
