//! The results of a check's tests in numbers and in words.

use perigee_reports::{TestResults, TestStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TestSummary {
    pub runners: Vec<String>,
    pub passed: u32,
    /// A file that cannot be loaded counts as one.
    pub failed: u32,
    pub skipped: u32,
    /// `None` for the baseline, and if that has no results to compare with.
    pub progress: Option<TestProgress>,
    /// As in "41 passed, 1 failed; 2 fixed, 1 failing as before, 0 new".
    pub words: String,
}

/// How the tests compare with the baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TestProgress {
    pub fixed: u32,
    pub failing_as_before: u32,
    pub new: u32,
    /// They ran then, and are now skipped or gone.
    pub missing: u32,
    /// The first few.
    pub new_failures: Vec<String>,
    /// The first few.
    pub missing_tests: Vec<String>,
}

impl TestSummary {
    pub(super) fn of(results: &TestResults) -> Self {
        let count = |status| results.tests.values().filter(|it| it.status == status).count() as u32;
        let unloaded = results.load_errors.len() as u32;
        let mut summary = Self {
            runners: results.runners.iter().cloned().collect(),
            passed: count(TestStatus::Passed) + results.unnamed_passed,
            failed: count(TestStatus::Failed) + results.unnamed_failed + unloaded,
            skipped: count(TestStatus::Skipped) + results.unnamed_skipped,
            ..Self::default()
        };
        summary.words = summary.counts();
        summary
    }

    pub fn set_progress(&mut self, progress: TestProgress) {
        let TestProgress { fixed, failing_as_before, new, missing, .. } = progress;
        self.words = format!(
            "{}; {fixed} fixed, {failing_as_before} failing as before, {new} new",
            self.counts()
        );
        if missing > 0 {
            self.words += &format!(", {missing} no longer run");
        }
        self.progress = Some(progress);
    }

    fn counts(&self) -> String {
        let mut words = format!("{} passed", self.passed);
        for (count, word) in [(self.failed, "failed"), (self.skipped, "skipped")] {
            if count > 0 {
                words += &format!(", {count} {word}");
            }
        }
        words
    }
}
