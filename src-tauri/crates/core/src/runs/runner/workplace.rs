//! What a run does to the project itself: its worktree, the ticks in its list, and its branch.

use perigee_base::words::{self, excerpt};
use perigee_base::{Code, Problem, Result, redact};
use perigee_checkpoints::Author;
use perigee_ralph::run::{Ending, baselines};
use perigee_ralph::{check, tasks, worktree};

use super::active_run::ActiveRun;
use super::control::{Cancellable, RunControl};
use super::file_evidence::FileEvidence;
use crate::runs::sign_in::withheld_variables;

/// Prunes what old runs left, makes the run's worktree if it has one, and opens its checkpoints.
pub async fn set_up(
    run: &mut ActiveRun,
    files: &mut FileEvidence,
    control: &RunControl,
) -> Cancellable<()> {
    prune_checkpoints(run).await;
    if let Err(problem) = worktree::prune(run.store(), run.settings.keep_checkpoints_days).await {
        tracing::warn!("Old worktrees could not be removed: {problem}");
    }
    if let Some(own_worktree) = run.spec.own_worktree.clone() {
        run.show_activity("Setting up its worktree.")?;
        own_worktree.worktree.create().await?;
        if let Some(command) = &own_worktree.setup {
            control.unless_cancelled(run_setup_command(run, command)).await??;
        }
    }
    run.show_activity("Taking the first checkpoint.")?;
    files.checkpoints(run).await?;
    Ok(())
}

/// Makes the list say what is verified, whatever the agent has ticked. `task_at_hand` is the place
/// of the task that was worked on until now.
pub async fn update_task_list(run: &mut ActiveRun, files: &mut FileEvidence, task_at_hand: usize) {
    let ticked = write_ticks(run, files).await;
    run.warn_if_failed(ticked, "The task list could not be ticked");
    if task_at_hand < run.progress.tasks_done
        && let Some(task) = run.spec.tasks().get(task_at_hand)
    {
        commit(run, &task.masked_title()).await;
    }
}

/// Commits the work of a run that has ended to its branch, if it has one.
pub async fn leave(run: &mut ActiveRun, ending: &Ending) {
    let subject = excerpt(&run.spec.task, 60);
    let outcome = crate::runs::words::name(ending.outcome);
    commit(run, &format!("{subject}\n\nPerigee run {}: {outcome}.", run.id)).await;
    prune_checkpoints(run).await;
}

async fn run_setup_command(run: &ActiveRun, command: &str) -> Result<()> {
    let dir = &run.spec.dir;
    let variables = withheld_variables(run.spec.agent.sign_in());
    let result = check::run(command, dir, &variables, run.limits().check, |_| {}).await?;
    if result.exit_code == Some(0) {
        return Ok(());
    }
    let last_words = words::ending(&result.output, 500);
    let message = format!("The set-up command `{command}` failed: {last_words}");
    let fix = format!("Try it in {}, then resume the run.", dir.display());
    Err(Problem::new(Code::SetupFailed, message, fix))
}

async fn prune_checkpoints(run: &ActiveRun) {
    if let Err(problem) = baselines::prune(run.store(), run.settings.keep_checkpoints_days) {
        tracing::warn!("Old test results could not be removed: {problem}");
    }
    if let Err(problem) = perigee_checkpoints::prune(
        run.store(),
        (&run.settings).into(),
        perigee_ralph::run::ledger::last_active,
    )
    .await
    {
        tracing::warn!("Old checkpoints could not be removed: {problem}");
    }
}

async fn write_ticks(run: &mut ActiveRun, files: &mut FileEvidence) -> Result<()> {
    let checkpoints = files.checkpoints(run).await?;
    let Some(list) = &mut run.spec.list else { return Ok(()) };
    let done = run.progress.tasks_done;
    let ticks: Vec<_> = list.tasks.iter().enumerate().map(|(at, task)| (task, at < done)).collect();
    let survey = tasks::survey(&list.path, &ticks)?;
    match checkpoints {
        _ if survey.is_right => {}
        None => tasks::set_ticks(&list.path, &ticks)?,
        Some(checkpoints) => {
            checkpoints.begin(run.progress.iteration, Author::Perigee).await?;
            let ticked = tasks::set_ticks(&list.path, &ticks);
            checkpoints.end().await.and(ticked)?;
        }
    }
    list.dropped.clone_from(&survey.dropped);
    for task in survey.dropped {
        let title = task.masked_title();
        run.warn(format!("\"{title}\" is gone from the task list, but stays a task of this run."));
    }
    Ok(())
}

async fn commit(run: &mut ActiveRun, message: &str) {
    let Some(own_worktree) = &run.spec.own_worktree else { return };
    let committed = own_worktree.worktree.commit(&redact::secrets(message)).await;
    run.warn_if_failed(committed.map(drop), "The work could not be committed to its branch");
}
