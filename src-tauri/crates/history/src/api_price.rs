//! What tokens would have cost on the API.

use std::collections::HashMap;

use jiff::Timestamp;
use perigee_antigravity::wire::Tokens;
use perigee_antigravity::wire::prices::{Price, Prices};
use serde::Serialize;
use ts_rs::TS;

const SECONDS_IN_A_DAY: i64 = 24 * 3600;

/// An estimate from list prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, TS)]
pub struct ApiPrice {
    /// `None` if no call has a known price.
    pub dollars: Option<f64>,
    /// Those of models with no known price, which `dollars` leaves out.
    pub unpriced_tokens: u64,
}

/// Adds calls up, and looks each model's price up once for each day.
#[derive(Default)]
pub struct ApiPriceSum {
    pub total: ApiPrice,
    looked_up: HashMap<(String, i64), Option<Price>>,
}

impl ApiPriceSum {
    pub fn add(&mut self, prices: &Prices, model: Option<&str>, at: Timestamp, tokens: Tokens) {
        let day = at.as_second().div_euclid(SECONDS_IN_A_DAY);
        let price = model.and_then(|model| {
            *self.looked_up.entry((model.to_owned(), day)).or_insert_with(|| prices.of(model, at))
        });
        match price {
            Some(price) => *self.total.dollars.get_or_insert(0.0) += price.of_call(tokens),
            None => self.total.unpriced_tokens += tokens.input + tokens.cached + tokens.output,
        }
    }
}
