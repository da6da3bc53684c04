//! The shapes of model calls.

mod summary;

pub use summary::{Purpose, Refusal, Summary, Tokens};
