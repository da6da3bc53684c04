//! Reads the events of `go test -json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::go::{Package, runs_of};
use super::line_reader::LineReader;
use crate::TestStatus;
use crate::limits::Budget;
use crate::run::{Run, Runner};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
}

#[derive(Default)]
pub struct GoJsonReader {
    open: BTreeMap<String, Package>,
    ended: Vec<Package>,
}

impl LineReader for GoJsonReader {
    fn runner(&self) -> Runner {
        Runner::Go
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        if !line.starts_with("{\"Time\":") && !line.starts_with("{\"Action\":") {
            return;
        }
        let Ok(Event { action, package: path, test }) = serde_json::from_str(line) else { return };
        let status = match action.as_str() {
            "start" | "run" => None,
            "pass" => Some(TestStatus::Passed),
            "fail" => Some(TestStatus::Failed),
            "skip" => Some(TestStatus::Skipped),
            _ => return,
        };
        if !self.open.contains_key(&path) {
            budget.admit_text(path.len() + size_of::<Package>());
        }
        let package = self.open.entry(path.clone()).or_default();
        match (test, status) {
            (Some(test), None) => package.start(&test, budget),
            (Some(test), Some(status)) => package.end(&test, status),
            (None, Some(status)) => {
                package.verdict = Some((path.clone(), status != TestStatus::Failed));
                self.ended.extend(self.open.remove(&path));
            }
            (None, None) => {}
        }
    }

    fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    fn finish(&mut self, budget: &mut Budget) -> Vec<Run> {
        let unfinished = std::mem::take(&mut self.open).into_values();
        runs_of(self.ended.drain(..).chain(unfinished), budget)
    }
}
