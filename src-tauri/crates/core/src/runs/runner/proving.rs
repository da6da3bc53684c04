//! Takes a run's baseline, and judges each later check against it.

use perigee_base::Result;
use perigee_ralph::check::{CheckResult, CheckStatus};
use perigee_ralph::proof::{
    self, Baseline, CheckReach, Checker, ProjectChanges, Proof, ProofRequest, WatchedCheck,
};
use perigee_ralph::run::baselines::{self, StoredBaseline};
use perigee_ralph::run::{Standing, Until};
use perigee_ralph::turn::TurnEnd;

use super::check::{self, CheckStep};
use super::control::Cancellable;

/// How many more times a check that is known to be flaky must be green.
const CONFIRMATIONS: usize = 2;
const TURNED_GREEN: &str = "It failed on the same files before, so it is flaky.";
const FLAKY_WARNING: &str = "The check is flaky: its result changed while no file did. From then \
    on, it had to be green three times in a row.";

/// The check after a turn, before it is judged.
pub struct TurnCheck {
    pub checker: Checker,
    pub start: StoredBaseline,
    pub check: WatchedCheck,
}

/// What the check after a turn comes to.
#[derive(Default)]
pub struct JudgedCheck {
    pub result: Option<CheckResult>,
    pub standing: Standing,
    pub proof: Proof,
}

/// What has become of the files since a baseline.
pub struct ChangesSince {
    pub for_proof: ProjectChanges,
    /// Both are true where the files are not watched.
    pub has_any: bool,
    pub has_agents: bool,
}

impl CheckStep<'_> {
    /// Runs the check before a first prompt. It is the baseline, unless an earlier one is, against
    /// which there are changes to prove.
    pub async fn first_check(&mut self) -> Cancellable<Option<CheckResult>> {
        let Some(checker) = self.checker_at_hand().await? else { return Ok(None) };
        let accepted = self.run.progress.accepted;
        let earlier = self.stored_baseline(&checker)?.filter(|it| it.iteration == accepted);
        // Later ones belong to no iteration.
        let iteration = (self.run.progress.iteration == 0).then_some(0);
        let mut check = self.run_check(&checker, None, iteration).await?;
        let changes = self.changes_since(accepted, &checker).await?;
        let reach = &changes.for_proof.reach;
        let is_resumed = iteration.is_none();
        let has_changes_to_prove = |earlier: &StoredBaseline| {
            is_resumed && (changes.has_any || checker.has_other_packages(&earlier.baseline, reach))
        };
        match earlier.filter(has_changes_to_prove) {
            Some(earlier) => earlier.baseline.compare(&mut check.run),
            None => self.save_baseline(&checker, &check, reach, accepted)?,
        }
        Ok(Some(check.run.result))
    }

    /// Runs the check after a turn. `None` if the run has none.
    pub async fn turn_check(&mut self) -> Cancellable<Option<TurnCheck>> {
        let Some(checker) = self.checker_at_hand().await? else { return Ok(None) };
        let start = match self.stored_baseline(&checker)? {
            Some(start) => start,
            None => {
                // The run was begun by a version that kept no baseline, or this is a closing check.
                let latest = self.run.progress.feedback.check.as_ref();
                let status = latest.map_or(CheckStatus::Failed, |check| check.status);
                let iteration = self.run.progress.accepted;
                let start = StoredBaseline { iteration, baseline: Baseline::with_status(status) };
                baselines::save(self.run.store(), &self.run.id, &checker.command, &start)?;
                start
            }
        };
        let iteration = Some(self.run.progress.iteration);
        let check = self.run_check(&checker, Some(&start.baseline), iteration).await?;
        Ok(Some(TurnCheck { checker, start, check }))
    }

    /// Says how a check stands, and proves it if it would finish the run or its task.
    pub async fn judge(&mut self, turn: &TurnEnd, checked: TurnCheck) -> Cancellable<JudgedCheck> {
        let TurnCheck { checker, start, mut check } = checked;
        let iteration = self.run.progress.iteration;
        let changes = self.changes_since(start.iteration, &checker).await?;
        self.run.progress.proof.disputes_test |= turn.disputes_test;
        self.notice_flakiness(&checker, &start.baseline, &changes, &mut check.run.result).await?;

        let mut confirmations = if self.run.progress.proof.is_flaky { CONFIRMATIONS } else { 0 };
        let (standing, is_met) = loop {
            self.run.progress.proof.note_failures(&check.run);
            let standing = self.standing(&start.baseline, &check, &changes);
            let (spec, result) = (&self.run.spec, Some(&check.run.result));
            let is_met = self.run.progress.is_goal_met(spec, turn, result, standing);
            if !is_met || confirmations == 0 {
                break (standing, is_met);
            }
            confirmations -= 1;
            check = self.run_check(&checker, Some(&start.baseline), Some(iteration)).await?;
        };
        let proof = if is_met {
            self.prove(&checker, &start.baseline, &check, &changes.for_proof).await?
        } else {
            Proof {
                findings: proof::describe_test_changes(&changes.for_proof),
                original_check: None,
            }
        };
        if is_met && self.run.spec.list.is_some() {
            // It counts only once the task is recorded as done in this iteration.
            self.save_baseline(&checker, &check, &changes.for_proof.reach, iteration)?;
        }
        Ok(JudgedCheck { result: Some(check.run.result), standing, proof })
    }

    pub async fn prove(
        &mut self,
        checker: &Checker,
        baseline: &Baseline,
        current: &WatchedCheck,
        changes: &ProjectChanges,
    ) -> Cancellable<Proof> {
        let allow_test_changes = self.run.spec.rules.allow_test_changes;
        if !allow_test_changes && proof::touches_tests(changes) {
            self.run.show_activity("Running the tests as they were first written.")?;
        }
        let (spec, progress) = (&self.run.spec, &self.run.progress);
        let request = ProofRequest {
            checker,
            baseline,
            current,
            changes,
            failed_names: &progress.proof.failed_names,
            allow_test_changes,
            is_build: spec.until == Until::Build,
            disputes_test: progress.proof.disputes_test,
            has_later_tasks: progress.tasks_done + 1 < spec.tasks().len()
                && spec.closing_checks().len() > 1,
        };
        let mut proof = self.control.unless_cancelled(Box::pin(proof::prove(&request))).await?;
        self.files.hide_private_texts(self.run, &mut proof.findings).await?;
        Ok(proof)
    }

    pub fn stored_baseline(&self, checker: &Checker) -> Result<Option<StoredBaseline>> {
        baselines::load(
            self.run.store(),
            &self.run.id,
            &checker.command,
            self.run.progress.accepted,
        )
    }

    pub async fn changes_since(
        &mut self,
        iteration: u32,
        checker: &Checker,
    ) -> Result<ChangesSince> {
        let list = self.run.task_list_in_project();
        let Some(changes) = self.files.changes_after(self.run, iteration).await? else {
            let for_proof = ProjectChanges::default();
            return Ok(ChangesSince { for_proof, has_any: true, has_agents: true });
        };
        Ok(ChangesSince {
            for_proof: changes.for_proof(&checker.command).await?,
            has_any: changes.has_any_change(list.as_deref()),
            has_agents: changes.has_agents_change(list.as_deref()),
        })
    }

    pub fn standing(
        &self,
        baseline: &Baseline,
        check: &WatchedCheck,
        changes: &ChangesSince,
    ) -> Standing {
        // In a list the whole check must pass in the end, so less evidence will do on the way.
        let is_on_the_way = self.run.progress.task(&self.run.spec).is_some()
            && self.run.spec.until != Until::NoNewFailures;
        let excuses_unseen = is_on_the_way
            && (baseline.tests.is_none() || !proof::touches_tests(&changes.for_proof));
        Standing {
            was_green_at_start: baseline.was_green(),
            has_changed: changes.has_agents,
            fails_only_as_before: baseline.covers_failures_of(&check.run, excuses_unseen),
        }
    }

    fn save_baseline(
        &self,
        checker: &Checker,
        check: &WatchedCheck,
        reach: &CheckReach,
        iteration: u32,
    ) -> Result<()> {
        let stored = StoredBaseline { iteration, baseline: checker.baseline(check, reach) };
        baselines::save(self.run.store(), &self.run.id, &checker.command, &stored)
    }

    /// Notes a check whose result has changed on the same files, and fails it if it turned green.
    async fn notice_flakiness(
        &mut self,
        checker: &Checker,
        baseline: &Baseline,
        changes: &ChangesSince,
        result: &mut CheckResult,
    ) -> Result<()> {
        let differs = |earlier: CheckStatus| {
            let is_red = |status| matches!(status, CheckStatus::Failed | CheckStatus::TimedOut);
            let pair = [earlier, result.status];
            pair.contains(&CheckStatus::Passed) && pair.into_iter().any(is_red)
        };
        let mut has_flipped = differs(baseline.status) && !changes.has_any;
        let previous = self.run.progress.feedback.check.as_ref();
        if !has_flipped && previous.is_some_and(|previous| differs(previous.status)) {
            has_flipped = !self.files.has_changed_since_previous_check(self.run).await?;
        }
        if !has_flipped || checker.has_other_packages(baseline, &changes.for_proof.reach) {
            return Ok(());
        }
        self.run.progress.proof.is_flaky = true;
        self.run.warn(FLAKY_WARNING.to_owned());
        if result.has_passed() {
            result.fail_because(TURNED_GREEN);
            check::show(self.run, Some(self.run.progress.iteration), result)?;
        }
        Ok(())
    }
}
