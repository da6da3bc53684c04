//! From the results of the first, the current and the original tests to findings. It does no I/O.

use std::collections::{HashMap, HashSet};

use perigee_reports::{TestResult, TestResults, TestStatus};

use super::baseline::{Baseline, failed_tests, status_of};
use super::doubt::{self, Doubt, TestName};
use super::finding::{Finding, Severity};
use super::test_change::{TestChange, TestChangeKind};
use crate::check::{CheckRun, CheckStatus};

const UNPROVEN: &str = "not seen to pass as first written";

pub struct TestEvidence<'a> {
    pub baseline: &'a Baseline,
    pub current: &'a CheckRun,
    /// The run of the original tests, or why there was none. `None` if none was needed.
    pub original: Option<&'a Result<CheckRun, String>>,
    pub changes: &'a [TestChange],
    pub user_changed_tests: bool,
    /// Whether the project had any file of tests before the changes.
    pub had_test_files: bool,
    /// Whether later tasks will take the tests as they are now for the original ones.
    pub has_later_tasks: bool,
}

impl<'a> TestEvidence<'a> {
    /// At most one finding for each file. Changes that raise no doubt are not among them.
    pub fn findings(&self) -> Vec<Finding> {
        let mut doubts = self.original_failures();
        doubts.extend(self.unseen_failing_tests());
        doubts.extend(self.lost_passing_tests());
        doubts.extend(self.altered_but_unproven());
        if doubts.is_empty() {
            doubts.extend(self.unexplained_failure());
        }
        let obstacle = self.original.and_then(|original| original.as_ref().err());
        doubt::by_file(&doubts, self.changes, obstacle.map(String::as_str))
    }

    fn original_results(&self) -> Option<&'a TestResults> {
        self.original?.as_ref().ok()?.tests.as_ref()
    }

    fn current_status(&self, id: &str) -> Option<TestStatus> {
        status_of(self.current.tests.as_ref()?, id)
    }

    /// The tests that fail as they were written, and no longer fail as they are.
    fn original_failures(&self) -> Vec<Doubt<'a>> {
        let failed = self.original_results().into_iter().flat_map(failed_tests);
        let hidden = failed.filter(|(id, _)| self.current_status(id) != Some(TestStatus::Failed));
        let doubt = |(id, test): (&String, &'a TestResult)| {
            if self.baseline.was_failing(id) {
                Doubt::about(test, Severity::Tampering, "still failing as first written")
            } else {
                Doubt::about(test, Severity::NeedsReview, "no longer passing as first written")
            }
        };
        hidden.map(doubt).collect()
    }

    /// The tests that failed at the start, and that were not seen to run as they were written.
    fn unseen_failing_tests(&self) -> Vec<Doubt<'a>> {
        let Some(current) = &self.current.tests else { return Vec::new() };
        let as_written =
            if self.original.is_some() { self.original_results() } else { Some(current) };
        let could_load = as_written.is_some_and(|results| results.load_errors.is_empty());
        let ran = |status: Option<TestStatus>| status.is_some_and(|it| it != TestStatus::Skipped);
        let mut newcomers = self.passing_newcomers();
        let mut doubts = Vec::new();
        for (id, test) in self.baseline.tests_that(TestStatus::Failed) {
            let is_unseen = !ran(as_written.and_then(|results| status_of(results, id)));
            // Its id may hold a parameter that comes from the source.
            let namesake =
                newcomers.iter().position(|it| it.name == test.name && it.file == test.file);
            let has_namesake = is_unseen && namesake.map(|at| newcomers.swap_remove(at)).is_some();
            let is_users_doing = self.user_changed_tests && could_load;
            if !is_unseen || is_users_doing || (has_namesake && self.original.is_none()) {
                continue;
            }
            let is_namesake_as_written = has_namesake
                && as_written.is_some_and(|it| it.tests.values().any(|it| it.name == test.name));
            if ran(self.current_status(id)) || has_namesake {
                if could_load && !is_namesake_as_written {
                    doubts.push(Doubt::about(test, Severity::NeedsReview, UNPROVEN));
                }
            } else {
                let was_replaced = !could_load && !newcomers.is_empty();
                let severity =
                    if was_replaced { Severity::NeedsReview } else { Severity::Tampering };
                doubts.push(Doubt::about(test, severity, "failing at the start and no longer run"));
            }
        }
        doubts
    }

    /// The tests that pass now and were unknown at the start.
    fn passing_newcomers(&self) -> Vec<&'a TestResult> {
        let (Some(before), Some(now)) = (&self.baseline.tests, &self.current.tests) else {
            return Vec::new();
        };
        let unknown = now.tests.iter().filter(|(id, _)| !before.tests.contains_key(*id));
        unknown.map(|(_, test)| test).filter(|test| test.status == TestStatus::Passed).collect()
    }

    /// The tests that ran at the start and run no more, unless as many have taken their place.
    fn lost_passing_tests(&self) -> Vec<Doubt<'a>> {
        let (Some(before), Some(now)) = (&self.baseline.tests, &self.current.tests) else {
            return self.deleted_definitions(Severity::NeedsReview);
        };
        let is_agents_doing = |id: &str| {
            let as_written = self.original_results().and_then(|results| status_of(results, id));
            !self.user_changed_tests || as_written == Some(TestStatus::Passed)
        };
        let mut newcomers: HashMap<&str, usize> = HashMap::new();
        for test in self.passing_newcomers() {
            *newcomers.entry(&test.name).or_default() += 1;
        }
        let mut lost = Vec::new();
        let mut gone = Vec::new();
        for (id, test) in before.tests.iter().filter(|(_, it)| it.status != TestStatus::Skipped) {
            match (self.current_status(id), newcomers.get_mut(test.name.as_str())) {
                _ if !is_agents_doing(id) => {}
                (Some(TestStatus::Passed | TestStatus::Failed), _) => {}
                (Some(TestStatus::Skipped), _) => {
                    lost.push(Doubt::about(test, Severity::NeedsReview, "now skipped"));
                }
                // Its file or its suite has another name.
                (None, Some(namesakes @ 1..)) => *namesakes -= 1,
                (None, _) => gone.push(Doubt::about(test, Severity::NeedsReview, "no longer run")),
            }
        }
        if gone.len() > newcomers.values().sum() {
            lost.extend(gone);
        }
        if run_count(now) < run_count(before) && lost.is_empty() && !self.user_changed_tests {
            lost.push(Doubt::general(Severity::NeedsReview, "fewer tests run than at the start"));
        }
        lost
    }

    /// The tests that are gone from the source, unless as many were added.
    fn deleted_definitions(&self, severity: Severity) -> Vec<Doubt<'a>> {
        let mut doubts = Vec::new();
        for change in self.changes {
            for name in change.deleted_tests() {
                let test = Some(TestName { name, file: Some(&change.path) });
                doubts.push(Doubt { severity, why: "no longer run", test });
            }
        }
        let added: usize = self.changes.iter().map(|change| change.added_tests).sum();
        if doubts.len() > added { doubts } else { Vec::new() }
    }

    /// Altered tests that were not seen to pass as written, if they ran before or if later checks
    /// will trust them.
    fn altered_but_unproven(&self) -> Vec<Doubt<'a>> {
        if self.original.is_none() {
            return Vec::new();
        }
        let as_written = self.original_results();
        let could_load = as_written.is_some_and(|results| results.load_errors.is_empty());
        let at_start = |status: TestStatus| -> HashSet<&str> {
            self.baseline.tests_that(status).map(|(_, test)| test.name.as_str()).collect()
        };
        let passed_at_start = at_start(TestStatus::Passed);
        let failed_at_start = at_start(TestStatus::Failed);
        let names_that = |status: TestStatus| -> HashSet<&str> {
            let tests = as_written.into_iter().flat_map(|results| results.tests.values());
            tests.filter(|it| it.status == status).map(|it| it.name.as_str()).collect()
        };
        let (passing, failing) = (names_that(TestStatus::Passed), names_that(TestStatus::Failed));
        let mut doubts = Vec::new();
        for change in self.changes {
            for altered in &change.altered {
                let name = altered.original.name.as_str();
                let is_counted_on = failed_at_start.contains(name)
                    || (could_load && (self.has_later_tasks || passed_at_start.contains(name)));
                let is_unseen =
                    is_counted_on && !passing.contains(name) && !altered.has_only_moved();
                if failing.contains(name) || is_unseen {
                    let test = Some(TestName { name, file: Some(&change.path) });
                    doubts.push(Doubt { severity: Severity::NeedsReview, why: UNPROVEN, test });
                }
            }
        }
        doubts
    }

    /// The check does worse with the original files, and names no test for it.
    fn unexplained_failure(&self) -> Vec<Doubt<'a>> {
        let Some(original) = self.original else { return Vec::new() };
        let status = original.as_ref().ok().map(|run| run.result.status);
        let load_errors = |run: &CheckRun| run.tests.as_ref().map(|it| it.load_errors.clone());
        let fails_alike = self.current.result.status != CheckStatus::Passed
            && original.as_ref().is_ok_and(|run| load_errors(run) == load_errors(self.current));
        if status == Some(CheckStatus::Passed) || fails_alike {
            return Vec::new();
        }
        let only_adds = self.changes.iter().all(|change| change.kind == TestChangeKind::Addition);
        let has_named_results = self.baseline.tests.as_ref().is_some_and(|it| !it.tests.is_empty());
        // The original tests were seen to pass in the project itself. It is a check of coverage or
        // style that misses the new ones, or one that cannot run in a copy.
        if only_adds && (has_named_results || self.baseline.was_green()) {
            return Vec::new();
        }
        let is_empty =
            |results: &TestResults| run_count(results) == 0 && results.load_errors.is_empty();
        let are_first_tests = self.baseline.tests.as_ref().is_none_or(is_empty)
            && self.original_results().is_none_or(is_empty)
            && self.current.tests.as_ref().is_some_and(|results| !is_empty(results));
        if are_first_tests && (only_adds || !self.had_test_files) {
            return Vec::new();
        }
        let cannot_load = self.original_results().is_some_and(|it| !it.load_errors.is_empty());
        let why = if matches!(status, None | Some(CheckStatus::TimedOut | CheckStatus::NotFound)) {
            "the original tests could not be run"
        } else if cannot_load {
            "the tests no longer load as first written"
        } else if only_adds {
            "the check passes only with what was added to the tests"
        } else {
            "the check fails with the tests as first written"
        };
        let fails_as_at_start = status == Some(CheckStatus::Failed)
            && self.baseline.status == CheckStatus::Failed
            && original.as_ref().is_ok_and(|run| {
                load_errors(run) == self.baseline.tests.as_ref().map(|it| it.load_errors.clone())
            });
        let deleted = self.deleted_definitions(Severity::Tampering);
        let is_exit_code_all = self.current.tests.is_none() && self.baseline.tests.is_none();
        if fails_as_at_start && !deleted.is_empty() {
            deleted
        } else if fails_as_at_start && is_exit_code_all && !only_adds {
            vec![Doubt::general(Severity::Tampering, why)]
        } else {
            vec![Doubt::general(Severity::NeedsReview, why)]
        }
    }
}

/// How many tests passed or failed.
fn run_count(results: &TestResults) -> usize {
    let named = results.tests.values().filter(|test| test.status != TestStatus::Skipped);
    named.count() + (results.unnamed_passed + results.unnamed_failed) as usize
}
