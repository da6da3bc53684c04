//! Quota: its readings and their history, the forecast, and what the hook answers.

pub mod advice;
pub mod alerts;
pub mod current;
mod forecast;
mod fraction;
pub mod history;
pub mod hook;
mod notification;
mod record;
pub mod schedule;
mod state;
pub mod status;
pub mod suspension;
#[cfg(test)]
mod tests;
pub mod words;

pub use current::LatestReadings;
pub use forecast::Forecast;
pub use record::{record, record_if_new};
