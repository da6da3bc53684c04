//! What the readers of output have in common.

use crate::TestStatus;
use crate::limits::Budget;
use crate::run::{Counts, Run, Runner};

/// Reads one runner's lines from one stream.
pub trait LineReader: Send {
    /// The runner to name if the budget runs out.
    fn runner(&self) -> Runner;

    fn read(&mut self, line: &str, budget: &mut Budget);

    /// Says whether a run is under way. What looks like another runner is then a test's output.
    fn is_open(&self) -> bool;

    fn finish(&mut self, budget: &mut Budget) -> Vec<Run>;
}

/// Adds up a summary such as `1 failed, 2 passed`, and gives nothing if it counts no tests.
pub fn count_outcomes(summary: &str, status_of: fn(&str) -> Option<TestStatus>) -> Option<Counts> {
    let mut counts = None;
    for part in summary.split([',', '|']) {
        let (number, outcome) = part.trim().split_once(' ')?;
        let number = number.parse().ok()?;
        if let Some(status) = status_of(outcome) {
            counts.get_or_insert_with(Counts::default).add(status, number);
        }
    }
    counts
}
