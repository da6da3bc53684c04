//! One model's price, and the dollars that it makes of tokens.

use crate::wire::Tokens;

const TOKENS_IN_A_RATE: f64 = 1_000_000.0;

/// What one model costs on one day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub(super) standard: Rates,
    pub(super) long_prompt: Option<LongPrompt>,
}

/// The rates for a whole call whose prompt has more than `over` tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LongPrompt {
    pub(super) over: u64,
    pub(super) rates: Rates,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rates {
    pub(super) input: f64,
    pub(super) cached: f64,
    pub(super) output: f64,
}

impl Price {
    /// The dollars for one model call.
    pub fn of_call(&self, tokens: Tokens) -> f64 {
        let prompt = tokens.input.saturating_add(tokens.cached);
        match self.long_prompt {
            Some(long_prompt) if prompt > long_prompt.over => long_prompt.rates.dollars(tokens),
            _ => self.standard.dollars(tokens),
        }
    }

    /// The dollars for a sum of calls. A sum does not show that any one prompt was long.
    pub fn of_total(&self, tokens: Tokens) -> f64 {
        self.standard.dollars(tokens)
    }
}

impl Rates {
    fn dollars(&self, tokens: Tokens) -> f64 {
        let input = tokens.input as f64 * self.input;
        let cached = tokens.cached as f64 * self.cached;
        let output = tokens.output as f64 * self.output;
        (input + cached + output) / TOKENS_IN_A_RATE
    }
}
