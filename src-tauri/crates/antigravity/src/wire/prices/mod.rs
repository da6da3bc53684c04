//! What models cost by the token: the built-in table of prices, and the user's own.

mod names;
mod table;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use perigee_base::{Code, Folders, Problem, Result, files};

pub use self::names::is_alias;
use self::table::Table;
use crate::wire::Tokens;

const BUILT_IN: &str = include_str!("prices.toml");
const TOKENS_IN_A_RATE: f64 = 1_000_000.0;

#[derive(Clone, Debug)]
pub struct Prices {
    users: Table,
    built_in: Table,
}

/// What one model costs on one day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    standard: Rates,
    long_prompt: Option<LongPrompt>,
}

/// The rates for a whole call whose prompt has more than `over` tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LongPrompt {
    over: u64,
    rates: Rates,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rates {
    input: f64,
    cached: f64,
    output: f64,
}

impl Prices {
    /// The built-in prices, with those of the user's file if there is one.
    pub fn load(folders: &Folders) -> Result<Self> {
        let path = folders.prices();
        let unusable = |cause: String| {
            Problem::new(
                Code::Settings,
                format!("The prices in {} cannot be used: {cause}.", path.display()),
                "Correct the file, or delete it to return to the built-in prices.",
            )
        };
        let text = files::read_text(&path).map_err(|error| unusable(error.to_string()))?;
        Self::with_users(&text.unwrap_or_default()).map_err(unusable)
    }

    /// The built-in prices, with those in `text`. The error says what is wrong with it.
    pub fn with_users(text: &str) -> std::result::Result<Self, String> {
        let built_in = Table::parse(BUILT_IN).expect("the built-in prices are valid");
        Ok(Self { users: Table::parse(text)?, built_in })
    }

    /// The price of a model, by its id or its label. A price changes at midnight UTC.
    pub fn of(&self, model: &str, at: Timestamp) -> Option<Price> {
        let name = names::priced_name(model);
        let day = at.to_zoned_datetime(TimeZone::UTC).date();
        self.users.price(&name, day).or_else(|| self.built_in.price(&name, day))
    }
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
