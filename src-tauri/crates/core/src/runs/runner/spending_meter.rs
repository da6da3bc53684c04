//! Holds a run to its limits while a turn is under way, and records what its turns spend.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use perigee_antigravity::wire::Tokens;
use perigee_antigravity::wire::prices::Prices;
use perigee_base::{Problem, Result, blocking};
use perigee_ralph::run::{Pricing, Spending, Spent, turns, unknown_price_warning};

use super::active_run::ActiveRun;
use crate::runs::cost;

const BETWEEN_COUNTS: Duration = Duration::from_secs(1);
/// A long conversation is slow to read, so the pause after a count is this many times as long.
const PAUSE_PER_COUNTING_TIME: u32 = 20;

const NOT_MEASURED: &str = "The tokens of a turn could not be measured, so the run's limit on \
    tokens or cost did not cover that turn.";

pub struct SpendingMeter {
    /// `None` if the run has no limit on cost.
    prices: Option<Prices>,
    wall_time_read_at: Instant,
    next_count_at: Instant,
}

impl SpendingMeter {
    pub fn new(prices: Option<Prices>) -> Self {
        Self { prices, wall_time_read_at: Instant::now(), next_count_at: Instant::now() }
    }

    /// Returns the time, and moves the run's waits and time limit if the clock has been set back.
    pub fn wall_time(&mut self, run: &mut ActiveRun) -> Timestamp {
        let elapsed = self.wall_time_read_at.elapsed();
        let now = Timestamp::now();
        self.wall_time_read_at = Instant::now();
        if run.progress.note_time(now, elapsed) {
            tracing::info!("Run {}: the clock was set back", run.id);
            // If this fails, the next step saves it.
            let _ = run.save();
        }
        now
    }

    /// The limit that the present turn has overrun, if any. `reported` is what the agent has shown
    /// of the turn's tokens so far.
    pub fn overrun(
        &mut self,
        run: &mut ActiveRun,
        reported: Option<Tokens>,
    ) -> Result<Option<Problem>> {
        let mut spending = Spending::default();
        let began = Instant::now();
        if run.spec.budget.counts_tokens() && run.progress.has_sent() && began >= self.next_count_at
        {
            spending = self.spending_so_far(run, reported)?;
            let pause = BETWEEN_COUNTS.max(began.elapsed() * PAUSE_PER_COUNTING_TIME);
            self.next_count_at = Instant::now() + pause;
        }
        let now = self.wall_time(run);
        Ok(run.progress.budget_state.overrun(&run.spec.budget, spending, now))
    }

    /// Records what the agent says that the turn cost. It counts if no conversation is on disk.
    pub fn record_reported(&self, run: &ActiveRun, tokens: Tokens) -> Result<()> {
        let spent = Some(self.spent_as_reported(run, tokens));
        turns::set_spent(run.store(), &run.id, None, &[(run.progress.sent(), spent)])
    }

    /// Records the latest turn's tokens from its conversation, and warns where a limit could not
    /// count them fully.
    pub fn record_measured(&self, run: &mut ActiveRun) -> Result<()> {
        // A hook must not wait for a whole conversation to be read, so that is measured later.
        if run.spec.agent.is_conversation() {
            return Ok(());
        }
        let conversation = run.progress.conversation.id.as_deref();
        let pricing = self.pricing(run);
        // On a pool, each thread would keep the memory for a whole conversation.
        blocking::in_place(|| {
            cost::measure(&run.perigee, &run.id, conversation, pricing.as_ref())
        })?;

        let Some(latest) = turns::all(run.store(), &run.id)?.pop() else { return Ok(()) };
        let is_unmeasured = latest.cost.tokens.total.is_none();
        if is_unmeasured
            && run.spec.budget.counts_tokens()
            && run.progress.budget_state.turn_finished
        {
            run.warn(NOT_MEASURED.to_owned());
        }
        if let Some(max_cost) = run.spec.budget.max_cost
            && let Some(estimate) = latest.cost.estimate
            && estimate.unpriced_tokens > 0
        {
            if estimate.unpriced_models.is_empty() {
                run.warn(unknown_price_warning(None, max_cost));
            }
            for model in &estimate.unpriced_models {
                run.warn(unknown_price_warning(Some(model), max_cost));
            }
        }
        Ok(())
    }

    fn spending_so_far(&self, run: &ActiveRun, reported: Option<Tokens>) -> Result<Spending> {
        let conversation = run.progress.conversation.id.as_deref();
        let pricing = self.pricing(run);
        let reported = reported.map(|tokens| self.spent_as_reported(run, tokens));
        blocking::in_place(|| {
            cost::so_far(&run.perigee, &run.id, conversation, reported, pricing.as_ref())
        })
    }

    /// `None` if the run is not billed by the token.
    fn pricing(&self, run: &ActiveRun) -> Option<Pricing> {
        let model = run.progress.model(&run.spec).map(str::to_owned);
        Some(Pricing { prices: self.prices.clone()?, model })
    }

    fn spent_as_reported(&self, run: &ActiveRun, tokens: Tokens) -> Spent {
        Spent {
            tokens: Some(tokens).into(),
            models: Vec::from_iter(run.progress.model(&run.spec).map(str::to_owned)),
            estimate: self.pricing(run).map(|pricing| pricing.of_total(tokens, Timestamp::now())),
        }
    }
}
