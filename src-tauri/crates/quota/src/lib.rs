//! Quota: its readings and their history, the forecast, and what the hook answers.

mod current;
pub mod history;
pub mod hook;
pub mod plugin;
mod record;
mod state;
pub mod words;

pub use current::Current;
pub use record::{record, record_if_new};
