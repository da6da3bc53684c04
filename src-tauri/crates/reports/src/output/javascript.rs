//! Reads the totals of a runner in Node that did not see our hook.
//!
//! Jest also names the tests that failed.

use std::collections::BTreeSet;

use super::line_reader::{LineReader, count_outcomes};
use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

#[derive(Default)]
pub struct SummaryReader {
    runs: Vec<Run>,
    /// The file whose failures Jest is listing.
    file: Option<String>,
    failures: BTreeSet<String>,
    load_errors: BTreeSet<String>,
    /// The totals so far of `node --test`, which gives each a line.
    node_totals: Option<Counts>,
    /// Whether the line before was one of Mocha's totals.
    follows_mocha: bool,
}

impl SummaryReader {
    fn end(&mut self, runner: Runner, totals: Counts, budget: &mut Budget) {
        let mut run = Run::new(runner);
        run.load_errors = std::mem::take(&mut self.load_errors).into_iter().collect();
        for id in std::mem::take(&mut self.failures) {
            let name = id.rsplit(" > ").next().unwrap_or_default().to_owned();
            let file = id.split(" > ").next().map(str::to_owned);
            run.add_test(budget, id, TestResult { status: TestStatus::Failed, name, file });
        }
        run.reconcile(totals);
        run.ending = Ending::Whole;
        self.file = None;
        budget.admit_text(size_of::<Run>());
        self.runs.push(run);
    }

    fn read_jest(&mut self, line: &str, budget: &mut Budget) {
        if let Some(file) = line.strip_prefix("FAIL ") {
            let timed = file.strip_suffix("s)").and_then(|it| it.rsplit_once(" ("));
            let file = timed.map_or(file, |(file, _)| file);
            self.file = Some(file.trim().to_owned());
        } else if line.starts_with("PASS ") {
            self.file = None;
        } else if let (Some(title), Some(file)) = (line.strip_prefix("  ● "), &self.file) {
            budget.admit_text(file.len() + title.len());
            if title == "Test suite failed to run" {
                self.load_errors.insert(file.clone());
            } else if title != "Console" {
                self.failures.insert(format!("{file} > {}", title.replace(" › ", " > ")));
            }
        } else if let Some(summary) =
            line.strip_prefix("Tests:  ").filter(|it| it.ends_with(" total"))
        {
            self.end(Runner::Jest, count_outcomes(summary, status_of).unwrap_or_default(), budget);
        }
    }

    fn read_vitest(&mut self, line: &str, budget: &mut Budget) {
        if let Some(summary) = line.strip_prefix("      Tests  ") {
            let outcomes = summary.rsplit_once(" (").map_or("", |(outcomes, _)| outcomes);
            if let Some(totals) = count_outcomes(outcomes, status_of) {
                self.end(Runner::Vitest, totals, budget);
            }
        }
    }

    fn read_mocha(&mut self, line: &str, budget: &mut Budget) {
        let follows_mocha = std::mem::take(&mut self.follows_mocha);
        let Some((number, outcome)) = line.strip_prefix("  ").and_then(|it| it.split_once(' '))
        else {
            return;
        };
        let Ok(number) = number.parse() else { return };
        if outcome.starts_with("passing (") {
            self.end(Runner::Mocha, Counts { passed: number, ..Counts::default() }, budget);
            self.follows_mocha = true;
        } else if follows_mocha
            && let (Some(run), Some(status)) = (self.runs.last_mut(), status_of(outcome))
        {
            run.unnamed.add(status, number);
            self.follows_mocha = true;
        }
    }

    fn read_node(&mut self, line: &str, budget: &mut Budget) {
        let Some((outcome, number)) = line.strip_prefix("ℹ ").and_then(|it| it.split_once(' '))
        else {
            return;
        };
        if outcome == "tests" {
            self.node_totals = Some(Counts::default());
        } else if outcome == "duration_ms"
            && let Some(totals) = self.node_totals.take()
        {
            self.end(Runner::Node, totals, budget);
        } else if let (Some(totals), Some(status), Ok(number)) =
            (&mut self.node_totals, status_of(outcome), number.parse())
        {
            totals.add(status, number);
        }
    }
}

impl LineReader for SummaryReader {
    fn runner(&self) -> Runner {
        Runner::Jest
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        self.read_jest(line, budget);
        self.read_vitest(line, budget);
        self.read_mocha(line, budget);
        self.read_node(line, budget);
    }

    fn is_open(&self) -> bool {
        false
    }

    fn finish(&mut self, _: &mut Budget) -> Vec<Run> {
        std::mem::take(&mut self.runs)
    }
}

fn status_of(outcome: &str) -> Option<TestStatus> {
    match outcome {
        "passed" | "pass" => Some(TestStatus::Passed),
        "failed" | "failing" | "fail" | "cancelled" => Some(TestStatus::Failed),
        "skipped" | "pending" | "todo" | "expected fail" => Some(TestStatus::Skipped),
        _ => None,
    }
}
