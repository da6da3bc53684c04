//! Tokens in US dollars, for a run that is billed by the token.

use std::ops::AddAssign;

use jiff::Timestamp;
use perigee_antigravity::conversation::ModelCall;
use perigee_antigravity::wire::Tokens;
use perigee_antigravity::wire::prices::{Price, Prices, is_alias};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What some model calls cost, by the table of prices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(rename = "CostEstimate")]
pub struct Estimate {
    /// `None` if no call had a known price.
    pub dollars: Option<f64>,
    /// The tokens that `dollars` leaves out, because their price is not known.
    pub unpriced_tokens: u64,
    /// The models of those tokens, where they are known.
    pub unpriced_models: Vec<String>,
}

/// Prices the calls of one run.
#[derive(Clone, Debug)]
pub struct Pricing {
    pub prices: Prices,
    /// The model that the run is using. A call that does not name its own is priced as this.
    pub model: Option<String>,
}

impl Pricing {
    /// The price of one call in a conversation. `now` stands in for a time that it lacks.
    pub fn of_call(&self, call: &ModelCall, now: Timestamp) -> Estimate {
        let Some(tokens) = call.tokens else { return Estimate::default() };
        let at = call.at.unwrap_or(now);
        let is_telling = |model: &&str| !is_alias(model) || self.prices.of(model, at).is_some();
        let own_model = call.model.as_deref();
        let model = own_model.filter(is_telling).or(self.model.as_deref()).or(own_model);
        self.estimate(model, tokens, at, Price::of_call)
    }

    /// The price of the total that an agent reports for a turn.
    pub fn of_total(&self, tokens: Tokens, now: Timestamp) -> Estimate {
        self.estimate(self.model.as_deref(), tokens, now, Price::of_total)
    }

    fn estimate(
        &self,
        model: Option<&str>,
        tokens: Tokens,
        at: Timestamp,
        dollars_for: fn(&Price, Tokens) -> f64,
    ) -> Estimate {
        match model.and_then(|model| self.prices.of(model, at)) {
            Some(price) => {
                Estimate { dollars: Some(dollars_for(&price, tokens)), ..Estimate::default() }
            }
            None => Estimate {
                dollars: None,
                unpriced_tokens: tokens.input + tokens.cached + tokens.output,
                unpriced_models: model.map(str::to_owned).into_iter().collect(),
            },
        }
    }
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, other: Self) {
        if let Some(dollars) = other.dollars {
            *self.dollars.get_or_insert(0.0) += dollars;
        }
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
        add_new(&mut self.unpriced_models, other.unpriced_models);
    }
}

/// Such as `$12.50`. An amount below ten cents has up to four decimals.
pub fn in_dollars(amount: f64) -> String {
    if amount >= 0.1 {
        return format!("${amount:.2}");
    }
    let exact = format!("${amount:.4}");
    let (cents, fraction) = exact.split_at(exact.len() - 2);
    format!("{cents}{}", fraction.trim_end_matches('0'))
}

pub(super) fn add_new(all: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for one in more {
        if !all.contains(&one) {
            all.push(one);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(own_model: Option<&str>, runs_model: Option<&str>) -> Estimate {
        let prices = Prices::with_users("").unwrap();
        let pricing = Pricing { prices, model: runs_model.map(str::to_owned) };
        let tokens = Some(Tokens { output: 1_000_000, ..Tokens::default() });
        let call = ModelCall { model: own_model.map(str::to_owned), tokens, ..Default::default() };
        pricing.of_call(&call, Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn a_call_is_priced_as_its_own_model_or_else_as_the_runs() {
        let pro = Some("gemini-3.1-pro-low");
        assert_eq!(estimate(Some("gemini-4-neon"), pro).dollars, Some(15.0));
        assert_eq!(estimate(Some("gemini-pro-default"), pro).dollars, Some(12.0));
        assert_eq!(estimate(None, pro).dollars, Some(12.0));
    }

    #[test]
    fn a_model_with_no_price_is_not_free() {
        let unknown = estimate(Some("gemini-9"), Some("gemini-3.1-pro"));
        assert_eq!((unknown.dollars, unknown.unpriced_tokens), (None, 1_000_000));
        assert_eq!(unknown.unpriced_models, ["gemini-9"]);
        assert_eq!(estimate(None, None).unpriced_tokens, 1_000_000);
    }

    #[test]
    fn small_amounts_keep_their_digits() {
        let shown = [12.5, 0.1, 0.05, 0.0123, 0.004, 0.0].map(in_dollars);
        assert_eq!(shown, ["$12.50", "$0.10", "$0.05", "$0.0123", "$0.004", "$0.00"]);
    }
}
