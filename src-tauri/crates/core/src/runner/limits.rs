//! Holds a run to its limits while a turn is under way, and records what its turns spend.

use std::time::Duration;

use jiff::Timestamp;
use perigee_antigravity::wire::Tokens;
use perigee_ralph::run::{Pricing, Spending, Spent, turns, unknown_price_warning};
use perigee_ralph::turn::{Failure, TurnEnd};

use super::cancel::AgentStop;
use super::{Flow, Runner};
use crate::{Problem, Result, cost};

const BETWEEN_COUNTS: Duration = Duration::from_secs(1);
/// A long conversation is slow to read, so the pause after a count is this many times as long.
const PAUSE_PER_COUNTING_TIME: u32 = 20;

const NOT_MEASURED: &str = "The tokens of a turn could not be measured, so the run's limit on \
    tokens or cost did not cover that turn.";

impl Runner {
    /// Moves the run's waits and time limit if the clock has been set back. Returns the time.
    pub(super) fn wall_time(&mut self) -> Timestamp {
        let (now, awake) = (Timestamp::now(), self.clock.now());
        let elapsed = awake - std::mem::replace(&mut self.time_noted_at, awake);
        if self.progress.note_time(now, elapsed) {
            tracing::info!("Run {}: the clock was set back", self.id);
            // If this fails, the next step saves it.
            let _ = self.save();
        }
        now
    }

    /// The limit that the present turn has overrun, if any. `reported` is what the agent has said
    /// of the turn's tokens so far.
    pub(super) async fn overrun(&mut self, reported: Option<Tokens>) -> Result<Option<Problem>> {
        let mut spending = Spending::default();
        let began = self.clock.now();
        if self.spec.budget.counts_tokens() && self.progress.has_sent() && began >= self.count_at {
            spending = self.spending_so_far(reported).await?;
            let ended = self.clock.now();
            self.count_at = ended + BETWEEN_COUNTS.max((ended - began) * PAUSE_PER_COUNTING_TIME);
        }
        let now = self.wall_time();
        Ok(self.progress.account.overrun(&self.spec.budget, spending, now))
    }

    async fn spending_so_far(&self, reported: Option<Tokens>) -> Result<Spending> {
        let (perigee, run, pricing) = (self.perigee.clone(), self.id.clone(), self.pricing());
        let conversation = self.progress.thread.conversation.clone();
        let reported = reported.map(|tokens| self.spent_as_reported(tokens));
        let counting = tokio::task::spawn_blocking(move || {
            cost::so_far(&perigee, &run, conversation.as_deref(), reported, pricing.as_ref())
        });
        counting.await.unwrap_or(Ok(Spending::default()))
    }

    /// Stops the agent in the panel. The check still runs, unless the agent may be at work.
    pub(super) async fn stop_turn_in_panel(&mut self, overrun: Problem) -> Flow<TurnEnd> {
        if !self.progress.has_sent() {
            return Err(overrun.into());
        }
        let still_working = match self.halt_agent().await {
            AgentStop::WasIdle | AgentStop::Stopped => return Ok(stopped_turn(overrun)),
            AgentStop::LeftRunning => "Background work is still running: stop it in Antigravity.",
            AgentStop::OutOfReach => {
                "If the agent is still working, stop it in Antigravity: Perigee cannot reach it."
            }
        };
        Err(Problem { message: format!("{} {still_working}", overrun.message), ..overrun }.into())
    }

    /// `None` if the run is not billed by the token.
    pub(super) fn pricing(&self) -> Option<Pricing> {
        let model = self.progress.model(&self.spec).map(str::to_owned);
        Some(Pricing { prices: self.prices.clone()?, model })
    }

    /// A turn's cost, from the total that its agent reports.
    pub(super) fn spent_as_reported(&self, tokens: Tokens) -> Spent {
        Spent {
            tokens: Some(tokens).into(),
            models: self.progress.model(&self.spec).map(str::to_owned).into_iter().collect(),
            estimate: self.pricing().map(|pricing| pricing.of_total(tokens, Timestamp::now())),
        }
    }

    /// Records the tokens of the latest turn, and warns where a limit could not count them fully.
    pub(super) async fn record_tokens(&mut self) -> Result<()> {
        let (perigee, run, pricing) = (self.perigee.clone(), self.id.clone(), self.pricing());
        let conversation = self.progress.thread.conversation.clone();
        let measuring = tokio::task::spawn_blocking(move || {
            cost::measure(&perigee, &run, conversation.as_deref(), pricing.as_ref())
        });
        measuring.await.unwrap_or(Ok(()))?;

        let Some(latest) = turns::all(self.perigee.store(), &self.id)?.pop() else { return Ok(()) };
        let is_unmeasured = latest.cost.tokens.total.is_none();
        if is_unmeasured && self.spec.budget.counts_tokens() && self.progress.account.turn_finished
        {
            self.warn(NOT_MEASURED.to_owned());
        }
        if let Some(max_cost) = self.spec.budget.max_cost
            && let Some(estimate) = latest.cost.estimate
            && estimate.unpriced_tokens > 0
        {
            if estimate.unpriced_models.is_empty() {
                self.warn(unknown_price_warning(None, max_cost));
            }
            for model in &estimate.unpriced_models {
                self.warn(unknown_price_warning(Some(model), max_cost));
            }
        }
        Ok(())
    }
}

/// The end of a turn whose agent was stopped because of `overrun`.
pub(super) fn stopped_turn(overrun: Problem) -> TurnEnd {
    let message = format!("{} The agent's turn was stopped.", overrun.message);
    TurnEnd::new(None, Some(Failure::OverBudget(Problem { message, ..overrun })), Vec::new())
}
