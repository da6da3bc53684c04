//! A run's limits on time, tokens and dollars: reached before a prompt, or overrun within a turn.

use std::time::Duration;

use jiff::Timestamp;
use perigee_base::words::span;
use perigee_base::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::budget_state::BudgetState;
use super::{Budget, Cost, in_dollars};

/// How many tokens with no known price count as one dollar. That is 4 dollars a million, the
/// highest built-in rate for input, and most of an agent's tokens are cached input at far less.
const UNPRICED_TOKENS_PER_DOLLAR: f64 = 250_000.0;
/// The part of a limit by which a turn may overrun it, so that one that is nearly done can finish.
const OVERRUN: f64 = 0.1;
const SHORTEST_TIME_OVERRUN_SECONDS: u64 = 10;

const RESUME: &str = "Go on with `perigee loop resume`, which resets the run's limits.";

/// What a run is known to have spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub tokens: u64,
    pub dollars: f64,
    /// The tokens that `dollars` leaves out, because their price is not known.
    pub unpriced_tokens: u64,
}

impl From<&Cost> for Spending {
    fn from(cost: &Cost) -> Self {
        let estimate = cost.estimate.clone().unwrap_or_default();
        Self {
            tokens: cost.tokens.total.unwrap_or(0),
            dollars: estimate.dollars.unwrap_or(0.0),
            unpriced_tokens: estimate.unpriced_tokens,
        }
    }
}

impl Budget {
    /// Whether it has a limit for which tokens must be counted.
    pub fn counts_tokens(&self) -> bool {
        self.max_tokens.is_some() || self.max_cost.is_some()
    }

    /// Says which of its limits on tokens or dollars `spending` has reached, if one.
    pub fn reached_by(&self, spending: Spending) -> Option<String> {
        BudgetState::default().spent_limit(self, spending, 1.0)
    }
}

/// Tells the user that tokens are limited in place of dollars.
pub fn unknown_price_warning(model: Option<&str>, max_cost: f64) -> String {
    let cause = match model {
        Some(model) => format!("The price of {model} is not known"),
        None => "The agent did not name its model, so the price is not known".to_owned(),
    };
    let fix = match model {
        Some(_) => "Add the price to prices.toml, beside settings.toml.",
        None => "Name the model with --model.",
    };
    format!("{cause}. {} {fix}", tokens_in_place_of(max_cost))
}

fn tokens_in_place_of(max_cost: f64) -> String {
    format!(
        "Tokens are limited instead: the cost limit of {} allows {:.0} of them.",
        in_dollars(max_cost),
        max_cost * UNPRICED_TOKENS_PER_DOLLAR
    )
}

impl BudgetState {
    /// Fails if a limit is reached by the time `at`, so that no prompt may go then.
    pub(super) fn ensure_within_limits(
        &self,
        budget: &Budget,
        spending: Spending,
        at: Timestamp,
    ) -> Result<()> {
        if let Some(limit) = budget.max_seconds
            && self.seconds_used(at) >= limit
        {
            let limit = span(Duration::from_secs(limit));
            let message = format!("The run cannot go on within its time limit of {limit}.");
            return Err(over_budget(message));
        }
        match self.spent_limit(budget, spending, 1.0) {
            Some(message) => Err(over_budget(message)),
            None => Ok(()),
        }
    }

    /// Why the turn that is under way must be stopped, if it must.
    pub fn overrun(&self, budget: &Budget, spending: Spending, now: Timestamp) -> Option<Problem> {
        if let Some(limit) = budget.max_seconds {
            let allowance = ((limit as f64 * OVERRUN) as u64).max(SHORTEST_TIME_OVERRUN_SECONDS);
            if self.seconds_used(now) >= limit.saturating_add(allowance) {
                let limit = span(Duration::from_secs(limit));
                return Some(over_budget(format!("The run has passed its time limit of {limit}.")));
            }
        }
        self.spent_limit(budget, spending, 1.0 + OVERRUN).map(over_budget)
    }

    fn seconds_used(&self, at: Timestamp) -> u64 {
        let seconds = self.since.map_or(0, |since| at.duration_since(since).as_secs());
        seconds.try_into().unwrap_or(0)
    }

    /// Says which limit on tokens or dollars has been spent `times` over, if one has.
    fn spent_limit(&self, budget: &Budget, spending: Spending, times: f64) -> Option<String> {
        let Spending { mut tokens, mut dollars, unpriced_tokens: mut unpriced } = spending;
        if !self.counts_all_tokens {
            tokens = tokens.saturating_sub(self.tokens_before);
        }
        if let Some(limit) = budget.max_tokens
            && tokens as f64 >= (limit as f64 * times).round()
        {
            return Some(format!("The run has spent {tokens} tokens, and its limit is {limit}."));
        }

        let limit = budget.max_cost?;
        if !self.counts_all_dollars {
            dollars = (dollars - self.dollars_before).max(0.0);
            unpriced = unpriced.saturating_sub(self.unpriced_tokens_before);
        }
        if dollars + unpriced as f64 / UNPRICED_TOKENS_PER_DOLLAR < limit * times {
            return None;
        }
        let priced = format!("about {}", in_dollars(dollars));
        if unpriced == 0 {
            let limit = in_dollars(limit);
            return Some(format!("The run has spent {priced}, and its cost limit is {limit}."));
        }
        let priced = if dollars > 0.0 { format!("{priced}, and ") } else { String::new() };
        Some(format!(
            "The run has spent {priced}{unpriced} tokens with no known price. {}",
            tokens_in_place_of(limit)
        ))
    }
}

/// Why a run with a limit on tokens or dollars cannot go on after a turn that was not measured.
pub(super) fn unmeasured_turn(budget: &Budget) -> Problem {
    let limit = if budget.max_cost.is_some() { "cost" } else { "tokens" };
    Problem::new(
        Code::QuotaExhausted,
        format!(
            "The run has a limit on {limit}, but the tokens of its last turn cannot be measured: \
             the agent reported none, and its conversation has none on disk."
        ),
        "`perigee loop resume` allows one more turn. Or use an agent that reports its tokens.",
    )
}

fn over_budget(message: String) -> Problem {
    Problem::new(Code::QuotaExhausted, message, RESUME)
}
