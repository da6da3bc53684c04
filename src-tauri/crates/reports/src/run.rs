//! One run of one runner, and how several become a report.

use std::collections::HashMap;
use std::collections::btree_map::Entry;

use crate::limits::{Budget, MAX_FILE_BYTES, MAX_KEPT_BYTES, MAX_TESTS, MAX_XML_PIECE_BYTES};
use crate::project::Project;
use crate::{Report, TestResult, TestResults, TestStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Pytest,
    Unittest,
    Node,
    Jest,
    Vitest,
    Mocha,
    Cargo,
    Nextest,
    Go,
    Junit,
    Tap,
}

impl Runner {
    pub const ALL: [Self; 11] = [
        Self::Pytest,
        Self::Unittest,
        Self::Node,
        Self::Jest,
        Self::Vitest,
        Self::Mocha,
        Self::Cargo,
        Self::Nextest,
        Self::Go,
        Self::Junit,
        Self::Tap,
    ];

    pub fn is_in_node(self) -> bool {
        matches!(self, Self::Node | Self::Jest | Self::Vitest | Self::Mocha)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Node => "node --test",
            Self::Jest => "Jest",
            Self::Vitest => "Vitest",
            Self::Mocha => "Mocha",
            Self::Cargo => "cargo test",
            Self::Nextest => "nextest",
            Self::Go => "go test",
            Self::Junit => "JUnit XML",
            Self::Tap => "TAP",
        }
    }

    /// The start of a sentence about this runner's report.
    fn report(self) -> String {
        match self {
            Self::Junit | Self::Tap => format!("The {} report", self.name()),
            _ => format!("{}'s report", self.name()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    CutOff,
    TooLarge,
}

/// Numbers of tests, by status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl Counts {
    pub fn add(&mut self, status: TestStatus, number: u32) {
        let count = match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Skipped => &mut self.skipped,
        };
        *count = count.saturating_add(number);
    }

    pub fn total(self) -> u64 {
        u64::from(self.passed) + u64::from(self.failed) + u64::from(self.skipped)
    }
}

pub struct Run {
    pub runner: Runner,
    pub ending: Ending,
    /// In the runner's order. Ids may repeat.
    pub tests: Vec<(String, TestResult)>,
    pub unnamed: Counts,
    pub load_errors: Vec<String>,
}

impl Run {
    /// Begins a run, which is cut off until its end has been seen.
    pub fn new(runner: Runner) -> Self {
        let (tests, load_errors) = (Vec::new(), Vec::new());
        Self { runner, ending: Ending::CutOff, tests, unnamed: Counts::default(), load_errors }
    }

    pub fn too_large(runner: Runner) -> Self {
        Self { ending: Ending::TooLarge, ..Self::new(runner) }
    }

    pub fn add_test(&mut self, budget: &mut Budget, id: String, result: TestResult) {
        let file_bytes = result.file.as_ref().map_or(0, String::len);
        if budget.admit_test(id.len() + result.name.len() + file_bytes) {
            self.tests.push((id, result));
        }
    }

    pub fn add_load_error(&mut self, budget: &mut Budget, name: String) {
        if budget.admit_text(name.len()) {
            self.load_errors.push(name);
        }
    }

    /// Takes the runner's own totals, and counts the tests that it did not name.
    ///
    /// If more were named than it counted, a test has printed lines like the runner's. The names
    /// of that status are then dropped, since nothing tells which are true.
    pub fn reconcile(&mut self, totals: Counts) {
        for (status, total) in [
            (TestStatus::Passed, totals.passed),
            (TestStatus::Failed, totals.failed),
            (TestStatus::Skipped, totals.skipped),
        ] {
            let named = self.tests.iter().filter(|(_, test)| test.status == status).count();
            if let Some(rest) = total.checked_sub(named as u32) {
                self.unnamed.add(status, rest);
            } else {
                self.tests.retain(|(_, test)| test.status != status);
                self.unnamed.add(status, total);
            }
        }
    }
}

/// Joins the runs of a check. One run that cannot be used makes the whole report unusable.
pub fn join(runs: Vec<Run>, project: &Project) -> Report {
    if runs.is_empty() {
        return Report::None;
    }
    if let Some(run) = runs.iter().find(|run| run.ending == Ending::TooLarge) {
        return too_large(run.runner);
    }
    if let Some(run) = runs.iter().find(|run| run.ending == Ending::CutOff) {
        return Report::Unusable(format!("{} is cut off.", run.runner.report()));
    }
    let mut results = TestResults::default();
    let mut repeats = HashMap::new();
    for run in runs {
        results.runners.insert(run.runner.name().to_owned());
        results.unnamed_passed = results.unnamed_passed.saturating_add(run.unnamed.passed);
        results.unnamed_failed = results.unnamed_failed.saturating_add(run.unnamed.failed);
        results.unnamed_skipped = results.unnamed_skipped.saturating_add(run.unnamed.skipped);
        for name in run.load_errors {
            results.load_errors.insert(project.stable_text(name));
        }
        for (id, test) in run.tests {
            insert_numbered(&mut results, &mut repeats, project.stable_text(id), test);
        }
        if results.tests.len() > MAX_TESTS {
            return too_large(run.runner);
        }
    }
    Report::Read(results)
}

/// Adds a test, with ` #2`, ` #3` and so on after an id that is taken.
fn insert_numbered(
    results: &mut TestResults,
    repeats: &mut HashMap<String, u32>,
    id: String,
    test: TestResult,
) {
    let id = match results.tests.entry(id) {
        Entry::Vacant(entry) => {
            entry.insert(test);
            return;
        }
        Entry::Occupied(entry) => entry.key().clone(),
    };
    let number = repeats.entry(id.clone()).or_insert(1);
    loop {
        *number += 1;
        if let Entry::Vacant(entry) = results.tests.entry(format!("{id} #{number}")) {
            entry.insert(test);
            return;
        }
    }
}

fn too_large(runner: Runner) -> Report {
    Report::Unusable(format!(
        "{} is past a limit: {MAX_TESTS} tests, {} MiB of names, {} GiB of files, or {} MiB for one text in XML.",
        runner.report(),
        MAX_KEPT_BYTES >> 20,
        MAX_FILE_BYTES >> 30,
        MAX_XML_PIECE_BYTES >> 20,
    ))
}
