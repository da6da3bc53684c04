//! Runs the command that says whether the work is done.

mod capture;
mod done;
mod empty;
mod excerpt;
mod missing;
mod named;
mod pipelines;
mod result;
mod runner;
mod shell_grammar;
mod shell_tokens;
mod signs;
mod summary;
#[cfg(test)]
mod tests;

pub use done::{disputes_test, says_blocked, says_done};
pub use named::NamedCheck;
pub use result::{CheckResult, CheckRun, CheckStatus};
pub use runner::{run, run_for_results};
pub use summary::{TestProgress, TestSummary};
