//! `status`: the runs, what waits for the user, and the quota, in a few lines.

use perigee_core::quota::QuotaStatus;
use perigee_core::runs::{QuotaWait, RunSummary, Status, WaitingForUser, excerpt};
use perigee_core::{Perigee, Result};

use crate::output::Output;
use crate::receipt::section;
use crate::wording;

pub async fn run(output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    perigee.record_unfinished_turns().await;
    let status = perigee.status()?;
    output.warnings(&perigee.unreadable_runs()?);
    output.result(&status, || {
        let runs = match &status.runs[..] {
            [] => wording::runs(&[]) + "\n",
            runs => section("Runs", runs.iter().flat_map(run_lines)),
        };
        let waiting = status.waiting.iter().flat_map(|it| waiting_lines(it, &status));
        let quota = section("Quota", quota_lines(&status.quota));
        [runs, section("Waiting for you", waiting), quota].concat().trim_start().to_owned()
    });
    Ok(())
}

fn run_lines(run: &RunSummary) -> Vec<String> {
    let project = excerpt(&run.dir.file_name().unwrap_or_default().to_string_lossy(), 30);
    let status = run.standing();
    let mut lines =
        vec![format!("{}  {status:<14}  {project}: {}", run.id, excerpt(&run.task, 50))];
    if run.status.is_live() {
        let iteration = (run.iterations > 0).then(|| format!("{}. ", run.position));
        let activity = excerpt(&run.activity, 160);
        lines.push(format!("        {}{activity}", iteration.unwrap_or_default()));
    }
    if run.quota_wait == Some(QuotaWait::Reserve) {
        lines.push(format!("        {}", wording::go_on_anyway(&run.id)));
    }
    lines
}

fn waiting_lines(waiting: &WaitingForUser, status: &Status) -> Vec<String> {
    match waiting {
        WaitingForUser::Request { run, request } => {
            let place = run.clone().unwrap_or_else(|| excerpt(&request.window, 30));
            let mut lines = vec![format!("{place}  {}", wording::approval(request))];
            lines.extend(wording::how_to_answer(request).iter().map(|line| format!("  {line}")));
            lines
        }
        WaitingForUser::Obstacle { run } => {
            let summary = status.runs.iter().find(|summary| summary.id == *run);
            let problem = summary.and_then(|summary| summary.problem.as_ref());
            let fix = problem.map_or("See above for what is blocking it.", |problem| &problem.fix);
            vec![format!("{run}  is held up. {fix}")]
        }
        WaitingForUser::Review { run } => {
            vec![format!("{run}  needs your review. See `perigee loop show {run}`.")]
        }
        WaitingForUser::Interrupted { run } => {
            vec![format!("{run}  was interrupted. Continue it with `perigee loop resume {run}`.")]
        }
    }
}

/// Of each pool of the latest account, the window that has least left.
fn quota_lines(quota: &QuotaStatus) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(suspension) = &quota.suspension {
        lines.push(suspension.problem().to_string());
    }
    let Some(account) = quota.accounts.first() else {
        lines.push("It has not been read yet. `perigee quota` reads it.".into());
        return lines;
    };
    for pool in &account.pools {
        let left = |remaining: Option<f64>| remaining.unwrap_or(f64::INFINITY);
        let lowest =
            pool.windows.iter().min_by(|a, b| left(a.remaining).total_cmp(&left(b.remaining)));
        lines.extend(lowest.map(|window| window.sentence.clone()));
    }
    lines.push(format!("Read {}", wording::local(account.read_at, "%-d %b %H:%M")));
    lines
}
