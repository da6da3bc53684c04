//! Whether the next prompt may go now: the reserve, refusals, the fallback model, and the limits.

use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Pool, QuotaReading, QuotaWindow, pools_of_model, refusal};
use perigee_base::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::budget_state::{BudgetState, QuotaWait, Shortage};
use super::spending::unmeasured_turn;
use super::{Level, Note, RunSpec, Spending};
use crate::turn::{Failure, TurnEnd};

/// Clocks differ, and a reset is told to the second.
const MARGIN: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);

/// What the runner finds before a prompt.
#[derive(Clone, Debug, Default)]
pub struct BudgetInputs {
    /// Of the account that the agent is signed in to.
    pub reading: Option<QuotaReading>,
    /// The model of the run's latest call, where that is known.
    pub seen_model: Option<String>,
    /// Why the latest attempt to read the quota failed.
    pub quota_problem: Option<Problem>,
    /// Of the whole run.
    pub spending: Spending,
    /// Nothing is known of the tokens of the run's latest turn.
    pub latest_turn_is_unmeasured: bool,
    pub notes: Vec<Note>,
    /// The first back-off.
    pub retry: Duration,
}

/// Why a prompt cannot go yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub until: Timestamp,
    pub why: String,
}

impl BudgetState {
    pub(super) fn anew() -> Self {
        Self { counts_anew: true, ..Self::default() }
    }

    /// Forgets what was known of the quota of the model that the run has had.
    pub(super) fn forget_model(&mut self) {
        self.on_fallback = false;
        self.refused = Default::default();
        self.refusals = 0;
        self.held_since = None;
        self.pool = None;
    }

    /// Foresees why the quota will hold the next prompt back, by a reading that was taken earlier.
    pub fn expected_wait(
        &self,
        spec: &RunSpec,
        reading: &QuotaReading,
        now: Timestamp,
    ) -> Option<(QuotaWait, String, Option<Timestamp>)> {
        let mut trial = self.clone();
        let inputs = BudgetInputs::default();
        let (why, until) = match trial.choose_model(spec, &inputs, Some(&reading.as_of(now)), now) {
            Ok(hold) => hold.map(|hold| (hold.why, Some(hold.until)))?,
            Err(problem) => (problem.message, None),
        };
        Some((trial.quota_wait?, why, until))
    }

    /// Every time that it keeps by this machine's clock.
    pub(super) fn times_mut(&mut self) -> Vec<&mut Timestamp> {
        let own = [
            &mut self.since,
            &mut self.held_since,
            &mut self.turn_ended_at,
            &mut self.unread_since,
        ];
        let refusals = self.refused.iter_mut().flatten().map(|refusal| &mut refusal.until);
        own.into_iter().chain(refusals).flatten().collect()
    }

    pub(super) fn note_turn(&mut self, turn: &TurnEnd, now: Timestamp) {
        self.turn_ended_at = Some(now);
        self.turn_finished = matches!(turn.failure, None | Some(Failure::Denied(_)));
        // A conversation that was lost during a wait does not show that the quota is back.
        if turn.failure == Some(Failure::Lost) {
            return;
        }
        let Some(Failure::Quota(text)) = &turn.failure else {
            self.refusals = 0;
            self.held_since = None;
            return;
        };
        self.refusals += 1;
        self.refused[usize::from(self.on_fallback)] = Some(Shortage {
            until: refusal::resets_in(text).and_then(|delay| now.checked_add(delay).ok()),
            why: format!("The model's quota is spent. Antigravity says: {}", text.trim()),
            is_reserve: false,
        });
    }

    /// `Ok(None)` lets the prompt go, to the model that `on_fallback` then names.
    pub(super) fn admit(
        &mut self,
        spec: &RunSpec,
        inputs: &BudgetInputs,
        retries: u32,
        now: Timestamp,
    ) -> Result<Option<Hold>> {
        self.quota_wait = None;
        if std::mem::take(&mut self.counts_anew) {
            self.tokens_before = inputs.spending.tokens;
            self.dollars_before = inputs.spending.dollars;
            self.unpriced_tokens_before = inputs.spending.unpriced_tokens;
        }
        self.ensure_within_limits(&spec.budget, inputs.spending, now)?;
        if spec.budget.counts_tokens() && self.turn_finished && inputs.latest_turn_is_unmeasured {
            return Err(unmeasured_turn(&spec.budget));
        }
        let hold = self.hold(spec, inputs, retries, now)?;
        match &hold {
            Some(hold) => self.ensure_within_limits(&spec.budget, inputs.spending, hold.until)?,
            None => {
                self.levels = Level::all(inputs.reading.as_ref(), now);
                self.turn_finished = false;
            }
        }
        Ok(hold)
    }

    /// What the prompt must wait for: a back-off, a reset, or a fresh reading of the quota.
    fn hold(
        &mut self,
        spec: &RunSpec,
        inputs: &BudgetInputs,
        retries: u32,
        now: Timestamp,
    ) -> Result<Option<Hold>> {
        if std::mem::take(&mut self.backs_off) {
            let why = format!("The agent's turn failed. This is retry {retries}.");
            return Ok(Some(Hold { until: now + back_off(inputs.retry, retries), why }));
        }
        let was_on_fallback = self.on_fallback;
        let still_true = inputs.reading.as_ref().map(|reading| reading.as_of(now));
        let hold = self.choose_model(spec, inputs, still_true.as_ref(), now)?;
        let pools = self.pools(spec, inputs, inputs.reading.as_ref(), self.on_fallback);
        let is_read = self.is_freshly_read(&pools, now) && !self.lacks_own_pool(spec, inputs);
        if hold.is_none() && spec.keeps_reserve() && !is_read {
            self.on_fallback = was_on_fallback;
            self.quota_wait = Some(QuotaWait::Reserve);
            return self.wait_for_reading(&spec.budget, inputs, now).map(Some);
        }
        self.unread_since = None;
        self.failed_readings = 0;
        Ok(hold)
    }

    /// Whether the reading has only other pools than the one that the run's model draws on.
    fn lacks_own_pool(&self, spec: &RunSpec, inputs: &BudgetInputs) -> bool {
        let model = if self.on_fallback { &spec.fallback_model } else { &spec.model };
        let (Some(model), Some(reading)) = (model, &inputs.reading) else { return false };
        !pools_of_model(model).is_empty() && reading.pool_of(model).is_none()
    }

    /// Stays with its model if it can, or else takes the other, or else waits for either.
    fn choose_model(
        &mut self,
        spec: &RunSpec,
        inputs: &BudgetInputs,
        reading: Option<&QuotaReading>,
        now: Timestamp,
    ) -> Result<Option<Hold>> {
        let other = spec.fallback_model.as_ref().map(|_| !self.on_fallback);
        let mut shortages = Vec::new();
        for fallback in [self.on_fallback].into_iter().chain(other) {
            let Some(shortage) = self.shortage(spec, inputs, reading, fallback, now) else {
                self.on_fallback = fallback;
                return Ok(None);
            };
            shortages.push(shortage);
        }
        let is_reserve = shortages.iter().any(|shortage| shortage.is_reserve);
        self.quota_wait = Some(if is_reserve { QuotaWait::Reserve } else { QuotaWait::Spent });
        shortages.sort_by_key(|shortage| shortage.until.unwrap_or(Timestamp::MAX));
        let Shortage { until, why, .. } = shortages.remove(0);
        let too_far = |when: String| {
            let fix = "Go on with `perigee loop resume` after the reset.";
            Err(Problem::new(Code::QuotaExhausted, format!("{why} {when}"), fix))
        };
        let Some(reset) = until else { return too_far("Its reset time is not known.".into()) };
        // An error that says "0s" again and again must not be tried without end.
        let pause = back_off(inputs.retry, self.refusals.saturating_sub(1));
        let until = reset.checked_add(MARGIN).unwrap_or(reset).max(now + pause);
        let waited = reset.max(now).duration_since(*self.held_since.get_or_insert(now));
        if waited.unsigned_abs() > Duration::from_secs(spec.budget.max_wait_seconds) {
            let day =
                reset.to_zoned_datetime(TimeZone::system()).strftime("%-d %B at %H:%M").to_string();
            return too_far(format!("It resets on {day}, which is later than the run waits."));
        }
        for refused in &mut self.refused {
            refused.take_if(|it| it.until.is_none_or(|at| at <= until));
        }
        Ok(Some(Hold { until, why }))
    }

    fn shortage(
        &self,
        spec: &RunSpec,
        inputs: &BudgetInputs,
        reading: Option<&QuotaReading>,
        fallback: bool,
        now: Timestamp,
    ) -> Option<Shortage> {
        let reserve = spec.budget.reserve;
        let pools = self.pools(spec, inputs, reading, fallback);
        let low: Vec<_> = pools.iter().filter_map(|pool| at_reserve(pool, reserve)).collect();
        let is_recent = self.refusals > u32::from(fallback != self.on_fallback);
        let refused = self.refused[usize::from(fallback)].clone();
        let refused = refused.filter(|it| is_recent || it.until.is_none_or(|until| until > now));
        // With the model unknown and nothing to keep back, trying is the way to find out.
        let holds = reserve > 0.0 || low.len() == pools.len() || refused.is_some();
        let low = low.into_iter().max_by_key(|it| it.until.unwrap_or(Timestamp::MAX));
        let low = if holds { low } else { None };
        match (refused, low) {
            (Some(refused @ Shortage { until: None, .. }), Some(low)) => {
                Some(Shortage { until: low.until, ..refused })
            }
            (refused, low) => refused.or(low),
        }
    }

    /// The pool that a model draws on; all of them, if that is not known.
    fn pools<'a>(
        &self,
        spec: &RunSpec,
        inputs: &BudgetInputs,
        reading: Option<&'a QuotaReading>,
        fallback: bool,
    ) -> Vec<&'a Pool> {
        let Some(reading) = reading else { return Vec::new() };
        let named = if fallback { &spec.fallback_model } else { &spec.model };
        let seen = || {
            let by_model = inputs.seen_model.as_ref().and_then(|model| reading.pool_of(model));
            by_model.or_else(|| reading.pool(self.pool.as_ref()?))
        };
        let named = named.as_ref().and_then(|model| reading.pool_of(model));
        match named.or_else(|| if fallback == self.on_fallback { seen() } else { None }) {
            Some(pool) => vec![pool],
            None => reading.pools.iter().collect(),
        }
    }
}

/// Says why the model must not be prompted now, if its pool is spent or at the reserve.
pub fn lack_of_quota(reading: &QuotaReading, model: &str, reserve: f64) -> Option<String> {
    Some(at_reserve(reading.pool_of(model)?, reserve)?.why)
}

/// A pool is back when the last of its low windows has reset.
fn at_reserve(pool: &Pool, reserve: f64) -> Option<Shortage> {
    // The sources give single precision.
    let is_low = |window: &&QuotaWindow| {
        window.remaining.is_some_and(|left| left * 100.0 <= reserve * 1.000_001)
    };
    let low = pool.windows.iter().filter(is_low);
    let last = low.max_by_key(|window| window.resets_at.unwrap_or(Timestamp::MAX))?;
    let why = match last.remaining? * 100.0 {
        0.0 => format!("The quota of {} is spent.", pool.name()),
        left => format!("{} has {left:.0}% left, and the reserve is {reserve}%.", pool.name()),
    };
    let is_reserve = pool.windows.iter().all(|window| window.remaining != Some(0.0));
    Some(Shortage { until: last.resets_at, why, is_reserve })
}

pub(super) fn back_off(first: Duration, failures: u32) -> Duration {
    let doubled = |repeats: u32| first.saturating_mul(1 << repeats.min(16)).min(LONGEST_BACK_OFF);
    failures.checked_sub(1).map_or(Duration::ZERO, doubled)
}
