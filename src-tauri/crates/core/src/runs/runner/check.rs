//! Runs a run's check, and shows it as it goes.

use std::time::{Duration, SystemTime};

use futures::future::join;
use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints};
use perigee_policy::Work;
use perigee_ralph::check::{self, CheckResult, CheckStatus};
use perigee_ralph::run::{Until, ledger};
use tokio::time::timeout;

use super::active_run::ActiveRun;
use super::control::{Cancellable, RunControl};
use super::file_evidence::FileEvidence;
use super::quota_meter::QuotaMeter;
use crate::runs::sign_in::withheld_variables;

const BETWEEN_BEATS: Duration = Duration::from_millis(200);

/// Runs the check, if the run has one, and shows it in `iteration`. Reading the quota is slow, so
/// that is done meanwhile.
pub async fn run(
    run: &mut ActiveRun,
    files: &mut FileEvidence,
    quota: &mut QuotaMeter,
    control: &RunControl,
    iteration: Option<u32>,
) -> Cancellable<Option<CheckResult>> {
    let Some(command) = run.progress.check(&run.spec).map(str::to_owned) else {
        control.unless_cancelled(quota.refresh(run)).await?;
        return Ok(None);
    };
    let checkpoints = files.checkpoints(run).await?;
    if let Some(checkpoints) = checkpoints {
        checkpoints.begin(run.progress.iteration, Author::Check).await?;
    }
    run.show_activity(&format!("Running `{command}`."))?;
    let checking = run_command(run, &command, checkpoints, iteration);
    let (result, ()) = control.unless_cancelled(join(checking, quota.refresh(run))).await?;
    Ok(Some(result?))
}

async fn run_command(
    run: &ActiveRun,
    command: &str,
    checkpoints: Option<&Checkpoints>,
    iteration: Option<u32>,
) -> Result<CheckResult> {
    let show = |result: &CheckResult| match iteration {
        Some(iteration) => ledger::set_check(run.store(), &run.id, iteration, Some(result)),
        None => Ok(()),
    };
    let variables = withheld_variables(run.spec.agent.sign_in());
    let show_so_far = |so_far| drop(show(&so_far));
    let running = async {
        let (started_at, limit) = (SystemTime::now(), run.limits().check);
        let result = check::run(command, &run.spec.dir, &variables, limit, show_so_far).await;
        let work = Work { started_at, ended_at: Some(SystemTime::now()), files: None };
        run.own_work.note_work(&format!("check at {started_at:?}"), work);
        result
    };
    let mut result = match checkpoints {
        Some(checkpoints) => in_span(checkpoints, running).await??,
        None => running.await?,
    };
    if result.status == CheckStatus::NoTests && run.spec.until == Until::Build {
        let has_succeeded = result.exit_code == Some(0);
        result.status = if has_succeeded { CheckStatus::Passed } else { CheckStatus::Failed };
    }
    show(&result)?;
    Ok(result)
}

/// Does `job` and then closes the open span. Until then it keeps noting that the job is at work,
/// in case this process is killed.
async fn in_span<T>(checkpoints: &Checkpoints, job: impl Future<Output = T>) -> Result<T> {
    let mut job = std::pin::pin!(job);
    loop {
        checkpoints.beat();
        if let Ok(done) = timeout(BETWEEN_BEATS, &mut job).await {
            checkpoints.close().await?;
            return Ok(done);
        }
    }
}
