//! Reads `cargo test`. Cargo names each binary on stderr, and the binary reports on stdout.

use std::collections::HashSet;

use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

#[derive(Default)]
pub struct CargoReader {
    is_asked_for: bool,
    targets: Vec<String>,
    runs: Vec<Run>,
    open: Option<(u64, Run)>,
    failures: HashSet<String>,
    load_errors: Vec<String>,
}

impl CargoReader {
    pub fn new(is_asked_for: bool) -> Self {
        Self { is_asked_for, ..Self::default() }
    }

    pub fn read(&mut self, line: &str, budget: &mut Budget) {
        if let Some(target) = target_of(line) {
            self.targets.push(target);
        } else if let Some(rest) = line.strip_prefix("error: could not compile `") {
            self.load_errors.push(rest.split('`').next().unwrap_or_default().to_owned());
        } else if let Some((announced, run)) = &mut self.open {
            if let Some(totals) = totals_of(line).filter(|totals| totals.total() == *announced) {
                for (id, test) in &mut run.tests {
                    if self.failures.contains(id) {
                        test.status = TestStatus::Failed;
                    }
                }
                run.reconcile(totals);
                run.ending = Ending::Whole;
                self.runs.extend(self.open.take().map(|(_, run)| run));
                self.failures.clear();
            } else if let Some((id, rest)) =
                line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."))
            {
                let id = id.trim_end_matches(" - should panic");
                let is_skipped = rest.starts_with(" ignored");
                let status = if is_skipped { TestStatus::Skipped } else { TestStatus::Passed };
                let name = id.rsplit("::").next().unwrap_or(id).to_owned();
                run.add_test(budget, id.to_owned(), TestResult { status, name, file: None });
            } else if line == "failures:" {
                self.failures.clear();
            } else if let Some(id) = line.strip_prefix("    ") {
                self.failures.insert(id.to_owned());
            }
        } else if let Some(announced) = announced_by(line) {
            self.open = Some((announced, Run::new(Runner::Cargo)));
        }
    }

    pub fn finish(mut self) -> Vec<Run> {
        for (run, target) in self.runs.iter_mut().zip(&self.targets) {
            for (id, _) in &mut run.tests {
                *id = format!("{target} {id}");
            }
        }
        self.runs.extend(self.open.map(|(_, run)| run));
        if self.is_asked_for && !self.load_errors.is_empty() {
            let load_errors = self.load_errors;
            self.runs.push(Run { load_errors, ending: Ending::Whole, ..Run::new(Runner::Cargo) });
        }
        self.runs
    }
}

fn target_of(line: &str) -> Option<String> {
    if let Some(name) = line.strip_prefix("   Doc-tests ") {
        return Some(format!("{name} (doc)"));
    }
    let (source, binary) = line.strip_prefix("     Running ")?.split_once(" (")?;
    let name = binary.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0;
    Some(format!("{name} ({})", source.trim_start_matches("unittests ")))
}

fn announced_by(line: &str) -> Option<u64> {
    let (number, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    if matches!(noun, "test" | "tests") { number.parse().ok() } else { None }
}

fn totals_of(line: &str) -> Option<Counts> {
    let mut fields = line.strip_prefix("test result: ")?.split_once(". ")?.1.split("; ");
    let mut number = |noun: &str| fields.next()?.strip_suffix(noun)?.parse().ok();
    Some(Counts {
        passed: number(" passed")?,
        failed: number(" failed")?,
        skipped: number(" ignored")?,
    })
}
