//! What is known of a check's tests.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// What one run of a check said of its tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// No runner that we know was seen: only the exit code is known.
    None,
    Read(TestResults),
    /// A runner began, but its report is missing, cut off or past a limit, as this sentence says.
    /// It is never a pass.
    Unusable(String),
}

/// The results of all the runners in a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResults {
    /// Such as "pytest", "cargo test" or "JUnit XML".
    pub runners: BTreeSet<String>,
    /// By an id that is the same in any copy of the project.
    pub tests: BTreeMap<String, TestResult>,
    /// Tests that a runner only counted, as `cargo test -q` does.
    pub unnamed_passed: u32,
    pub unnamed_skipped: u32,
    pub unnamed_failed: u32,
    /// Files, packages or suites that could not be loaded or compiled, or that failed outside any
    /// test. They are not in `tests`.
    pub load_errors: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub status: TestStatus,
    /// The function's name or the title as it stands in the source, without class, suite or
    /// parameters.
    pub name: String,
    /// The path from the check's folder, with `/`, where the runner tells it.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    /// Also an error in set-up or teardown.
    Failed,
    /// Also an expected failure, and a test that is ignored, pending or still to do.
    Skipped,
}
