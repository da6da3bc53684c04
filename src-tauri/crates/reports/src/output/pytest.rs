//! Reads what a pytest prints that did not see our hook: its totals, and the tests that it names.

use std::collections::BTreeMap;

use super::line_reader::{LineReader, count_outcomes};
use crate::limits::Budget;
use crate::run::{Counts, Ending, Run, Runner};
use crate::{TestResult, TestStatus};

const MAX_NESTING: usize = 64;

#[derive(Default)]
pub struct PytestReader {
    runs: Vec<Run>,
    /// The run that is under way, and then those in its tests' captured output.
    sessions: Vec<Session>,
}

#[derive(Default)]
struct Session {
    has_heading: bool,
    has_failures: bool,
    has_errors: bool,
    is_in_summary: bool,
    tests: BTreeMap<String, TestStatus>,
    load_errors: Vec<String>,
}

impl PytestReader {
    fn begin(&mut self, session: Session) {
        if self.sessions.len() < MAX_NESTING {
            self.sessions.push(session);
        }
    }

    fn read_heading(&mut self, heading: &str) {
        let (is_failures, is_errors) = (heading == "FAILURES", heading == "ERRORS");
        match self.sessions.last_mut() {
            _ if heading == "test session starts" => {
                self.begin(Session { has_heading: true, ..Session::default() });
            }
            Some(session) if is_failures && !session.has_failures => session.has_failures = true,
            Some(session) if is_errors && !session.has_errors && !session.has_failures => {
                session.has_errors = true;
            }
            _ if is_failures || is_errors => {
                let (has_failures, has_errors) = (is_failures, is_errors);
                self.begin(Session { has_failures, has_errors, ..Session::default() });
            }
            Some(session) if heading == "short test summary info" => session.is_in_summary = true,
            None if heading == "short test summary info" => {
                self.begin(Session { is_in_summary: true, ..Session::default() });
            }
            _ => {}
        }
    }

    fn end(&mut self, mut totals: Counts, budget: &mut Budget) {
        if self
            .sessions
            .last()
            .is_some_and(|it| (it.has_failures || it.has_errors) && totals.failed == 0)
        {
            return;
        }
        let session = self.sessions.pop().unwrap_or_default();
        if !self.sessions.is_empty() {
            return;
        }
        let mut run = Run::new(Runner::Pytest);
        totals.failed = totals.failed.saturating_sub(session.load_errors.len() as u32);
        run.load_errors = session.load_errors;
        for (id, status) in session.tests {
            let path = id.split('[').next().unwrap_or_default();
            let name = path.rsplit("::").next().unwrap_or_default().to_owned();
            let file = path.split("::").next().map(|file| file.replace('\\', "/"));
            run.add_test(budget, id, TestResult { status, name, file });
        }
        run.reconcile(totals);
        run.ending = Ending::Whole;
        budget.admit_text(size_of::<Run>());
        self.runs.push(run);
    }
}

impl Session {
    fn read(&mut self, line: &str, budget: &mut Budget) {
        let result = if self.is_in_summary {
            line.split_once(' ').and_then(|(word, rest)| Some((id_in(rest), status_of(word)?)))
        } else if self.has_failures || self.has_errors || !line.contains("::") {
            None
        } else {
            let id = id_in(line);
            let word = line[id.len()..].split_whitespace().next();
            word.and_then(status_of).map(|status| (id, status))
        };
        let Some((id, status)) = result else { return };
        budget.admit_text(id.len());
        if id.contains("::") {
            let known = self.tests.entry(id.to_owned()).or_insert(status);
            if status == TestStatus::Failed {
                *known = status;
            }
        } else if status == TestStatus::Failed {
            self.load_errors.push(id.to_owned());
        }
    }
}

impl LineReader for PytestReader {
    fn runner(&self) -> Runner {
        Runner::Pytest
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        let text = line.trim_matches('=').trim();
        if !line.starts_with(' ')
            && let Some(totals) = totals_of(text)
        {
            self.end(totals, budget);
        } else if line.starts_with("= ") || line.starts_with("==") {
            self.read_heading(text);
        } else if let Some(session) = self.sessions.last_mut() {
            session.read(line, budget);
        }
    }

    fn is_open(&self) -> bool {
        // With `-qq` there are no totals to end a run.
        self.sessions.first().is_some_and(|it| it.has_heading || !it.is_in_summary)
    }

    fn finish(&mut self, _: &mut Budget) -> Vec<Run> {
        if self.is_open() {
            self.runs.push(Run::new(Runner::Pytest));
        }
        std::mem::take(&mut self.runs)
    }
}

/// Gives the id with which a text begins. Its path and its parameters may hold spaces.
fn id_in(text: &str) -> &str {
    let message = text.find(" - ").unwrap_or(text.len());
    let Some(start) = text[..message].find("::") else { return &text[..message] };
    let end = match text[start..].find([' ', '[']) {
        Some(offset) if text[start + offset..].starts_with('[') => {
            text[start..].find("] ").map(|it| it + 1)
        }
        end => end,
    };
    end.map_or(text, |end| &text[..start + end])
}

fn status_of(word: &str) -> Option<TestStatus> {
    match word {
        "PASSED" | "passed" => Some(TestStatus::Passed),
        "FAILED" | "ERROR" | "failed" | "error" | "errors" => Some(TestStatus::Failed),
        "SKIPPED" | "XFAIL" | "XPASS" | "skipped" | "xfailed" | "xpassed" => {
            Some(TestStatus::Skipped)
        }
        _ => None,
    }
}

/// Reads `1 failed, 2 passed in 0.06s`.
fn totals_of(text: &str) -> Option<Counts> {
    if !text.starts_with(|letter: char| letter.is_ascii_digit() || letter == 'n') {
        return None;
    }
    let (outcomes, time) = text.rsplit_once(" in ")?;
    time.split(['s', ' ']).next()?.parse::<f64>().ok()?;
    let ran_nothing = ["no tests ran", " deselected", " warning", " warnings", " collected"];
    count_outcomes(outcomes, status_of)
        .or_else(|| ran_nothing.iter().any(|end| outcomes.ends_with(end)).then(Counts::default))
}
