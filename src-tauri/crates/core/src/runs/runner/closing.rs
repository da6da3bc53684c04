//! The end of a task list: it is read again, and each of its checks must hold on the final files.

use perigee_base::Result;
use perigee_base::words::listed;
use perigee_ralph::check::CheckStatus;
use perigee_ralph::proof::{Baseline, Severity};
use perigee_ralph::run::baselines::StoredBaseline;
use perigee_ralph::run::{ListCheck, Until, ledger, review};
use perigee_ralph::tasks::{self, Task};

use super::check::CheckStep;
use super::control::Cancellable;

impl CheckStep<'_> {
    /// Takes up the tasks that the user has added to the list. If the agent has written to the file,
    /// they are only named, since a task's check would run with nobody's approval.
    pub async fn read_list_again(&mut self) -> Result<()> {
        let Some(list) = &self.run.spec.list else { return Ok(()) };
        let added = match tasks::added(&list.path, &list.tasks) {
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
             then take them up with `perigee loop resume {} --more 5`.",
            listed(titles.iter().map(String::as_str), titles.len()),
            self.run.id
        ));
        Ok(())
    }

    /// Runs each check that has not yet held on the present files, until one does not.
    pub async fn closing_checks(&mut self) -> Cancellable<ListCheck> {
        let commands: Vec<String> =
            self.run.spec.closing_checks().into_iter().map(str::to_owned).collect();
        let mut checked = ListCheck::default();
        for (place, command) in commands.iter().enumerate() {
            let checker = self.checker(command).await?;
            let stored = self.stored_baseline(&checker)?;
            let has_run = stored.is_some();
            let StoredBaseline { iteration, baseline } = stored.unwrap_or(StoredBaseline {
                iteration: 0,
                baseline: Baseline::with_status(CheckStatus::Passed),
            });
            let allows_old_failures = self.run.spec.until == Until::NoNewFailures
                && self.run.spec.check.as_ref() == Some(command);
            let has_held = has_run && (baseline.was_green() || allows_old_failures);
            let is_latest = iteration == self.run.progress.iteration && !self.run.spec.watched;
            if has_held && (is_latest || !self.changes_since(iteration, &checker).await?.has_any) {
                continue;
            }
            let check = self.run_check(&checker, Some(&baseline), None).await?;
            let changes = self.changes_since(iteration, &checker).await?;
            let is_as_before = self.standing(&baseline, &check, &changes).fails_only_as_before;
            let mut holds = check.run.result.has_passed() || (allows_old_failures && is_as_before);
            if holds {
                let proof = self.prove(&checker, &baseline, &check, &changes.for_proof).await?;
                holds = proof.findings.iter().all(|finding| !finding.tampering);
                let doubts = proof.findings.into_iter().filter(|it| it.severity() > Severity::Note);
                checked.findings.extend(doubts);
            }
            if !holds {
                checked.failing = Some((place, check.run.result));
                break;
            }
        }
        let findings = self.run.progress.proof.with_earlier(&checked.findings);
        review::set_findings(
            self.run.store(),
            &self.run.id,
            self.run.progress.iteration,
            &findings,
        )?;
        Ok(checked)
    }
}
