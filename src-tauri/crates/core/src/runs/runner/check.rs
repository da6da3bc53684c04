//! Runs a run's check, and shows it as it goes.

use std::time::{Duration, SystemTime};

use futures::future::join;
use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::check::{CheckResult, CheckStatus};
use perigee_ralph::proof::{Baseline, Checker, WatchedCheck};
use perigee_ralph::run::{Until, ledger};
use tokio::time::timeout;

use super::active_run::ActiveRun;
use super::control::{Cancellable, RunControl};
use super::file_evidence::FileEvidence;
use super::quota_meter::QuotaMeter;
use crate::runs::sign_in::withheld_variables;

const BETWEEN_BEATS: Duration = Duration::from_millis(200);

/// What a step that runs checks works with.
pub struct CheckStep<'a> {
    pub run: &'a mut ActiveRun,
    pub files: &'a mut FileEvidence,
    pub quota: &'a mut QuotaMeter,
    pub control: &'a RunControl,
}

impl CheckStep<'_> {
    pub async fn checker(&mut self, command: &str) -> Result<Checker> {
        let checkpoints = self.files.checkpoints(self.run).await?;
        Ok(Checker {
            command: command.to_owned(),
            dir: self.run.spec.dir.clone(),
            root: checkpoints.map(|checkpoints| checkpoints.root().to_owned()),
            variables: withheld_variables(self.run.spec.agent.sign_in()),
            timeout: self.run.limits().check,
        })
    }

    /// The check at hand, if the run has one. If not, this is the time to read the quota.
    pub async fn checker_at_hand(&mut self) -> Cancellable<Option<Checker>> {
        let Some(command) = self.run.progress.check(&self.run.spec).map(str::to_owned) else {
            self.control.unless_cancelled(self.quota.refresh(self.run)).await?;
            return Ok(None);
        };
        Ok(Some(self.checker(&command).await?))
    }

    /// Runs a check, and shows its output in `iteration`. Reading the quota is slow, so that is
    /// done meanwhile.
    pub async fn run_check(
        &mut self,
        checker: &Checker,
        baseline: Option<&Baseline>,
        iteration: Option<u32>,
    ) -> Cancellable<WatchedCheck> {
        let Self { run, files, quota, control } = self;
        let checkpoints = files.checkpoints(run).await?;
        if let Some(checkpoints) = checkpoints {
            checkpoints.begin(run.progress.iteration, Author::Check).await?;
        }
        run.show_activity(&format!("Running `{}`.", checker.command))?;
        let started_at = SystemTime::now();
        let running = checker.run(|so_far| drop(show(run, iteration, &so_far)));
        let checking = in_span(checkpoints, running);
        let (checked, ()) = control.unless_cancelled(join(checking, quota.refresh(run))).await?;
        let work =
            perigee_policy::Work { started_at, ended_at: Some(SystemTime::now()), files: None };
        run.own_work.note_work(&format!("check at {started_at:?}"), work);
        let mut check = checked??;
        let result = &mut check.run.result;
        if result.status == CheckStatus::NoTests && run.spec.until == Until::Build {
            let has_succeeded = result.exit_code == Some(0);
            result.status = if has_succeeded { CheckStatus::Passed } else { CheckStatus::Failed };
        }
        if let Some(baseline) = baseline {
            baseline.compare(&mut check.run);
        }
        show(run, iteration, &check.run.result)?;
        Ok(check)
    }
}

/// Shows a check in an iteration. One that belongs to none is not shown.
pub fn show(run: &ActiveRun, iteration: Option<u32>, result: &CheckResult) -> Result<()> {
    match iteration {
        Some(iteration) => ledger::set_check(run.store(), &run.id, iteration, Some(result)),
        None => Ok(()),
    }
}

/// Does `job` and then closes the open span. Until then it keeps noting that the job is at work,
/// in case this process is killed.
async fn in_span<T>(checkpoints: Option<&Checkpoints>, job: impl Future<Output = T>) -> Result<T> {
    let Some(checkpoints) = checkpoints else { return Ok(job.await) };
    let mut job = std::pin::pin!(job);
    loop {
        checkpoints.beat();
        if let Ok(done) = timeout(BETWEEN_BEATS, &mut job).await {
            checkpoints.close().await?;
            return Ok(done);
        }
    }
}
