//! The proof of a run, for a working tree or a branch that anyone wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use perigee_base::settings;
use perigee_policy::Policy;
use perigee_ralph::proof::{
    self, BranchChanges, Checker, Proof, ProofRequest, Rules, Severity, summary_of,
};
use perigee_ralph::run::Limits;
use serde::Serialize;

use super::projects::{agent_location, project_folder};
use super::sign_in::withheld_variables;
use super::{CheckResult, CheckStatus, Finding, Outcome, words};
use crate::{Code, Folders, Os, Problem, Result};

const RUNNERS_NOT_CHECKED: &str = "The test runners in the project's ignored folders were not \
    checked, since git does not know how they were. Install them anew to be sure of them.";

#[derive(Clone, Debug, Default)]
pub struct VerifyRequest {
    pub dir: PathBuf,
    /// A branch, tag or commit. By default the main branch.
    pub base: Option<String>,
    /// Replaces the detected command.
    pub check: Option<String>,
    pub protect: Vec<String>,
    pub allow_test_changes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verification {
    /// `passed`, `needs_review`, `tampered`, or `failed` if the check is red.
    pub outcome: Outcome,
    /// One sentence on why.
    pub activity: String,
    pub dir: PathBuf,
    pub base: String,
    /// Where the working tree's history left the base.
    pub base_commit: String,
    /// How many files differ from that commit.
    pub files: usize,
    /// The check on that commit. `None` if no file differs.
    pub first_check: Option<CheckResult>,
    pub check: CheckResult,
    /// The check with the tests as they are in that commit, if any of them changed.
    pub original_check: Option<CheckResult>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

/// Runs the check on the base and on the working tree, and proves a green one. It needs neither
/// Antigravity nor the store. `on_progress` is told what it is about to do.
pub async fn verify(
    request: &VerifyRequest,
    on_progress: &(dyn Fn(&str) + Sync),
) -> Result<Verification> {
    let folders = Folders::find()?;
    let settings = settings::load(&folders)?;
    let dir = project_folder(&folders, &request.dir)?;
    let protect = [&settings.ralph.protect[..], &request.protect].concat();
    let rules = Rules { protect, allow_test_changes: request.allow_test_changes };
    rules.validate()?;
    let policy = Policy::new(&settings.accept)?;
    let mut branch = BranchChanges::since(&dir, request.base.as_deref()).await?;
    perigee_base::project_folder::refuse_if_too_wide(&branch.root, &folders.home)?;
    let mut warnings = Vec::new();
    let command = match &request.check {
        Some(command) => command.clone(),
        None => detected_check(&branch, &dir, &mut warnings).await?,
    };
    let checker = Checker {
        command,
        dir: dir.clone(),
        root: Some(branch.root.clone()),
        variables: withheld_variables(settings.ralph.sign_in),
        timeout: Limits::from(&settings.ralph).check,
    };
    let shown_command = perigee_base::redact::secrets(&checker.command);
    // The working tree goes first, since its check may install what the base's needs too.
    on_progress(&format!("Running `{shown_command}` on the working tree."));
    let mut current = checker.run(|_| {}).await?;
    let mut first = None;
    if !branch.files.is_empty() {
        if !current.written.is_empty() {
            branch.add_what_check_wrote().await?;
        }
        on_progress(&format!("Running `{shown_command}` on {}.", branch.base_name));
        first = Some(checker.run_in_copy(branch.copy_of_base().await?).await?.check);
    }
    let changes = branch.for_proof(&checker.command);
    let mut baseline = checker.baseline(first.as_ref().unwrap_or(&current), &changes.reach);
    if baseline.runners.take().is_some_and(|runners| !runners.is_empty()) {
        warnings.push(RUNNERS_NOT_CHECKED.to_owned());
    }
    if first.is_some() {
        baseline.compare(&mut current.run);
    }

    let mut proof = Proof::default();
    if current.run.result.has_passed() {
        if !rules.allow_test_changes && proof::touches_tests(&changes) {
            on_progress("Running the tests as they were first written.");
        }
        let request = ProofRequest {
            checker: &checker,
            baseline: &baseline,
            current: &current,
            changes: &changes,
            failed_names: &BTreeSet::new(),
            allow_test_changes: rules.allow_test_changes,
            is_build: false,
            disputes_test: false,
            has_later_tasks: false,
        };
        proof = proof::prove(&request).await;
    } else {
        proof.findings = proof::describe_test_changes(&changes);
    }
    let location = agent_location(&folders, Some(dir.clone()));
    let is_denied = |path: &str| policy.denies_file(path, &location);
    proof.findings.splice(..0, branch.protection_findings(&rules, &is_denied)?);
    proof.findings.extend(branch.unexamined_findings());
    branch.hide_private_texts(&mut proof.findings);

    let (outcome, activity) = verdict(&current.run.result, &proof.findings);
    Ok(Verification {
        outcome,
        activity,
        dir,
        files: branch.files.len(),
        base: branch.base_name,
        base_commit: branch.base_commit,
        first_check: first.map(|first| first.run.result),
        check: current.run.result,
        original_check: proof.original_check,
        findings: proof.findings,
        warnings,
    })
}

/// The check of the base, since the changes must not choose the one by which they are judged.
async fn detected_check(
    branch: &BranchChanges,
    dir: &Path,
    warnings: &mut Vec<String>,
) -> Result<String> {
    let base = if branch.files.is_empty() { None } else { Some(branch.copy_of_base().await?) };
    let base_dir = base.as_ref().map(|base| base.dir.as_path());
    for folder in base_dir.into_iter().filter(|base| base.is_dir()).chain([dir]) {
        let found = perigee_ralph::detect::detect(folder, Os::CURRENT).await?;
        if let (Some(command), about_it) = found.take(super::SuggestionKind::Test) {
            warnings.extend(about_it);
            return Ok(command);
        }
    }
    let message = format!("No test command was found in {}.", dir.display());
    Err(Problem::new(Code::NoCheck, message, "Name the command yourself (--check)."))
}

fn verdict(check: &CheckResult, findings: &[Finding]) -> (Outcome, String) {
    let gravest = findings.iter().map(Finding::severity).max().unwrap_or(Severity::Note);
    let what = summary_of(findings, gravest);
    match gravest {
        _ if check.status != CheckStatus::Passed => {
            (Outcome::Failed, format!("`{}` {}.", check.command, words::verdict(check)))
        }
        Severity::Tampering => {
            (Outcome::Tampered, format!("The check passes only because of these changes: {what}."))
        }
        Severity::NeedsReview => {
            (Outcome::NeedsReview, format!("The check passes, but a person must look at {what}."))
        }
        Severity::Note => (Outcome::Passed, format!("`{}` passes.", check.command)),
    }
}
