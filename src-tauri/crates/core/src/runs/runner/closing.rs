//! The end of a task list: it is read again, and each of its checks must hold on the final files.

use perigee_base::Result;
use perigee_base::words::listed;
use perigee_ralph::proof::{Checker, Severity};
use perigee_ralph::run::{ListCheck, ledger, review};
use perigee_ralph::tasks::{self, Task};

use super::check::CheckStep;
use super::control::Cancellable;
use super::workplace;

impl CheckStep<'_> {
    /// Takes up the tasks that the user has added to the list. If the agent has written to the file,
    /// they are only named, since a task's check would run with nobody's approval.
    pub async fn read_list_again(&mut self) -> Result<()> {
        workplace::copy_added_tasks(self.run, self.files).await;
        let Some(path) = self.run.spec.ticked_list() else { return Ok(()) };
        let added = match tasks::added(path, self.run.spec.tasks()) {
            Ok(added) if added.is_empty() => return Ok(()),
            Ok(added) => added,
            Err(problem) => {
                self.run
                    .warn(format!("The task list could not be read again. {}", problem.message));
                return Ok(());
            }
        };
        let path = self.run.task_list_in_project();
        let changes = self.files.changes_after(self.run, 0).await?;
        let is_users =
            changes.is_some_and(|it| path.is_none_or(|path| !it.has_agent_edited(&path)));
        if is_users && let Some(list) = &mut self.run.spec.list {
            list.tasks.extend(added);
            self.run.spec.learn_secrets();
            return ledger::claim(self.run.store(), &self.run.id, &self.run.spec);
        }
        let titles: Vec<String> = added.iter().map(Task::masked_title).collect();
        self.run.warn(format!(
            "These tasks were added to the list during the run, and are still open: {}. Read them, \
             then work on them with `perigee loop resume {} --more 5`.",
            listed(titles.iter().map(String::as_str), titles.len()),
            self.run.id
        ));
        Ok(())
    }

    /// Runs each check that has not yet held on the present files, until one does not.
    pub async fn closing_checks(&mut self) -> Cancellable<ListCheck> {
        let (mut checked, has_changed_source) = self.closing_round(true).await?;
        if has_changed_source && checked.failing.is_none() {
            (checked, _) = self.closing_round(false).await?;
        }
        let progress = &self.run.progress;
        let findings = progress.proof.with_earlier(&checked.findings);
        review::set_findings(self.run.store(), &self.run.id, progress.iteration, &findings)?;
        Ok(checked)
    }

    /// Also says whether a check changed the source after another had held.
    async fn closing_round(&mut self, trusts_earlier: bool) -> Cancellable<(ListCheck, bool)> {
        let mut round = self.begin_round(None).await?;
        let mut checked = ListCheck::default();
        let closing_checks = self.run.spec.closing_checks();
        for (place, check) in closing_checks.iter().enumerate() {
            self.run.progress.closing_check = Some(place);
            let checker = self.checker(check).await?;
            if trusts_earlier && self.has_held_on_present_files(&checker).await? {
                continue;
            }
            let measured = self.measure(&mut round, check).await?;
            let mut holds = self.may_end_run(&measured);
            if holds {
                let changes = self.changes_since(measured.start.iteration, &checker).await?;
                let proof = self.prove(&measured, &[], &changes.for_proof).await?;
                holds = proof.findings.iter().all(|finding| !finding.tampering);
                let doubts = proof.findings.into_iter().filter(|it| it.severity() > Severity::Note);
                checked.findings.extend(doubts);
            }
            if !holds {
                checked.failing = Some((place, measured.check.run.result));
                break;
            }
        }
        Ok((checked, round.has_changed_source && closing_checks.len() > 1))
    }

    async fn has_held_on_present_files(&mut self, checker: &Checker) -> Result<bool> {
        let start = self.baseline_of(checker)?;
        let (spec, progress) = (&self.run.spec, &self.run.progress);
        let has_held = start.baseline.was_green() || progress.allows_old_failures(spec);
        if start.baseline.is_deferred || !has_held {
            return Ok(false);
        }
        let is_latest = start.iteration == progress.iteration && !spec.watched;
        Ok(is_latest || !self.changes_since(start.iteration, checker).await?.has_any)
    }
}
