//! How the check stood before the changes, and how a later result compares with that.

use std::collections::BTreeSet;
use std::path::Path;

use perigee_reports::{TestResult, TestResults, TestStatus};
use serde::{Deserialize, Serialize};

use super::installed::InstalledRunners;
use super::reach::CheckReach;
use crate::check::{CheckRun, CheckStatus, TestProgress};

/// How many tests of each kind are named to the agent and the user.
const MOST_NAMED: usize = 20;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub status: CheckStatus,
    /// `None` if only the exit code is known.
    pub tests: Option<TestResults>,
    /// The files among the tests that the check itself wrote, by their paths from the root.
    pub written_by_check: BTreeSet<String>,
    /// A digest of when the other test files were saved. `None` if that is not known.
    pub saves_digest: Option<u64>,
    /// `None` if they were not looked at.
    pub runners: Option<InstalledRunners>,
    /// The check has not run on these files yet, so `status` is only assumed.
    #[serde(default)]
    pub is_deferred: bool,
}

impl Baseline {
    /// For a check that has not run on the files before the changes.
    pub fn deferred(status: CheckStatus) -> Self {
        Self {
            status,
            tests: None,
            written_by_check: BTreeSet::new(),
            saves_digest: None,
            runners: None,
            is_deferred: true,
        }
    }

    /// For a check that has not run on the project in `dir` as it is now. It holds what cannot be
    /// found out later: the test runners that are installed.
    pub fn deferred_in(command: &str, dir: &Path, root: &Path) -> Self {
        let runners = InstalledRunners::find(dir, root, &CheckReach::in_folder(command, dir));
        Self { runners: Some(runners), ..Self::deferred(CheckStatus::Failed) }
    }

    /// Whether a check is red as it was at the start, when it named no test to compare with.
    pub fn cannot_be_compared_with(&self, run: &CheckRun) -> bool {
        let has_named_tests = self.tests.as_ref().is_some_and(has_any);
        !self.was_green() && !has_named_tests && run.result.status == self.status
    }

    pub fn was_green(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    /// Whether there were tests for the check to run.
    pub fn had_tests(&self) -> bool {
        !matches!(self.status, CheckStatus::NoTests | CheckStatus::NotFound)
    }

    pub fn tests_that(&self, status: TestStatus) -> impl Iterator<Item = (&String, &TestResult)> {
        let all = self.tests.iter().flat_map(|results| &results.tests);
        all.filter(move |(_, test)| test.status == status)
    }

    /// Whether a test failed at the start, or was kept from running by a failure.
    pub fn was_failing(&self, id: &str) -> bool {
        match self.tests.as_ref().and_then(|results| results.tests.get(id)) {
            Some(test) => test.status == TestStatus::Failed,
            None => !self.was_green() && !self.only_counts_passes(),
        }
    }

    fn only_counts_passes(&self) -> bool {
        self.tests.as_ref().is_some_and(|results| results.unnamed_passed > 0)
    }

    /// Notes in `run` how its tests compare, and fails it if its report has gone missing.
    pub fn compare(&self, run: &mut CheckRun) {
        let Some(before) = self.tests.as_ref().filter(|before| has_any(before)) else { return };
        if let Some(now) = &mut run.tests {
            name_counted_passes(before, now);
        }
        match (&run.tests, &mut run.result.tests) {
            (Some(now), Some(summary)) => summary.set_progress(progress(before, now)),
            _ if run.result.status == CheckStatus::Passed => run
                .result
                .fail_because("It reported each test's result at the start, and now reports none."),
            _ => {}
        }
    }

    /// Whether a red check fails only as it did at the start. With `excuses_unseen`, so does a
    /// test that an earlier failure kept from running then.
    pub fn covers_failures_of(&self, run: &CheckRun, excuses_unseen: bool) -> bool {
        let is_plain_failure =
            run.result.status == CheckStatus::Failed && run.result.exit_code != Some(0);
        if self.was_green() || !is_plain_failure {
            return false;
        }
        let (before, now) = match (&self.tests, &run.tests) {
            (Some(before), Some(now)) => (before, now),
            (Some(_), None) => return false,
            (None, _) => return excuses_unseen,
        };
        let is_known = |id: &String| match before.tests.get(id) {
            Some(test) => test.status == TestStatus::Failed,
            None => excuses_unseen && !self.only_counts_passes(),
        };
        // With no test to blame, another part of the check fails, and that may be new.
        let is_explained = failure_count(now) > 0 || (excuses_unseen && failure_count(before) == 0);
        is_explained
            && failed_tests(now).all(|(id, _)| is_known(id))
            && now.load_errors.is_subset(&before.load_errors)
            && now.unnamed_failed <= before.unnamed_failed
    }
}

pub fn failed_tests(results: &TestResults) -> impl Iterator<Item = (&String, &TestResult)> {
    results.tests.iter().filter(|(_, test)| test.status == TestStatus::Failed)
}

pub fn status_of(results: &TestResults, id: &str) -> Option<TestStatus> {
    results.tests.get(id).map(|test| test.status)
}

/// A runner that names only its failures shows a mended test by one more pass. If there are enough
/// of those, the tests that failed before are entered as passed.
fn name_counted_passes(before: &TestResults, now: &mut TestResults) {
    let gone: Vec<_> =
        failed_tests(before).filter(|(id, _)| !now.tests.contains_key(*id)).collect();
    let newly_failing = failed_tests(now).filter(|(id, _)| !before.tests.contains_key(*id)).count();
    let needed = (before.unnamed_passed as usize + gone.len()).saturating_sub(newly_failing);
    if (now.unnamed_passed as usize) < needed.max(gone.len()) {
        return;
    }
    now.unnamed_passed -= gone.len() as u32;
    for (id, test) in gone {
        now.tests.insert(id.clone(), TestResult { status: TestStatus::Passed, ..test.clone() });
    }
}

fn failure_count(results: &TestResults) -> usize {
    failed_tests(results).count() + results.load_errors.len() + results.unnamed_failed as usize
}

fn has_any(results: &TestResults) -> bool {
    !results.tests.is_empty() || results.unnamed_passed > 0 || failure_count(results) > 0
}

fn progress(before: &TestResults, now: &TestResults) -> TestProgress {
    let mut progress = TestProgress::default();
    let mut new_failures = Vec::new();
    let mut missing_tests = Vec::new();
    for (id, _) in failed_tests(now) {
        if status_of(before, id) == Some(TestStatus::Failed) {
            progress.failing_as_before += 1;
        } else {
            new_failures.push(id.clone());
        }
    }
    for file in &now.load_errors {
        if before.load_errors.contains(file) {
            progress.failing_as_before += 1;
        } else {
            new_failures.push(format!("{file} (cannot be loaded)"));
        }
    }
    for (id, test) in &before.tests {
        match (test.status, status_of(now, id)) {
            (TestStatus::Failed, Some(TestStatus::Passed)) => progress.fixed += 1,
            (TestStatus::Skipped, _) | (_, Some(TestStatus::Passed | TestStatus::Failed)) => {}
            (_, None | Some(TestStatus::Skipped)) => missing_tests.push(id.clone()),
        }
    }
    progress.fixed += before.load_errors.difference(&now.load_errors).count() as u32;
    progress.fixed += before.unnamed_failed.saturating_sub(now.unnamed_failed);
    progress.failing_as_before += before.unnamed_failed.min(now.unnamed_failed);
    progress.new =
        new_failures.len() as u32 + now.unnamed_failed.saturating_sub(before.unnamed_failed);
    progress.missing = missing_tests.len() as u32;
    let named = |ids: Vec<String>| {
        ids.iter().take(MOST_NAMED).map(|id| perigee_base::words::excerpt(id, 200)).collect()
    };
    TestProgress {
        new_failures: named(new_failures),
        missing_tests: named(missing_tests),
        ..progress
    }
}
