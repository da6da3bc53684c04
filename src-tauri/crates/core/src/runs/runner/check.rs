//! Runs one of a run's checks, and shows it as it goes.

use std::time::{Duration, SystemTime};

use futures::future::join;
use jiff::Timestamp;
use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::check::{CheckResult, CheckStatus, NamedCheck};
use perigee_ralph::proof::{Baseline, Checker, RunChanges, WatchedCheck};
use perigee_ralph::run::{Until, iterations};
use tokio::time::timeout;

use super::active_run::ActiveRun;
use super::control::{Cancellable, RunControl};
use super::file_evidence::FileEvidence;
use super::latest_check::keep_for_next_turn;
use super::quota_meter::QuotaMeter;
use super::seen_checks::SeenChecks;
use crate::runs::sign_in::withheld_variables;

const BETWEEN_BEATS: Duration = Duration::from_millis(200);

/// What a step that runs checks works with.
pub struct CheckStep<'a> {
    pub run: &'a mut ActiveRun,
    pub files: &'a mut FileEvidence,
    pub quota: &'a mut QuotaMeter,
    pub control: &'a RunControl,
}

/// Checks that run one after another on the same files.
#[derive(Default)]
pub struct Round {
    /// The iteration that shows them. Those that belong to none are not shown.
    iteration: Option<u32>,
    commands: Vec<String>,
    results: Vec<CheckResult>,
    /// The results of the round before, if no file has changed since.
    earlier: SeenChecks,
    pub has_read_quota: bool,
    /// How many checks ran before the latest one that changed the source, and so saw other files.
    pub outdated: usize,
    pub has_changed_source: bool,
}

impl Round {
    /// Shows a check's result in place of its earlier one.
    pub fn show(&mut self, run: &ActiveRun, checker: &Checker, result: &CheckResult) -> Result<()> {
        match self.commands.iter().position(|command| *command == checker.command) {
            Some(place) => self.results[place] = result.clone(),
            None => {
                self.commands.push(checker.command.clone());
                self.results.push(result.clone());
            }
        }
        match self.iteration {
            Some(iteration) => {
                iterations::set_checks(run.store(), &run.id, iteration, &self.results)
            }
            None => Ok(()),
        }
    }
}

impl CheckStep<'_> {
    pub async fn checker(&mut self, check: &NamedCheck) -> Result<Checker> {
        let checkpoints = self.files.checkpoints(self.run).await?;
        Ok(Checker {
            name: check.name.clone(),
            command: check.run.clone(),
            dir: self.run.spec.dir.clone(),
            root: checkpoints.map(|checkpoints| checkpoints.root().to_owned()),
            variables: withheld_variables(self.run.spec.agent.sign_in()),
            timeout: self.run.limits().check,
        })
    }

    /// The checks at hand. If the run has none, this is the time to read the quota.
    pub async fn checks_at_hand(&mut self) -> Cancellable<Vec<NamedCheck>> {
        let checks = self.run.progress.checks(&self.run.spec);
        if checks.is_empty() {
            self.control.unless_cancelled(self.quota.refresh(self.run)).await?;
        }
        Ok(checks)
    }

    pub async fn begin_round(&mut self, iteration: Option<u32>) -> Result<Round> {
        let seen = std::mem::take(&mut self.files.seen_checks);
        let earlier = seen.on_present_files(self.files.checkpoints(self.run).await?)?;
        Ok(Round { iteration, earlier, ..Round::default() })
    }

    /// Runs a check, unless it has a result on the same files from the round before.
    pub async fn run_check(
        &mut self,
        round: &mut Round,
        checker: &Checker,
        baseline: Option<&Baseline>,
    ) -> Cancellable<WatchedCheck> {
        let flaky_checks = &self.run.progress.proof.flaky_checks;
        let earlier = round.earlier.take(&checker.command);
        let mut check = match earlier {
            Some(seen)
                if seen.is_certain && !flaky_checks.contains(&seen.check.run.result.command) =>
            {
                let mut check = seen.check.clone();
                check.run.result.reused = true;
                self.files.seen_checks.keep(seen, &round.earlier);
                self.pass_over(round).await?;
                check
            }
            _ => {
                let check = self.run_anew(round, checker).await?;
                self.note_as_seen(round, checker, &check, earlier.is_some()).await?;
                check
            }
        };
        if let Some(baseline) = baseline {
            baseline.compare(&mut check.run);
        }
        round.show(self.run, checker, &check.run.result)?;
        Ok(check)
    }

    /// A build has done its job even if it found no tests.
    pub fn excuse_missing_tests(&self, result: &mut CheckResult) {
        if result.status == CheckStatus::NoTests && self.run.spec.until == Until::Build {
            let has_succeeded = result.exit_code == Some(0);
            result.status = if has_succeeded { CheckStatus::Passed } else { CheckStatus::Failed };
        }
    }

    async fn run_anew(
        &mut self,
        round: &mut Round,
        checker: &Checker,
    ) -> Cancellable<WatchedCheck> {
        self.run.show_activity(&format!("Running `{}`.", checker.command))?;
        let Self { run, files, quota, control } = self;
        let checkpoints = files.checkpoints(run).await?;
        if let Some(checkpoints) = checkpoints {
            checkpoints.begin(run.progress.iteration, Author::Check).await?;
        }
        let started_at = SystemTime::now();
        let has_read_quota = std::mem::replace(&mut round.has_read_quota, true);
        let running = checker.run(|so_far| drop(round.show(run, checker, &so_far)));
        // Reading the quota is slow, so that is done meanwhile.
        let reading = async {
            if !has_read_quota {
                quota.refresh(run).await;
            }
        };
        let both = join(in_span(checkpoints, running), reading);
        let (checked, ()) = control.unless_cancelled(both).await?;
        let work =
            perigee_policy::Work { started_at, ended_at: Some(SystemTime::now()), files: None };
        run.own_work.note_work(&format!("check at {started_at:?}"), work);
        let mut check = checked??;
        self.excuse_missing_tests(&mut check.run.result);
        Ok(check)
    }

    /// Does all that goes with a check but running it: the checkpoint and the quota's reading.
    async fn pass_over(&mut self, round: &mut Round) -> Cancellable<()> {
        if let Some(checkpoints) = self.files.checkpoints(self.run).await? {
            checkpoints.begin(self.run.progress.iteration, Author::Check).await?;
            checkpoints.close().await?;
        }
        if !std::mem::replace(&mut round.has_read_quota, true) {
            self.control.unless_cancelled(self.quota.refresh(self.run)).await?;
        }
        Ok(())
    }

    /// Keeps a result for the next round, unless its check has changed the source.
    async fn note_as_seen(
        &mut self,
        round: &mut Round,
        checker: &Checker,
        check: &WatchedCheck,
        is_repeated: bool,
    ) -> Result<()> {
        let ended_at = Timestamp::now();
        let Some(checkpoints) = self.files.checkpoints(self.run).await? else { return Ok(()) };
        if RunChanges::has_latest_check_changed_source(checkpoints).await? {
            let is_other = |command: &&String| **command != checker.command;
            round.outdated = round.commands.iter().take_while(is_other).count();
            round.has_changed_source = true;
            round.earlier = SeenChecks::default();
            self.files.seen_checks = SeenChecks::default();
        } else if let Some(snapshot) = checkpoints.spans()?.pop().and_then(|span| span.after) {
            if self.run.spec.agent.is_conversation() {
                keep_for_next_turn(self.run, checker, check, &snapshot)?;
            }
            self.files.seen_checks.add(&checker.command, check, is_repeated, (snapshot, ended_at));
        }
        Ok(())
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
