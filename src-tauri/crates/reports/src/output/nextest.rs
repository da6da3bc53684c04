//! Reads the status lines of cargo-nextest.

use std::collections::BTreeMap;

use super::line_reader::LineReader;
use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

/// Labels are aligned to the right of this many columns. Captured output is indented further.
const LABEL_WIDTH: usize = 12;

#[derive(Default)]
pub struct NextestReader {
    runs: Vec<Run>,
    /// The results of the run that is under way.
    open: Option<BTreeMap<String, TestStatus>>,
}

impl LineReader for NextestReader {
    fn runner(&self) -> Runner {
        Runner::Nextest
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        let Some(results) = &mut self.open else {
            if line.starts_with("    Starting ")
                && line.contains(" across ")
                && line.contains(" binar")
            {
                self.open = Some(BTreeMap::new());
            }
            return;
        };
        let Some((label, rest)) = labelled(line) else { return };
        if label == "Summary" {
            if let Some((totals, is_whole)) = totals_of(rest) {
                let mut run = Run::new(Runner::Nextest);
                for (id, status) in std::mem::take(results) {
                    let name = id.rsplit([' ', ':']).next().unwrap_or_default().to_owned();
                    run.add_test(budget, id, TestResult { status, name, file: None });
                }
                run.reconcile(totals);
                run.ending = if is_whole { Ending::Whole } else { Ending::CutOff };
                budget.admit_text(size_of::<Run>());
                self.runs.push(run);
                self.open = None;
            }
        } else if let Some(status) = status_of(label) {
            let id =
                rest.strip_prefix('(').and_then(|it| it.split_once(") ")).map_or(rest, |it| it.1);
            let id = id.split_whitespace().collect::<Vec<_>>().join(" ");
            budget.admit_text(id.len());
            let known = results.entry(id).or_insert(status);
            if status == TestStatus::Failed || label.starts_with("TRY ") {
                *known = status;
            }
        }
    }

    fn is_open(&self) -> bool {
        self.open.is_some()
    }

    fn finish(&mut self, _: &mut Budget) -> Vec<Run> {
        if self.open.is_some() {
            self.runs.push(Run::new(Runner::Nextest));
        }
        std::mem::take(&mut self.runs)
    }
}

/// Splits `PASS [   0.025s] shop total` into its label and what follows the time.
fn labelled(line: &str) -> Option<(&str, &str)> {
    let (label, rest) = line.split_at_checked(LABEL_WIDTH)?;
    Some((label.trim_start(), rest.strip_prefix(" [")?.split_once("] ")?.1))
}

fn status_of(label: &str) -> Option<TestStatus> {
    let outcome =
        label.strip_prefix("TRY ").and_then(|it| it.split_once(' ')).map_or(label, |it| it.1);
    match outcome {
        "PASS" | "LEAK" | "TIMEOUT-PASS" | "TMPASS" => Some(TestStatus::Passed),
        "SKIP" => Some(TestStatus::Skipped),
        "FAIL" | "FAIL + LEAK" | "FL+LK" | "LEAK-FAIL" | "LKFAIL" | "XFAIL" | "TIMEOUT" | "TMT"
        | "ABORT" | "ABRT" | "SEGV" | "KILL" => Some(TestStatus::Failed),
        _ if outcome.starts_with("SIG") || outcome.starts_with("ABORT ") => {
            Some(TestStatus::Failed)
        }
        _ => None,
    }
}

/// Reads `1/4 tests run: 0 passed, 1 failed, 1 skipped`, and says whether the run came to its end.
fn totals_of(summary: &str) -> Option<(Counts, bool)> {
    let (ran, outcomes) = summary.split_once(" run: ")?;
    let ran = ran.split(' ').next()?;
    let finished: u32 = ran.split('/').next()?.parse().ok()?;
    let passed: u32 = outcomes.split_once(" passed")?.0.parse().ok()?;
    let skipped = outcomes.strip_suffix(" skipped")?.rsplit(' ').next()?.parse().ok()?;
    let failed = finished.checked_sub(passed)?;
    Some((Counts { passed, failed, skipped }, failed > 0 || !ran.contains('/')))
}
