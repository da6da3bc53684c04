//! Reads a `prices.toml`.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Deserialize;
use toml_edit::Datetime;

use super::names::priced_name;
use super::price::{LongPrompt, Price, Rates};

/// No model costs this much for a million tokens, so a higher rate is a slip.
const HIGHEST_RATE: f64 = 100_000.0;

/// For each model, its prices by the day on which they begin.
#[derive(Clone, Debug, Default)]
pub(super) struct Table(BTreeMap<String, BTreeMap<Date, Price>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    price: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(alias = "model")]
    models: Models,
    from: Option<Day>,
    input: Rate,
    cached: Option<Rate>,
    output: Rate,
    long_prompt: Option<LongPromptEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPromptEntry {
    over: u64,
    input: Rate,
    cached: Option<Rate>,
    output: Rate,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a model's name in quotes, or a list of names")]
enum Models {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Rate(f64);

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Datetime")]
struct Day(Date);

impl Table {
    /// The error is a clause that names the line or the model.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let file: File = toml_edit::de::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.get(..start).unwrap_or(text).matches('\n').count() + 1;
            format!("line {line}: {}", error.message().trim())
        })?;
        let mut table = Self::default();
        for entry in &file.price {
            table.add(entry)?;
        }
        Ok(table)
    }

    /// The latest price that has begun by `day`.
    pub(super) fn price(&self, name: &str, day: Date) -> Option<Price> {
        let (_, price) = self.0.get(name)?.range(..=day).next_back()?;
        Some(*price)
    }

    fn add(&mut self, entry: &Entry) -> Result<(), String> {
        let models = match &entry.models {
            Models::One(model) => std::slice::from_ref(model),
            Models::Several(models) => models.as_slice(),
        };
        let names: Vec<String> = models.iter().map(|model| priced_name(model)).collect();
        if names.is_empty() || names.iter().any(String::is_empty) {
            return Err("a price names no model".into());
        }
        let long_prompt = entry.long_prompt.as_ref().map(|long| LongPrompt {
            over: long.over,
            rates: rates(long.input, long.cached, long.output),
        });
        let price = Price { standard: rates(entry.input, entry.cached, entry.output), long_prompt };
        let first_day = entry.from.map_or(Date::MIN, |day| day.0);
        for name in names {
            let earlier = self.0.entry(name.clone()).or_default().insert(first_day, price);
            if earlier.is_some_and(|earlier| earlier != price) {
                return Err(format!("{name} has two prices that begin on the same day"));
            }
        }
        Ok(())
    }
}

/// Cached tokens with no rate of their own cost as much as other input.
fn rates(input: Rate, cached: Option<Rate>, output: Rate) -> Rates {
    Rates { input: input.0, cached: cached.unwrap_or(input).0, output: output.0 }
}

impl TryFrom<f64> for Rate {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        if (0.0..=HIGHEST_RATE).contains(&dollars) {
            return Ok(Self(dollars));
        }
        Err(format!("{dollars} is not a valid price: give from 0 to {HIGHEST_RATE} dollars"))
    }
}

impl TryFrom<Datetime> for Day {
    type Error = String;

    fn try_from(typed: Datetime) -> Result<Self, String> {
        match typed.to_string().parse() {
            Ok(day) if typed.time.is_none() => Ok(Self(day)),
            _ => Err(format!("{typed} is not a date: write it like 2027-01-01")),
        }
    }
}
