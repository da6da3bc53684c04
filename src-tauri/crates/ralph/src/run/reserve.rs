//! A reserve is kept only against a fresh reading of the quota. Without one, a run waits and
//! tries again, and then ends.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Pool, QuotaWindow};
use perigee_base::{Code, Problem, Result};

use super::budget::back_off;
use super::budget_state::BudgetState;
use super::{Budget, BudgetInputs, Hold};

/// A busy agent can spend a good part of a 5-hour window in more time than this.
const FRESH_FOR: SignedDuration = SignedDuration::from_mins(10);
/// With the default back-off, about twenty minutes.
const MAX_RETRIES: u32 = 8;

impl BudgetState {
    /// Whether each of these pools that has a figure was read lately, and after the last turn.
    /// A reading from the future was taken before the clock was set back, so its age is not known.
    pub(super) fn is_freshly_read(&self, pools: &[&Pool], now: Timestamp) -> bool {
        let is_fresh = |window: &QuotaWindow| {
            window.remaining.is_some()
                && !window.reset_unseen(now)
                && (SignedDuration::ZERO..=FRESH_FOR).contains(&now.duration_since(window.read_at))
                && self.turn_ended_at.is_none_or(|ended| window.read_at >= ended)
        };
        let mut with_figures = pools.iter().filter(|pool| pool.remaining.is_some()).peekable();
        with_figures.peek().is_some() && with_figures.all(|pool| pool.windows.iter().any(is_fresh))
    }

    /// The wait before the quota is read again. Fails once the run has waited for long enough.
    pub(super) fn wait_for_reading(
        &mut self,
        budget: &Budget,
        inputs: &BudgetInputs,
        now: Timestamp,
    ) -> Result<Hold> {
        let cause = match (&inputs.quota_problem, &inputs.reading) {
            (Some(problem), _) => &problem.message,
            (None, Some(_)) => "The latest reading is old, or has no figure for the run's model.",
            (None, None) => "No source gave a reading for the agent's account.",
        };
        let why = format!(
            "The reserve of {}% cannot be kept without a fresh reading of the quota. {cause}",
            budget.reserve
        );
        let waited = now.duration_since(*self.unread_since.get_or_insert(now));
        let waited = waited.try_into().unwrap_or_default();
        let time_left =
            std::time::Duration::from_secs(budget.max_wait_seconds).saturating_sub(waited);
        if time_left.is_zero() || self.failed_readings >= MAX_RETRIES {
            let first_step = match &inputs.quota_problem {
                Some(problem) => &problem.fix,
                None => "See what `perigee quota --refresh` says.",
            };
            let fix = format!("{first_step} Then go on with `perigee loop resume`.");
            return Err(Problem::new(Code::QuotaExhausted, why, fix));
        }
        self.failed_readings += 1;
        let pause = back_off(inputs.retry, self.failed_readings).min(time_left);
        Ok(Hold { until: now + pause, why })
    }
}
