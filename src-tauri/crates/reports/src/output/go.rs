//! Reads the verbose output of `go test`, in which a package is named after its tests.

use std::collections::BTreeMap;

use super::line_reader::LineReader;
use crate::limits::Budget;
use crate::run::{Ending, Run, Runner};
use crate::{TestResult, TestStatus};

/// How far back a result is matched with a test that was interrupted.
const MAX_NESTING: usize = 16;

/// The tests of one package.
#[derive(Default)]
pub struct Package {
    tests: BTreeMap<String, Test>,
    /// How many test functions are running, and not paused.
    active: usize,
    /// Its import path and whether it passed, once its last line is seen.
    pub verdict: Option<(String, bool)>,
}

#[derive(Default)]
struct Test {
    /// The worst so far, since `-count` runs a test again.
    status: Option<TestStatus>,
    is_running: bool,
    is_active: bool,
}

impl Package {
    pub fn start(&mut self, name: &str, budget: &mut Budget) {
        if self.tests.contains_key(name) || budget.admit_text(name.len()) {
            self.tests.entry(name.to_owned()).or_default().is_running = true;
            self.set_active(name, true);
        }
    }

    fn set_active(&mut self, name: &str, is_active: bool) {
        if let Some(test) = self.tests.get_mut(name)
            && test.is_running
            && test.is_active != is_active
            && !name.contains('/')
        {
            test.is_active = is_active;
            self.active = if is_active { self.active + 1 } else { self.active - 1 };
        }
    }

    fn is_running(&self, name: &str) -> bool {
        self.tests.get(name).is_some_and(|test| test.is_running)
    }

    pub fn end(&mut self, name: &str, status: TestStatus) {
        self.set_active(name, false);
        if let Some(test) = self.tests.get_mut(name) {
            if test.status != Some(TestStatus::Failed) {
                test.status = Some(status);
            }
            test.is_running = false;
        }
    }

    pub fn into_run(self, budget: &mut Budget) -> Run {
        let mut run = Run::new(Runner::Go);
        let Some((path, has_passed)) = self.verdict else { return run };
        let mut has_failures = false;
        for (title, test) in self.tests {
            // A benchmark starts like a test, and has no result when it passes.
            if test.is_running && title.starts_with("Benchmark") {
                continue;
            }
            if test.is_running && has_passed {
                return run;
            }
            // A test that never ended crashed the binary, or ran out of time.
            let status = if test.is_running { None } else { test.status };
            let status = status.unwrap_or(TestStatus::Failed);
            has_failures |= status == TestStatus::Failed;
            let name = title.split('/').next().unwrap_or_default().to_owned();
            run.add_test(
                budget,
                format!("{path} {title}"),
                TestResult { status, name, file: None },
            );
        }
        if !has_passed && !has_failures {
            run.add_load_error(budget, path);
        }
        run.ending = Ending::Whole;
        run
    }
}

pub struct GoReader {
    /// Without `-v` only failures are named, and a report would vanish once they are mended.
    is_verbose: bool,
    /// Those that have ended, or were interrupted by what may be a run that a test started.
    packages: Vec<Package>,
    /// The places of those that had a test running.
    interrupted: Vec<usize>,
    current: Package,
}

impl GoReader {
    pub fn new(is_verbose: bool) -> Self {
        let (packages, interrupted) = (Vec::new(), Vec::new());
        Self { is_verbose, packages, interrupted, current: Package::default() }
    }

    fn set_current_aside(&mut self, budget: &mut Budget) {
        budget.admit_text(size_of::<Package>());
        if self.current.active > 0 {
            self.interrupted.push(self.packages.len());
        }
        self.packages.push(std::mem::take(&mut self.current));
    }

    /// Goes back to the package of a test that turns out to have printed all that came since.
    fn resume_package_of(&mut self, name: &str) {
        let mut latest = self.interrupted.iter().enumerate().rev().take(MAX_NESTING);
        if let Some((depth, &index)) = latest.find(|(_, it)| self.packages[**it].is_running(name)) {
            self.interrupted.truncate(depth);
            self.packages.truncate(index + 1);
            self.current = self.packages.pop().unwrap_or_default();
            self.current.verdict = None;
        }
    }
}

impl LineReader for GoReader {
    fn runner(&self) -> Runner {
        Runner::Go
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        if line.starts_with("{\"") && self.current.tests.is_empty() {
            // This is `go test -json`, which quotes the lines below.
        } else if let Some(name) = marked(line, "=== RUN   ") {
            self.is_verbose = true;
            if self.current.active > 0 && !name.contains('/') {
                self.set_current_aside(budget);
            }
            let function = name.split('/').next().unwrap_or_default();
            if function != name && !self.current.is_running(function) {
                self.resume_package_of(function);
            }
            self.current.start(name, budget);
        } else if let Some(name) = marked(line, "=== PAUSE ") {
            self.current.set_active(name, false);
        } else if let Some(name) = marked(line, "=== CONT  ") {
            self.current.set_active(name, true);
        } else if let Some((name, status)) = result_of(line) {
            if !self.current.is_running(name) {
                self.resume_package_of(name);
            }
            self.current.end(name, status);
        } else if let Some((path, has_passed)) = verdict_of(line) {
            budget.admit_text(path.len());
            self.current.verdict = Some((path.to_owned(), has_passed));
            self.set_current_aside(budget);
        }
    }

    fn is_open(&self) -> bool {
        !self.current.tests.is_empty()
    }

    fn finish(&mut self, budget: &mut Budget) -> Vec<Run> {
        if self.is_open() {
            self.set_current_aside(budget);
        }
        if self.is_verbose { runs_of(self.packages.drain(..), budget) } else { Vec::new() }
    }
}

/// Makes a run of each package that has something to tell.
pub fn runs_of(packages: impl Iterator<Item = Package>, budget: &mut Budget) -> Vec<Run> {
    let mut runs: Vec<_> = packages.map(|package| package.into_run(budget)).collect();
    runs.retain(|run| run.ending != Ending::Whole || run.tests.len() + run.load_errors.len() > 0);
    runs
}

/// Gives what follows a mark. Output with no line break may stand before it, but a log may not.
fn marked<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    if line.starts_with(' ') || !line.contains('=') {
        return None;
    }
    line.rsplit_once(mark).map(|(_, name)| name).filter(|name| !name.contains(' '))
}

fn result_of(line: &str) -> Option<(&str, TestStatus)> {
    let (before, result) = line.strip_suffix("s)")?.rsplit_once("--- ")?;
    let (outcome, rest) = result.split_once(": ")?;
    let name = rest.rsplit_once(" (")?.0;
    let status = match outcome {
        "PASS" => TestStatus::Passed,
        "FAIL" => TestStatus::Failed,
        "SKIP" => TestStatus::Skipped,
        _ => return None,
    };
    let is_logged = before.starts_with(' ') && !name.contains('/');
    if is_logged { None } else { Some((name, status)) }
}

fn verdict_of(line: &str) -> Option<(&str, bool)> {
    let (outcome, rest) = line.split_once('\t')?;
    let path = rest.split(['\t', ' ']).next()?;
    match outcome {
        "ok  " => Some((path, true)),
        "FAIL" => Some((path, false)),
        _ => None,
    }
}
