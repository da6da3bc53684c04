//! A sum of tokens that knows whether it lacks any.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Tokens;

/// The figures are `None` when calls were made and none of them was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "TokenTally")]
pub struct Tally {
    /// Without the cached ones.
    pub input: Option<u64>,
    pub cached: Option<u64>,
    /// With the thinking.
    pub output: Option<u64>,
    pub thinking: Option<u64>,
    pub total: Option<u64>,
    /// If not, more was spent than the figures say.
    pub complete: bool,
}

impl Tally {
    fn new(tokens: Tokens, complete: bool) -> Self {
        let total = tokens.input + tokens.cached + tokens.output;
        let known = |count| (complete || total > 0).then_some(count);
        Self {
            input: known(tokens.input),
            cached: known(tokens.cached),
            output: known(tokens.output),
            thinking: known(tokens.thinking),
            total: known(total),
            complete,
        }
    }

    fn known(self) -> Tokens {
        let [input, cached, output, thinking] =
            [self.input, self.cached, self.output, self.thinking].map(Option::unwrap_or_default);
        Tokens { input, cached, output, thinking }
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self::new(Tokens::default(), true)
    }
}

/// One call, measured or not.
impl From<Option<Tokens>> for Tally {
    fn from(tokens: Option<Tokens>) -> Self {
        Self::new(tokens.unwrap_or_default(), tokens.is_some())
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = Self::new(self.known().plus(other.known()), self.complete && other.complete);
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        for one in all {
            sum += one;
        }
        sum
    }
}
