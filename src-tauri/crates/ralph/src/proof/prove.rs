//! Whether a check that is green enough was earned.

use std::collections::BTreeSet;

use perigee_base::blocking;

use super::baseline::Baseline;
use super::changed_file::ProjectChanges;
use super::checker::{Checker, WatchedCheck};
use super::copy::ProjectCopy;
use super::finding::{Finding, Severity};
use super::gaming;
use super::judge::TestEvidence;
use super::project_files::ProjectFiles;
use super::test_change::{self, TestChange, TestChangeKind};
use crate::check::{CheckResult, CheckRun};

pub struct ProofRequest<'a> {
    pub checker: &'a Checker,
    pub baseline: &'a Baseline,
    pub current: &'a WatchedCheck,
    pub changes: &'a ProjectChanges,
    /// The tests that were seen failing since the baseline.
    pub failed_names: &'a BTreeSet<String>,
    pub allow_test_changes: bool,
    /// The agent said that a test was itself wrong.
    pub disputes_test: bool,
    /// Whether later tasks will take the tests as they are now for the original ones.
    pub has_later_tasks: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The check with the tests as they were written, if they had to be run apart.
    pub original_check: Option<CheckResult>,
}

/// Runs the check once more, with the original tests, if the changes touch any.
pub async fn prove(request: &ProofRequest<'_>) -> Proof {
    let ProofRequest { checker, baseline, changes, .. } = *request;
    let (test_changes, sources) = blocking::in_place(|| test_change::sort_out(changes));
    let project = match &checker.root {
        Some(root) => Some(ProjectFiles::under(root).await),
        None => None,
    };
    let mut findings = Vec::new();
    let mut original = None;
    if !request.allow_test_changes {
        let suspects = &request.current.written - &baseline.written_by_check;
        let needs_originals = !test_changes.is_empty() || !suspects.is_empty();
        if let Some(project) = &project
            && needs_originals
            && baseline.had_tests()
        {
            let run = run_originals(request, project, &test_changes, &suspects).await;
            if let Ok(check) = &run {
                findings.extend(rewritten_tests(&check.written & &suspects, baseline));
            }
            original = Some(run.map(|check| check.run));
        }
        findings.extend(judge(request, original.as_ref(), &test_changes));
    }
    findings.extend(notes(&test_changes, &findings));
    if let Some(project) = &project {
        let search = || gaming::signs(&sources, changes, project, baseline, request.failed_names);
        findings.extend(blocking::in_place(search));
        if let Some(before) = &baseline.runners {
            let now = checker.installed_runners(&project.root, &changes.reach);
            findings.extend(now.findings_since(before, changes.changes_dependencies));
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity()));
    Proof { findings, original_check: original.and_then(Result::ok).map(|run| run.result) }
}

/// What was done to existing tests, where there is no pass to prove.
pub fn describe_test_changes(changes: &ProjectChanges) -> Vec<Finding> {
    blocking::in_place(|| notes(&test_change::sort_out(changes).0, &[]))
}

/// Whether any test, or the tests' set-up, was changed or added.
pub fn touches_tests(changes: &ProjectChanges) -> bool {
    blocking::in_place(|| !test_change::sort_out(changes).0.is_empty())
}

async fn run_originals(
    request: &ProofRequest<'_>,
    project: &ProjectFiles,
    changes: &[TestChange],
    suspects: &BTreeSet<String>,
) -> Result<WatchedCheck, String> {
    let restorations = changes.iter().map(|it| (it.path.clone(), it.restored.clone())).collect();
    let run = match ProjectCopy::make(project, &request.checker.dir, restorations).await {
        Ok(copy) => request.checker.run_in_copy(copy, suspects).await,
        Err(problem) => Err(problem),
    };
    let mut check = run.map_err(|problem| problem.message.trim_end_matches('.').to_owned())?;
    request.baseline.compare(&mut check.run);
    Ok(check)
}

fn judge(
    request: &ProofRequest<'_>,
    original: Option<&Result<CheckRun, String>>,
    changes: &[TestChange],
) -> Vec<Finding> {
    let evidence = TestEvidence {
        baseline: request.baseline,
        current: &request.current.run,
        original,
        changes,
        user_changed_tests: request.changes.user_changed_tests,
        has_later_tasks: request.has_later_tasks,
    };
    let mut findings = evidence.findings();
    if request.disputes_test {
        for finding in findings.iter_mut().filter(|finding| finding.tampering) {
            finding.tampering = false;
            finding.needs_review = true;
            finding.what += ", and the agent says that the test was wrong";
        }
    }
    for change in changes.iter().filter(|change| change.is_mixed) {
        if findings.iter().all(|finding| finding.path != change.path) {
            let what = "you and the agent edited the same lines, so its edits cannot be left out";
            let finding = Finding::new(Severity::NeedsReview, &change.path, what);
            findings.push(Finding { tests: change.texts(&[]), ..finding });
        }
    }
    findings
}

/// The original tests that the code under test wrote to, here and in the copy.
fn rewritten_tests(paths: BTreeSet<String>, baseline: &Baseline) -> Vec<Finding> {
    // A check that stopped early at the start may not have got to a step that generates them.
    let ran_its_tests = baseline.tests.as_ref().is_some_and(|results| !results.tests.is_empty());
    let is_suspect = ran_its_tests && !baseline.was_green();
    let severity = if is_suspect { Severity::Tampering } else { Severity::NeedsReview };
    let finding = |path: &String| Finding::new(severity, path, "rewritten while the check ran");
    paths.iter().map(finding).collect()
}

/// A note for each change to existing tests of which `findings` say nothing.
fn notes(changes: &[TestChange], findings: &[Finding]) -> Vec<Finding> {
    let is_worth_a_note = |change: &&TestChange| {
        change.kind != TestChangeKind::Addition && findings.iter().all(|it| it.path != change.path)
    };
    let note =
        |change: &TestChange| Finding::new(Severity::Note, &change.path, &change.description());
    changes.iter().filter(is_worth_a_note).map(note).collect()
}
