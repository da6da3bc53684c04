//! Runs one check in the project or in a copy of it, and notes which tests it wrote to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use perigee_base::process::Changes;
use perigee_base::{Result, blocking, files};
use perigee_syntax::{is_same_code, with_original_tests};

use super::baseline::Baseline;
use super::copy::ProjectCopy;
use super::installed::InstalledRunners;
use super::paths;
use super::project_files::{ProjectFiles, TestStamps, is_test_by_name};
use super::reach::CheckReach;
use crate::check::{self, CheckResult, CheckRun, CheckStatus};

/// A check, and where and how it runs.
#[derive(Clone, Debug)]
pub struct Checker {
    /// Empty if the check has none.
    pub name: String,
    pub command: String,
    pub dir: PathBuf,
    /// The top of the project's repository. `None` if its files are not to be looked at.
    pub root: Option<PathBuf>,
    pub variables: Changes,
    pub timeout: Duration,
}

/// A run of the check, and what it did to the tests.
#[derive(Clone, Debug)]
pub struct WatchedCheck {
    pub run: CheckRun,
    /// The files among the tests that were written while it ran, by their paths from the root.
    pub written: BTreeSet<String>,
    /// A digest of when the other test files were saved. `None` if it ran in a copy.
    pub saves_digest: Option<u64>,
}

/// A run of the check in a copy of the project.
pub struct CheckInCopy {
    pub check: WatchedCheck,
    /// The written files, without those that a formatter tidied and data that came out the same.
    pub rewritten: BTreeSet<String>,
    /// What was too large to be copied.
    pub left_out: Vec<String>,
}

impl Baseline {
    /// Fills a deferred baseline in with a run of its check on the files before the changes.
    pub fn complete(&mut self, check: &WatchedCheck) {
        self.status = check.run.result.status;
        self.tests.clone_from(&check.run.tests);
        self.written_by_check.clone_from(&check.written);
        self.is_deferred = false;
    }
}

impl Checker {
    pub async fn run(&self, mut on_output: impl FnMut(CheckResult) + Send) -> Result<WatchedCheck> {
        let mut stamps = TestStamps::default();
        if let Some(root) = &self.root {
            let files = ProjectFiles::under(root).await;
            stamps = blocking::in_place(|| files.stamp_tests());
        }
        let Self { name, command, dir, variables, timeout, .. } = self;
        let named = |so_far| on_output(CheckResult { name: name.clone(), ..so_far });
        let mut run = check::run_for_results(command, dir, variables, *timeout, named).await?;
        run.result.name.clone_from(name);
        let written = blocking::in_place(|| stamps.written_since());
        Ok(WatchedCheck { run, saves_digest: Some(stamps.digest_without(&written)), written })
    }

    pub async fn run_in_copy(&self, copy: ProjectCopy) -> Result<CheckInCopy> {
        let stamps = blocking::in_place(|| copy.files.stamp_tests());
        let command = copy.command(&self.command, &self.dir);
        let mut variables = copy.variables(&self.command, &self.dir).await?;
        variables.extend(self.variables.iter().cloned());
        let mut run =
            check::run_for_results(&command, &copy.dir, &variables, self.timeout, |_| {}).await?;
        run.result.name.clone_from(&self.name);
        run.result.command = perigee_base::redact::secrets(&self.command);
        run.result.output = copy.with_real_paths(&run.result.output);

        let written = blocking::in_place(|| stamps.written_since());
        let is_rewritten = |path: &&String| {
            let after = std::fs::read(copy.files.root.join(path)).ok();
            let versions = copy.first_contents(path).zip(after);
            !versions.is_some_and(|(before, after)| is_harmless_rewrite(path, &before, &after))
        };
        let rewritten = written.iter().filter(is_rewritten).cloned().collect();
        let left_out = copy.left_out.clone();
        blocking::in_place(|| drop(copy));
        let check = WatchedCheck { run, written, saves_digest: None };
        Ok(CheckInCopy { check, rewritten, left_out })
    }

    /// Makes a run of the check the baseline for later ones.
    pub fn baseline(&self, check: &WatchedCheck, reach: &CheckReach) -> Baseline {
        Baseline {
            status: check.run.result.status,
            tests: check.run.tests.clone(),
            written_by_check: check.written.clone(),
            saves_digest: check.saves_digest,
            runners: self.root.as_ref().map(|root| self.installed_runners(root, reach)),
            is_deferred: false,
        }
    }

    /// Notes what can be known of the present files without running the check.
    pub async fn deferred_baseline(&self, reach: &CheckReach) -> Baseline {
        let mut baseline = Baseline::deferred(CheckStatus::Failed);
        if let Some(root) = &self.root {
            let files = ProjectFiles::under(root).await;
            let stamps = blocking::in_place(|| files.stamp_tests());
            baseline.saves_digest = Some(stamps.digest_without(&BTreeSet::new()));
            baseline.runners = Some(self.installed_runners(root, reach));
        }
        baseline
    }

    pub(super) fn installed_runners(&self, root: &Path, reach: &CheckReach) -> InstalledRunners {
        blocking::in_place(|| InstalledRunners::find(&self.dir, root, reach))
    }

    /// Whether packages were installed or a runner was changed since the baseline.
    pub fn has_other_packages(&self, baseline: &Baseline, reach: &CheckReach) -> bool {
        let (Some(root), Some(before)) = (&self.root, &baseline.runners) else { return false };
        self.installed_runners(root, reach) != *before
    }
}

/// A test that is written and ends as it began may have been another while it was loaded.
fn is_harmless_rewrite(path: &str, before: &[u8], after: &[u8]) -> bool {
    if !paths::is_source(path) {
        return before == after;
    }
    let (old, new) = (files::decode(before), files::decode(after));
    let keeps_tests = !is_test_by_name(path) && with_original_tests(path, &old, &new).is_none();
    before != after && (keeps_tests || is_same_code(path, &old, &new))
}
