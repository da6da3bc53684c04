//! What a turn came to: its checkpoints, the check, its changes to tests, and its cost.

use std::sync::Arc;

use jiff::Timestamp;
use perigee_ralph::checkpoint::{Author, Checkpoints};
use perigee_ralph::run::{Event, Evidence, Work, ledger, turns};
use perigee_ralph::stuck::Footprint;
use perigee_ralph::{check, verify};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::sleep;

use super::{Flow, Runner, TICK};
use crate::sign_in::withheld_variables;
use crate::{CheckResult, CheckStatus, Result, RunStatus, Until, ide_tools};

impl Runner {
    /// `None` if the run's files are not watched.
    pub(super) async fn checkpoints(&mut self) -> Result<Option<&Checkpoints>> {
        if self.spec.watched && self.checkpoints.is_none() {
            let opened = Checkpoints::open(self.perigee.store(), &self.id, &self.spec.dir).await?;
            opened.settle().await?;
            self.checkpoints = Some(Arc::new(opened));
        }
        Ok(self.checkpoints.as_deref())
    }

    /// Keeps looking at the files during the agent's turn, until what it returns is dropped.
    pub(super) async fn watch_files(&mut self) -> Result<JoinSet<()>> {
        self.checkpoints().await?;
        let mut watch = JoinSet::new();
        if let Some(checkpoints) = self.checkpoints.clone() {
            watch.spawn(async move { checkpoints.watch().await });
        }
        Ok(watch)
    }

    /// Notes that the agent or the check is at work, in case this process is killed.
    pub(super) fn beat(&self) {
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.beat();
        }
    }

    /// At the last moment before a prompt goes: until then, all changes are the user's.
    pub(super) async fn before_turn(&mut self) -> Result<()> {
        let sent = self.progress.sent();
        let (evidence, project) = (self.run_evidence.clone(), self.spec.dir.clone());
        let is_local = self.spec.window.remote.is_none();
        let listing = is_local.then(|| spawn_blocking(move || evidence.begin_turn(&project)));
        if let Some(checkpoints) = self.checkpoints().await? {
            checkpoints.begin(sent.iteration, Author::Agent).await?;
        }
        if let Some(listing) = listing {
            // Without its list, the policy only asks more.
            let _ = listing.await;
        }
        self.has_prompted = true;
        turns::begin(self.perigee.store(), &self.id, sent)
    }

    pub(super) async fn after_turn(&mut self) -> Result<()> {
        if !self.progress.has_sent() {
            return Ok(());
        }
        self.turn_ended_at = Some(Timestamp::now());
        self.checkpoints().await?;
        let Some(checkpoints) = &self.checkpoints else { return Ok(()) };
        if !self.spec.is_headless() {
            let conversation = self.progress.thread.conversation.as_deref();
            ide_tools::record(&self.perigee, checkpoints, &self.id, conversation)?;
        } else if !self.has_prompted {
            // Opening the checkpoints has ended the turn of an agent that died with its process.
            return Ok(());
        } else if let Some(tools) = &self.tools {
            // Some may not have been saved when they were heard of.
            self.record_tools(tools.all())?;
        }
        checkpoints.end().await
    }

    pub(super) async fn first_check(&mut self) -> Flow<Event> {
        // A run that has failed may not have been able to checkpoint its last turn.
        if self.progress.has_sent()
            && let Some(checkpoints) = self.checkpoints().await?
        {
            checkpoints.close().await?;
        }
        // Later ones belong to no iteration.
        let row = (self.progress.iteration == 0).then_some(0);
        Ok(Event::FirstChecked(self.check(row).await?))
    }

    pub(super) async fn check_turn(&mut self) -> Flow<Event> {
        let number = self.progress.iteration;
        let check = self.check(Some(number)).await?;
        if self.turn_has_resumed().await || self.headless_has_resumed() {
            if let Some(checkpoints) = self.checkpoints().await? {
                checkpoints.resume_turn()?;
            }
            ledger::set_check(self.perigee.store(), &self.id, number, None)?;
            return Ok(Event::TurnResumed);
        }
        let work = self.record_work().await?;
        let footprint = Footprint::of(self.checkpoints().await?, number, check.as_ref()).await?;
        self.record_quota()?;
        self.record_tokens().await?;
        (self.turn, self.turn_ended_at, self.tools) = (None, None, None);
        self.agent.iter_mut().for_each(|agent| agent.turn = None);
        Ok(Event::Checked(Box::new(Evidence { check, work, footprint })))
    }

    /// Shows it in the iteration numbered `row`. Reading the quota is slow, so it is done meanwhile.
    async fn check(&mut self, row: Option<u32>) -> Flow<Option<CheckResult>> {
        let command = self.progress.check(&self.spec).map(str::to_owned);
        if let Some(command) = &command {
            let iteration = self.progress.iteration;
            if let Some(checkpoints) = self.checkpoints().await? {
                checkpoints.begin(iteration, Author::Check).await?;
            }
            self.report(RunStatus::Running, &format!("Running `{command}`."), None)?;
        }
        let show = |result: &CheckResult| match row {
            Some(row) => ledger::set_check(self.perigee.store(), &self.id, row, Some(result)),
            None => Ok(()),
        };
        let checking = async {
            let Some(command) = &command else { return Ok(None) };
            let (dir, limit) = (&self.spec.dir, self.limits.check);
            let variables = withheld_variables(self.spec.sign_in);
            let running = check::run(command, dir, &variables, limit, |so_far| drop(show(&so_far)));
            let ran = self.beating(running).await;
            if let Some(checkpoints) = &self.checkpoints {
                checkpoints.close().await?;
            }
            let mut result = ran?;
            if result.status == CheckStatus::NoTests && self.spec.until == Until::Build {
                let succeeded = result.exit_code == Some(0);
                result.status = if succeeded { CheckStatus::Passed } else { CheckStatus::Failed };
            }
            show(&result).map(|()| Some(result))
        };
        let (result, asked_at) =
            self.heeding(futures::future::join(checking, self.ask_quota())).await?;
        self.quota_asked_at = Some(asked_at);
        Ok(result?)
    }

    async fn beating<T>(&self, job: impl Future<Output = T>) -> T {
        let mut job = std::pin::pin!(job);
        loop {
            self.beat();
            tokio::select! {
                done = &mut job => return done,
                () = sleep(TICK) => {}
            }
        }
    }

    pub(super) async fn record_work(&mut self) -> Result<Option<Work>> {
        self.checkpoints().await?;
        let Some(checkpoints) = &self.checkpoints else { return Ok(None) };
        let (spec, number) = (&self.spec, self.progress.iteration);
        let of_tasks = spec.tasks().iter().filter_map(|task| task.check.as_deref());
        let checks: Vec<_> = spec.check.as_deref().into_iter().chain(of_tasks).collect();
        let findings =
            verify::review(checkpoints, &checks, &spec.rules, self.progress.accepted).await?;
        let mut work = Work::new(checkpoints.changes_of(number).await?, findings);
        work.not_checked = checkpoints.uncovered()?.len().try_into().unwrap_or(u32::MAX);
        ledger::set_work(self.perigee.store(), &self.id, number, &work)?;
        Ok(Some(work))
    }
}
