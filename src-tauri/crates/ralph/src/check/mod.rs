//! Runs the command that says whether the work is done.

mod result;

pub use result::{CheckResult, CheckStatus};
