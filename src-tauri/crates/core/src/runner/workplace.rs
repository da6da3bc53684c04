//! What a run does to the project itself: its worktree, the ticks in its list, and its branch.

use perigee_ralph::checkpoint::{self, Author};
use perigee_ralph::run::{Ending, Event, Step, ledger};
use perigee_ralph::words::ending;
use perigee_ralph::{check, tasks, worktree};

use super::{Flow, Runner};
use crate::sign_in::withheld_variables;
use crate::{Code, Problem, Result, RunStatus, excerpt, words};

impl Runner {
    pub(super) async fn set_up(&mut self) -> Flow<Event> {
        self.prune_checkpoints().await;
        let days = self.settings.keep_checkpoints_days;
        if let Err(problem) = worktree::prune(self.perigee.store(), days).await {
            tracing::warn!("Old worktrees could not be removed: {problem}");
        }
        if let Some(apart) = self.spec.apart.clone() {
            self.report(RunStatus::Running, "Setting up its worktree.", None)?;
            apart.worktree.create().await?;
            if let Some(command) = &apart.setup {
                let variables = withheld_variables(self.spec.sign_in);
                let running =
                    check::run(command, &self.spec.dir, &variables, self.limits.check, |_| {});
                let result = self.heeding(running).await??;
                if result.exit_code != Some(0) {
                    let said = ending(&result.output, 500);
                    let message = format!("The set-up command `{command}` failed: {said}");
                    let fix =
                        format!("Try it in {}, then resume the run.", self.spec.dir.display());
                    return Err(Problem::new(Code::SetupFailed, message, fix).into());
                }
            }
        }
        self.report(RunStatus::Running, "Taking the first checkpoint.", None)?;
        self.checkpoints().await?;
        Ok(Event::SetUp)
    }

    async fn prune_checkpoints(&self) {
        if let Err(problem) = checkpoint::prune(self.perigee.store(), (&self.settings).into()).await
        {
            tracing::warn!("Old checkpoints could not be removed: {problem}");
        }
    }

    /// Makes the list say what is verified, whatever the agent has ticked. The task at `first` was
    /// at hand until now.
    pub(super) async fn keep_list(&mut self, first: usize) {
        let ticked = self.write_ticks().await;
        self.warn_of(ticked, "The task list could not be ticked");
        if let Some(task) =
            self.spec.tasks().get(first).filter(|_| first < self.progress.tasks_done)
        {
            self.commit(&task.title.clone()).await;
        }
    }

    async fn write_ticks(&mut self) -> Result<()> {
        self.checkpoints().await?;
        let (Some(list), done) = (&self.spec.list, self.progress.tasks_done) else { return Ok(()) };
        let ticks: Vec<_> =
            list.tasks.iter().enumerate().map(|(at, task)| (task, at < done)).collect();
        let survey = tasks::survey(&list.path, &ticks)?;
        match &self.checkpoints {
            _ if survey.is_right => {}
            None => tasks::set_ticks(&list.path, &ticks)?,
            Some(checkpoints) => {
                checkpoints.begin(self.progress.iteration, Author::Perigee).await?;
                let ticked = tasks::set_ticks(&list.path, &ticks);
                checkpoints.end().await.and(ticked)?;
            }
        }
        self.spec.list.iter_mut().for_each(|list| list.dropped = survey.dropped.clone());
        for task in survey.dropped {
            self.warn(format!(
                "\"{}\" is gone from the task list, but stays a task of this run.",
                task.title
            ));
        }
        Ok(())
    }

    /// Completes the record of a run that ends, wherever it stands. Nothing here changes the outcome.
    pub(super) async fn tidy(&mut self, ending: &Ending) {
        if self.progress.step == Step::SetUp {
            return;
        }
        let step = self.progress.step.clone();
        let recorded = async {
            if step == Step::Turn {
                self.after_turn().await?;
            } else if let Some(checkpoints) = &self.checkpoints {
                // The run may have been cancelled during a check.
                checkpoints.close().await?;
            }
            if matches!(step, Step::Turn | Step::Check(_)) && self.progress.has_sent() {
                self.record_work().await?;
                self.record_tokens().await?;
            }
            Ok(())
        };
        let recorded = recorded.await;
        self.warn_of(recorded, "The last turn could not be recorded");
        if matches!(step, Step::Turn | Step::Check(_)) {
            self.keep_list(self.progress.tasks_done).await;
        }
        let subject = excerpt(&self.spec.task, 60);
        let outcome = words::name(ending.outcome);
        self.commit(&format!("{subject}\n\nPerigee run {}: {outcome}.", self.id)).await;
        self.prune_checkpoints().await;
    }

    async fn commit(&mut self, message: &str) {
        let Some(apart) = &self.spec.apart else { return };
        let committed = apart.worktree.commit(&perigee_base::redact::secrets(message)).await;
        self.warn_of(committed.map(drop), "The work could not be committed to its branch");
    }

    /// For what must be on the receipt, but is no reason to stop.
    fn warn_of(&mut self, result: Result<()>, what: &str) {
        let Err(problem) = result else { return };
        self.warn(format!("{what}. {}", problem.message));
    }

    pub(super) fn warn(&mut self, warning: String) {
        tracing::warn!("Run {}: {warning}", self.id);
        if !self.spec.warnings.contains(&warning) {
            self.spec.warnings.push(warning);
            let _ = ledger::claim(self.perigee.store(), &self.id, &self.spec);
        }
    }
}
