//! What is known of an iteration when it is judged, and what is kept of that for later ones.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Work;
use crate::check::{CheckResult, CheckRun};
use crate::proof::{Finding, Severity, failed_tests};
use crate::stuck::Footprint;

const MOST_FAILED_NAMES: usize = 200;
const MOST_EARLIER_NOTES: usize = 100;

/// What is known after a turn.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// Of each check that ran.
    pub checks: Vec<CheckResult>,
    pub standing: Standing,
    /// Those about the task at hand, and about protected paths.
    pub findings: Vec<Finding>,
    /// `None` if the files are not watched.
    pub work: Option<Work>,
    pub footprint: Footprint,
}

/// How the checks and the files compare with the start of the run, or of the task at hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub was_green_at_start: bool,
    /// Work of the agent's stands, or the files are not watched.
    pub has_changed: bool,
    /// Each check that is red is so only where it was red then.
    pub fails_only_as_before: bool,
    /// The check is red as it was then, when it named no tests.
    pub cannot_be_compared: bool,
}

/// What the checks of a list came to, once all its tasks were done.
#[derive(Clone, Debug, Default)]
pub struct ListCheck {
    /// The first that does not hold, and its place among [`super::RunSpec::closing_checks`].
    pub failing: Option<(usize, CheckResult)>,
    pub findings: Vec<Finding>,
}

/// What earlier checks have shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProofMemory {
    /// The masked commands of the checks that have changed their result while no file changed.
    pub flaky_checks: BTreeSet<String>,
    /// Tests that were seen failing during the task at hand.
    pub failed_names: BTreeSet<String>,
    /// The agent has said, during the task at hand, that a test is wrong.
    pub disputes_test: bool,
    /// Those of the tasks that are done.
    pub earlier_findings: Vec<Finding>,
}

impl ProofMemory {
    pub fn note_failures(&mut self, check: &CheckRun) {
        let names = check.tests.iter().flat_map(failed_tests).map(|(_, test)| test.name.clone());
        let room = MOST_FAILED_NAMES.saturating_sub(self.failed_names.len());
        self.failed_names.extend(names.take(room));
    }

    /// The findings of the tasks that are done together with `more`, the gravest first.
    pub fn with_earlier(&self, more: &[Finding]) -> Vec<Finding> {
        let is_known = |finding: &&Finding| {
            self.earlier_findings
                .iter()
                .any(|it| it.path == finding.path && it.what == finding.what)
        };
        let mut all = self.earlier_findings.clone();
        all.extend(more.iter().filter(|finding| !is_known(finding)).cloned());
        all.sort_by_key(|finding| std::cmp::Reverse(finding.severity()));
        all
    }

    /// Keeps the findings of a task that is done, and forgets the rest of it.
    pub(super) fn finish_task(&mut self, findings: &[Finding]) {
        let mut all = self.with_earlier(findings);
        let for_review = all.iter().filter(|it| it.severity() > Severity::Note).count();
        all.truncate(for_review + MOST_EARLIER_NOTES);
        let flaky_checks = std::mem::take(&mut self.flaky_checks);
        *self = Self { flaky_checks, earlier_findings: all, ..Self::default() };
    }
}
