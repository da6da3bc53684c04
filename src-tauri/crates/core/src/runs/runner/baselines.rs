//! Takes the baseline of each check: at the start, or later in a copy of the files as they were.

use perigee_base::Result;
use perigee_ralph::check::{CheckResult, CheckStatus, NamedCheck};
use perigee_ralph::proof::{Baseline, CheckReach, Checker, WatchedCheck};
use perigee_ralph::run::baselines::{self, StoredBaseline};

use super::check::CheckStep;
use super::control::Cancellable;
use super::proving::MeasuredCheck;

impl CheckStep<'_> {
    /// Runs the checks before a first prompt. Each is its baseline, unless an earlier one is,
    /// against which there are changes to prove.
    pub async fn first_checks(&mut self) -> Cancellable<Vec<CheckResult>> {
        let at_hand = self.checks_at_hand().await?;
        // Later ones belong to no iteration.
        let mut round = self.begin_round((self.run.progress.iteration == 0).then_some(0)).await?;
        let mut ran: Vec<(Checker, WatchedCheck)> = Vec::new();
        for check in &at_hand {
            let do_others_pass = ran.iter().all(|(_, other)| other.run.result.has_passed());
            // Without checkpoints, the files of the start cannot be had later.
            if check.is_final && !do_others_pass && self.run.spec.watched {
                break;
            }
            let checker = self.checker(check).await?;
            let watched = self.run_check(&mut round, &checker, None).await?;
            ran.push((checker, watched));
        }
        let mut results = Vec::new();
        for (named, (checker, mut check)) in at_hand.iter().zip(ran) {
            self.take_baseline(&checker, &mut check, named.is_final).await?;
            results.push(check.run.result);
        }
        for check in self.run.spec.checks.clone() {
            if at_hand[..results.len()].iter().all(|ran| ran.run != check.run) {
                self.defer_baseline(&check).await?;
            }
        }
        Ok(results)
    }

    async fn take_baseline(
        &mut self,
        checker: &Checker,
        check: &mut WatchedCheck,
        is_final: bool,
    ) -> Result<()> {
        let accepted = self.run.progress.accepted;
        // It must answer for the tasks that were done without it.
        let may_be_older = is_final && self.run.spec.list.is_some();
        let stored = self.stored_baseline(checker)?;
        let earlier = stored.filter(|it| may_be_older || it.iteration == accepted);
        let since = earlier.as_ref().map_or(accepted, |earlier| earlier.iteration);
        let changes = self.changes_since(since, checker).await?;
        let reach = &changes.for_proof.reach;
        let is_resumed = self.run.progress.iteration > 0;
        let has_changes_to_prove = |earlier: &StoredBaseline| {
            is_resumed && (changes.has_any || checker.has_other_packages(&earlier.baseline, reach))
        };
        match earlier.filter(has_changes_to_prove) {
            Some(earlier) => earlier.baseline.compare(&mut check.run),
            None => self.save_baseline(checker, check, reach, accepted)?,
        }
        Ok(())
    }

    /// Notes where the changes begin for a check that does not run yet.
    async fn defer_baseline(&mut self, check: &NamedCheck) -> Result<()> {
        let checker = self.checker(check).await?;
        let iteration = self.run.progress.accepted;
        let is_kept =
            |it: StoredBaseline| self.run.spec.list.is_some() || it.iteration == iteration;
        if self.run.progress.iteration > iteration
            || self.stored_baseline(&checker)?.is_some_and(is_kept)
        {
            return Ok(());
        }
        let reach = self.changes_since(iteration, &checker).await?.for_proof.reach;
        let baseline = checker.deferred_baseline(&reach).await;
        self.store_baseline(&checker, &StoredBaseline { iteration, baseline })
    }

    /// The check's baseline, or a deferred one if none was kept.
    pub fn baseline_of(&self, checker: &Checker) -> Result<StoredBaseline> {
        if let Some(stored) = self.stored_baseline(checker)? {
            return Ok(stored);
        }
        let progress = &self.run.progress;
        let iteration = if progress.is_closing(&self.run.spec) { 0 } else { progress.accepted };
        let status = self.previous_result(checker).map_or(CheckStatus::Failed, |it| it.status);
        let start = StoredBaseline { iteration, baseline: Baseline::deferred(status) };
        self.store_baseline(checker, &start)?;
        Ok(start)
    }

    /// Runs a check on the files as they were, if its baseline is deferred and can now decide
    /// something. If that cannot be done, `measured` says why.
    pub async fn complete_baseline(&mut self, measured: &mut MeasuredCheck) -> Cancellable<()> {
        let MeasuredCheck { checker, start, check, missing_baseline } = measured;
        let allows_old_failures = self.run.progress.allows_old_failures(&self.run.spec);
        if !start.baseline.is_deferred || !(check.run.result.has_passed() || allows_old_failures) {
            return Ok(());
        }
        let Some(changes) = self.files.changes_after(self.run, start.iteration).await? else {
            return Ok(());
        };
        let has_nothing_to_compare = check.run.result.has_passed()
            && check.run.tests.is_none()
            && changes.for_proof(&checker.command).await?.files.is_empty();
        if has_nothing_to_compare {
            return Ok(());
        }
        let activity = format!("Running `{}` on the original files.", checker.command);
        self.run.show_activity(&activity)?;
        let in_copy = async {
            // In a conversation, only what failed before the turn is excused, whoever seems to
            // have edited during it.
            let copy = if self.run.spec.agent.is_conversation() {
                changes.copy_of_start().await?
            } else {
                changes.copy_without_agent().await?
            };
            checker.run_in_copy(copy).await
        };
        let in_copy = self.control.unless_cancelled(Box::pin(in_copy)).await?;
        match in_copy {
            Ok(mut copy) if copy.left_out.is_empty() || copy.check.run.result.has_passed() => {
                self.excuse_missing_tests(&mut copy.check.run.result);
                start.baseline.complete(&copy.check);
                start.baseline.compare(&mut check.run);
                self.store_baseline(checker, start)?;
            }
            Ok(_) => *missing_baseline = Some("the project is too large to copy".to_owned()),
            Err(problem) => *missing_baseline = Some(problem.message.trim_end_matches('.').into()),
        }
        Ok(())
    }

    pub fn save_baseline(
        &self,
        checker: &Checker,
        check: &WatchedCheck,
        reach: &CheckReach,
        iteration: u32,
    ) -> Result<()> {
        let baseline = checker.baseline(check, reach);
        self.store_baseline(checker, &StoredBaseline { iteration, baseline })
    }

    pub fn store_baseline(&self, checker: &Checker, stored: &StoredBaseline) -> Result<()> {
        baselines::save(self.run.store(), &self.run.id, &checker.command, stored)
    }

    fn stored_baseline(&self, checker: &Checker) -> Result<Option<StoredBaseline>> {
        let accepted = self.run.progress.accepted;
        baselines::load(self.run.store(), &self.run.id, &checker.command, accepted)
    }
}
