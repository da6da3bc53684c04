//! What a check showed.

use perigee_reports::{Report, TestResults};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::summary::TestSummary;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct CheckResult {
    /// Empty for a command that was given without one.
    #[serde(default)]
    pub name: String,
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
    /// `None` if only the exit code is known.
    #[serde(default)]
    pub tests: Option<TestSummary>,
    /// Why it is no pass although its exit code is 0, as a sentence.
    #[serde(default)]
    pub doubt: Option<String>,
    /// It was not run again, since the files were the same as for its last result.
    #[serde(default)]
    pub reused: bool,
}

/// A check's result, with that of each test.
#[derive(Clone, Debug)]
pub struct CheckRun {
    pub result: CheckResult,
    /// `None` if only the exit code is known.
    pub tests: Option<TestResults>,
}

impl CheckResult {
    /// The one of several that says how they stand: the one that runs, the first that has not
    /// passed, or else the first.
    pub fn deciding(results: &[Self]) -> Option<&Self> {
        let running = results.iter().find(|result| result.status == CheckStatus::Running);
        running.or(results.iter().find(|result| !result.has_passed())).or(results.first())
    }

    /// Its command in backticks, after its name if it has one.
    pub fn label(&self) -> String {
        super::named::label(&self.name, &self.command)
    }

    pub fn has_passed(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    /// Makes a check that exited with 0 count as failed.
    pub fn fail_because(&mut self, doubt: &str) {
        self.status = CheckStatus::Failed;
        self.doubt = Some(doubt.to_owned());
    }
}

impl CheckRun {
    /// Adds what the runners reported. A report that is unusable or has failures is no pass.
    pub(super) fn new(mut result: CheckResult, report: Report) -> Self {
        let tests = match report {
            Report::None => None,
            Report::Read(results) => Some(results),
            Report::Unusable(why) => {
                if result.has_passed() {
                    result.fail_because(&why);
                }
                None
            }
        };
        result.tests = tests.as_ref().map(TestSummary::of);
        if result.has_passed() && result.tests.as_ref().is_some_and(|summary| summary.failed > 0) {
            result.fail_because("Its runner reports tests that failed.");
        }
        Self { result, tests }
    }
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
