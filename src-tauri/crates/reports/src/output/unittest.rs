//! Reads what a unittest prints that did not see our hook: its totals, and the tests that failed.

use std::collections::BTreeSet;

use super::line_reader::LineReader;
use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

#[derive(Default)]
pub struct UnittestReader {
    runs: Vec<Run>,
    follows_rule: bool,
    failures: BTreeSet<String>,
    load_errors: Vec<String>,
    /// Modules that could not be imported, each of which unittest counts as a test.
    broken_modules: u32,
    ran: Option<u32>,
}

impl UnittestReader {
    /// Reads `test_total (test_shop.Shop.test_total)`, in which older versions end with the class.
    fn read_failure(&mut self, text: &str, budget: &mut Budget) {
        let Some((name, rest)) = text.split_once(" (") else { return };
        let scope = rest.split(')').next().unwrap_or_default();
        budget.admit_text(text.len());
        if scope.starts_with("unittest.loader.") {
            self.broken_modules += 1;
            self.load_errors.push(name.to_owned());
        } else if name.starts_with("setUp") || name.starts_with("tearDown") {
            self.load_errors.push(scope.to_owned());
        } else {
            let class =
                scope.strip_suffix(name).and_then(|it| it.strip_suffix('.')).unwrap_or(scope);
            self.failures.insert(format!("{class}.{name}"));
        }
    }

    fn end(&mut self, ran: u32, verdict: &str, budget: &mut Budget) {
        let count = |key: &str| {
            let mut fields = verdict.split(['(', ',', ')']);
            fields.find_map(|it| it.trim().strip_prefix(key)?.parse::<u32>().ok()).unwrap_or(0)
        };
        let mut run = Run::new(Runner::Unittest);
        run.load_errors = std::mem::take(&mut self.load_errors);
        for id in std::mem::take(&mut self.failures) {
            let name = id.rsplit('.').next().unwrap_or_default().to_owned();
            run.add_test(budget, id, TestResult { status: TestStatus::Failed, name, file: None });
        }
        // Its own number of failures counts each subtest.
        let is_unexplained = verdict.starts_with("FAILED") && run.load_errors.is_empty();
        let failed = (run.tests.len() as u32).max(u32::from(is_unexplained));
        let skipped = count("skipped=").saturating_add(count("expected failures="));
        let others = failed.saturating_add(skipped).saturating_add(self.broken_modules);
        run.reconcile(Counts { passed: ran.saturating_sub(others), failed, skipped });
        run.ending = Ending::Whole;
        self.broken_modules = 0;
        budget.admit_text(size_of::<Run>());
        self.runs.push(run);
    }
}

impl LineReader for UnittestReader {
    fn runner(&self) -> Runner {
        Runner::Unittest
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        let is_rule = line.len() == 70 && (line.starts_with("====") || line.starts_with("----"));
        if std::mem::replace(&mut self.follows_rule, is_rule) {
            let labels = ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "];
            if let Some(text) = labels.iter().find_map(|label| line.strip_prefix(label)) {
                self.read_failure(text, budget);
            } else if let Some(rest) = line.strip_prefix("Ran ") {
                self.ran = rest.split_once(" test").and_then(|(number, _)| number.parse().ok());
            }
        } else if ["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| line.starts_with(word))
            && let Some(ran) = self.ran.take()
        {
            self.end(ran, line, budget);
        }
    }

    fn is_open(&self) -> bool {
        false
    }

    fn finish(&mut self, _: &mut Budget) -> Vec<Run> {
        if self.ran.is_some() || !self.failures.is_empty() {
            self.runs.push(Run::new(Runner::Unittest));
        }
        std::mem::take(&mut self.runs)
    }
}
