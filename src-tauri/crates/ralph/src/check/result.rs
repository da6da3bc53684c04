//! What a check showed.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct CheckResult {
    /// With its secrets masked, so it is for showing and not for running.
    pub command: String,
    pub status: CheckStatus,
    /// `None` while it runs, and if a signal or the timeout ended it.
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// What matters from both streams: bounded, without colour codes or secrets.
    pub output: String,
    /// The size of all that it printed.
    pub output_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Running,
    Passed,
    Failed,
    TimedOut,
    /// The shell could not find or run the command itself.
    NotFound,
    /// It found no tests to run, which is no pass.
    NoTests,
}
