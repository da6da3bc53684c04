//! Gives a run a new verdict after an undo, by its own checks and proof on the files that are kept.

use std::collections::HashSet;

use perigee_base::{Code, Problem, Result, redact};
use perigee_checkpoints::{Author, Patches};
use perigee_ralph::check::{CheckResult, NamedCheck};
use perigee_ralph::proof::{Finding, Proof, Severity, WatchedCheck, summary_of};
use perigee_ralph::run::ledger::{self, Record};
use perigee_ralph::run::{AfterRun, Outcome, Recheck, RunSummary, Until, review};

use super::check::CheckStep;
use super::control::{Cancellable, Halt, RunControl};
use super::drive::new_runner;
use super::file_evidence::FileEvidence;
use super::proving::{CONFIRMATIONS, MeasuredCheck};
use super::quota_meter::QuotaMeter;
use super::workplace::head_of;
use crate::Perigee;
use crate::runs::agent::InstalledAgents;
use crate::runs::words;

/// What the checks and the proof have shown.
struct KeptEvidence {
    checks: Vec<CheckResult>,
    /// The first check that does not hold.
    failing: Option<CheckResult>,
    findings: Vec<Finding>,
    /// Whether a check that holds now did not at the start.
    has_mended: bool,
}

impl Perigee {
    /// Checks what an undo has kept of a run. `on_progress` is told what it is about to do.
    pub async fn recheck(
        &self,
        id: &str,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<RunSummary> {
        let (checkpoints, _lock) = self.at_rest(&ledger::find(self.store(), id)?).await?;
        let record = self.without_recheck(id)?;
        let (summary, checks) = (record.summary.clone(), checks_of(&record));
        let mut kept = checkpoints.work(Patches::None).await?;
        kept.retain(|file| !file.history.is_dropped && file.history.author == Author::Agent);
        if kept.is_empty() || checks.is_empty() {
            let lack = if kept.is_empty() { "has none of its work left" } else { "has no check" };
            let message = format!("Run {} {lack}, so there is nothing to check.", summary.id);
            return Err(Problem::new(
                Code::NothingPending,
                message,
                "You can redo the work that was undone.",
            ));
        }
        let work = checkpoints.kept_work().await?.digest;
        let is_list_done = record.progress.is_closing(&record.spec) && summary.undone_to.is_none();
        let after_run = record.progress.after_run.clone();
        let head = head_of(&record.spec).await;

        review::forget_cancel(self.store(), &summary.id)?;
        let mut run = new_runner(self, record, Box::new(InstalledAgents(self.clone())))?.run;
        if run.spec.agent.is_conversation() {
            // What failed before its latest turn may be the work of an earlier one.
            run.spec.until = Until::Tests;
        }
        // As at the end of a list, no check may fail because tasks are left.
        run.progress.tasks_done = run.spec.tasks().len();
        let kept: HashSet<&String> = kept.iter().map(|file| &file.diff.change.path).collect();
        run.progress.proof.earlier_findings.retain(|finding| kept.contains(&finding.path));
        let (files, quota) = (&mut FileEvidence::default(), &mut QuotaMeter::default());
        let control = &RunControl::new(self, &summary.id);
        let mut step = CheckStep { run: &mut run, files, quota, control };
        let spans = checkpoints.passing_spans()?;
        let evidence = match Box::pin(step.check_kept(&checks, on_progress)).await {
            Ok(evidence) => evidence,
            Err(Halt::Failed(problem)) => return Err(problem),
            Err(Halt::Cancelled) => {
                let message = "The check was stopped, since the agent has gone on.";
                return Err(Problem::new(Code::RunLive, message, "Check again after its turn."));
            }
        };
        drop(spans);

        let had_finished = matches!(summary.outcome, Some(Outcome::Passed | Outcome::NeedsReview));
        let is_finished = match (&run.spec.list, run.spec.until) {
            _ if run.spec.agent.is_conversation() => true,
            (Some(_), _) => is_list_done,
            (None, Until::Done | Until::NoNewFailures) => had_finished,
            (None, _) => had_finished || evidence.has_mended,
        };
        let (outcome, activity) = verdict(&evidence, is_finished, summary.outcome);
        let KeptEvidence { checks, findings, .. } = evidence;
        let activity = redact::secrets(&activity);
        let recheck = Recheck {
            work: work.clone(),
            head,
            outcome,
            activity,
            checks,
            findings,
            accepted_at: None,
        };
        AfterRun { work: Some(work), recheck: Some(recheck), ..after_run }
            .save(self.store(), &summary.id)?;
        self.run_summary(id)
    }

    /// The run with the verdict that it ended with, which an undo must have outdated.
    fn without_recheck(&self, id: &str) -> Result<Record> {
        let mut record = ledger::find(self.store(), id)?;
        let after_run = &record.progress.after_run;
        if after_run.recheck_of(&record.summary).is_some() {
            AfterRun { recheck: None, ..after_run.clone() }
                .save(self.store(), &record.summary.id)?;
            record = ledger::find(self.store(), id)?;
        }
        if record.summary.out_of_date {
            return Ok(record);
        }
        let RunSummary { id, activity, .. } = record.summary;
        let message = format!("Run {id} has had no undo since it was last checked. {activity}");
        Err(Problem::new(
            Code::NothingPending,
            message,
            "`perigee verify` checks any working tree.",
        ))
    }
}

impl CheckStep<'_> {
    async fn check_kept(
        &mut self,
        checks: &[NamedCheck],
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Cancellable<KeptEvidence> {
        let (mut measured, has_changed_source) = self.measure_all(checks, on_progress).await?;
        if has_changed_source {
            (measured, _) = self.measure_all(checks, on_progress).await?;
        }
        let failing = measured.iter().find(|one| !self.may_end_run(one));
        let mut proof = Proof::default();
        if failing.is_some() {
            proof = self.files.describe_test_changes(self.run).await?;
        } else {
            let all: Vec<&WatchedCheck> = measured.iter().map(|one| &one.check).collect();
            for one in &measured {
                let changes = self.changes_since(one.start.iteration, &one.checker).await?;
                proof.add(self.prove(one, &all, &changes.for_proof).await?);
            }
        }
        proof.findings.splice(..0, self.files.protection_findings(self.run).await?);
        proof.findings.extend(self.run.progress.findings_of_earlier_turns());
        let was_red = |one: &MeasuredCheck| {
            !one.start.baseline.is_deferred && !one.start.baseline.was_green()
        };
        Ok(KeptEvidence {
            checks: measured.iter().map(|one| one.check.run.result.clone()).collect(),
            failing: failing.map(|one| one.check.run.result.clone()),
            findings: self.run.progress.proof.with_earlier(&proof.findings),
            has_mended: measured.iter().any(was_red),
        })
    }

    /// Also says whether a check has changed the source after another had seen it.
    async fn measure_all(
        &mut self,
        checks: &[NamedCheck],
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Cancellable<(Vec<MeasuredCheck>, bool)> {
        let mut round = self.begin_round(None).await?;
        round.has_read_quota = true;
        let mut measured: Vec<MeasuredCheck> = Vec::new();
        for check in checks {
            if check.is_final && !measured.iter().all(|one| self.may_end_run(one)) {
                break;
            }
            on_progress(&format!("Running `{}`.", redact::secrets(&check.run)));
            let mut one = self.measure(&mut round, check).await?;
            let is_flaky =
                self.run.progress.proof.flaky_checks.contains(&one.check.run.result.command);
            for _ in 0..CONFIRMATIONS {
                if is_flaky && self.may_end_run(&one) {
                    one = self.measure(&mut round, check).await?;
                }
            }
            measured.push(one);
        }
        Ok((measured, round.outdated > 0))
    }
}

/// The run's checks, and those of the tasks that it has done.
fn checks_of(Record { spec, progress, .. }: &Record) -> Vec<NamedCheck> {
    let done = spec.tasks().iter().take(progress.tasks_done);
    let own: HashSet<&String> = done.filter_map(|task| task.check.as_ref()).collect();
    let mut checks = spec.closing_checks();
    checks.retain(|check| spec.shares_check(&check.run) || own.contains(&check.run));
    checks
}

/// Green checks make a pass only of work that is finished.
fn verdict(
    KeptEvidence { failing, findings, .. }: &KeptEvidence,
    is_finished: bool,
    ended_as: Option<Outcome>,
) -> (Outcome, String) {
    if let Some(check) = failing {
        let (label, verdict) = (check.label(), words::verdict(check));
        return (Outcome::Failed, format!("On the remaining work, {label} {verdict}."));
    }
    let gravest = findings.iter().map(Finding::severity).max().unwrap_or(Severity::Note);
    let what = summary_of(findings, gravest);
    let (outcome, rest) = match gravest {
        Severity::Tampering => (Outcome::Tampered, format!(", but only by these changes: {what}")),
        _ if !is_finished => {
            let outcome = match ended_as {
                Some(Outcome::Passed | Outcome::Tampered) | None => Outcome::NeedsReview,
                Some(unfinished) => unfinished,
            };
            (outcome, ", but it may not be all that the run was asked to do".into())
        }
        Severity::NeedsReview => {
            (Outcome::NeedsReview, format!(", but a person must look at {what}"))
        }
        Severity::Note => (Outcome::Passed, String::new()),
    };
    (outcome, format!("The remaining work passes the checks{rest}."))
}
