//! Quota: its readings and their history, the forecast, and what the hook answers.

pub mod hook;
