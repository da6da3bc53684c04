//! The shapes of model calls: Cloud Code's envelope, and the bare one that goes with an API key.

mod request;
mod response;
mod summary;
#[cfg(test)]
mod tests;

pub use request::{is_model_call, prompt, system_prompt};
pub use response::{answer, seconds};
pub use summary::{Purpose, Refusal, Summary, Tokens, summarize};
