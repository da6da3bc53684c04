//! Reads the report of one Rust test binary, from `running 3 tests` to `test result:`.

use std::collections::BTreeSet;

use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

const MAX_NESTING: usize = 64;

pub struct BinaryReport {
    pub run: Run,
    pub announced: u64,
    pub has_doc_tests: bool,
    /// The sizes of the runs that a test has started, and that print here too.
    nested: Vec<u64>,
    /// Whether the results are over, and what follows is the tests' captured output.
    is_in_details: bool,
    seen_failing: Vec<String>,
    /// The list under the latest `failures:`.
    listed_failures: BTreeSet<String>,
    is_in_list: bool,
}

impl BinaryReport {
    pub fn begun_by(line: &str) -> Option<Self> {
        Some(Self {
            announced: announced_by(line)?,
            run: Run::new(Runner::Cargo),
            has_doc_tests: false,
            nested: Vec::new(),
            is_in_details: false,
            seen_failing: Vec::new(),
            listed_failures: BTreeSet::new(),
            is_in_list: false,
        })
    }

    pub fn is_open(&self) -> bool {
        self.run.ending == Ending::CutOff
    }

    pub fn read(&mut self, line: &str, budget: &mut Budget) {
        if self.is_in_list
            && let Some(id) = line.strip_prefix("    ")
        {
            if budget.admit_text(id.len()) {
                self.listed_failures.insert(id.to_owned());
            }
            return;
        }
        self.is_in_list = line == "failures:";
        if let Some(totals) = totals_of(line) {
            if self.nested.last() == Some(&totals.total()) {
                self.nested.pop();
                self.listed_failures.clear();
            } else if self.is_own_summary(totals) {
                self.end(totals, budget);
            }
        } else if line == "failures:" || line == "successes:" {
            self.listed_failures.clear();
            self.is_in_details |= self.nested.is_empty();
        } else if self.is_in_details {
            // Nothing that a test printed is read.
        } else if let Some(announced) = announced_by(line) {
            if self.nested.len() < MAX_NESTING {
                self.nested.push(announced);
            }
        } else if self.nested.is_empty() {
            self.read_result(line, budget);
        }
    }

    fn read_result(&mut self, line: &str, budget: &mut Budget) {
        let (id, outcome) = if let Some(id) = line.strip_suffix(" --- FAILED") {
            (id, " FAILED")
        } else if let Some(result) = line.strip_prefix("test ").and_then(|it| it.split_once(" ..."))
        {
            result
        } else {
            return;
        };
        let modes = [" - should panic", " - compile fail", " - compile"];
        let id = modes.iter().find_map(|mode| id.strip_suffix(mode)).unwrap_or(id).trim_end();
        if outcome == " FAILED" {
            if budget.admit_text(id.len()) {
                self.seen_failing.push(id.to_owned());
            }
        } else {
            // Without capture the outcome follows the test's own output. The last list corrects it.
            let is_ignored = outcome == " ignored" || outcome.starts_with(" ignored, ");
            let status = if is_ignored { TestStatus::Skipped } else { TestStatus::Passed };
            self.add(id, status, budget);
        }
    }

    fn add(&mut self, id: &str, status: TestStatus, budget: &mut Budget) {
        let (file, path) = match doc_test(id) {
            Some((title, _)) => {
                self.has_doc_tests = true;
                let (file, item) = title.split_once(" -").unwrap_or((title, ""));
                (Some(file.replace('\\', "/")), item.trim())
            }
            None => (None, id),
        };
        let name = path.rsplit("::").next().unwrap_or(path).to_owned();
        self.run.add_test(budget, id.to_owned(), TestResult { status, name, file });
    }

    fn is_own_summary(&self, totals: Counts) -> bool {
        totals.total() == self.announced
            && totals.failed as usize == self.listed_failures.len()
            && self.seen_failing.iter().take(1).all(|id| self.listed_failures.contains(id))
    }

    fn end(&mut self, totals: Counts, budget: &mut Budget) {
        let failures = std::mem::take(&mut self.listed_failures);
        self.run.tests.retain(|(id, _)| !failures.contains(id));
        for id in &failures {
            self.add(id, TestStatus::Failed, budget);
        }
        self.run.reconcile(totals);
        self.run.ending = Ending::Whole;
        self.seen_failing = Vec::new();
        if self.has_doc_tests {
            // The examples of one item are numbered in the order of their lines, which may move.
            self.run.tests.sort_by_key(|(id, _)| doc_test(id).map(|(_, line)| line));
            for (id, _) in &mut self.run.tests {
                if let Some((title, _)) = doc_test(id) {
                    *id = format!("{} (doc test)", title.trim_end_matches(" -").replace('\\', "/"));
                }
            }
        }
    }
}

/// Splits `src/lib.rs - total (line 4)` before its line.
fn doc_test(id: &str) -> Option<(&str, u32)> {
    let (title, line) = id.strip_suffix(')')?.rsplit_once(" (line ")?;
    Some((title, line.parse().ok()?))
}

fn announced_by(line: &str) -> Option<u64> {
    let (number, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    let noun = noun.split(" (shuffle seed").next()?;
    if matches!(noun, "test" | "tests") { number.parse().ok() } else { None }
}

fn totals_of(line: &str) -> Option<Counts> {
    let mut fields = line.strip_prefix("test result: ")?.split_once(". ")?.1.split("; ");
    let mut number = |noun: &str| fields.next()?.strip_suffix(noun)?.parse().ok();
    let mut totals = Counts {
        passed: number(" passed")?,
        failed: number(" failed")?,
        skipped: number(" ignored")?,
    };
    totals.add(TestStatus::Passed, number(" measured")?);
    Some(totals)
}
