//! Between turns: reading the quota, and waiting for it.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, Reading};
use perigee_quota::Current;
use perigee_quota::words::Clock;
use perigee_ralph::run::{Cost, Event, Meters, QuotaUse, Spending, Step, turns};
use tokio::time::sleep;

use super::{Flow, Runner, TICK};
use crate::quota::Occasion;
use crate::{Code, Problem, Result, RunStatus};

/// A reading taken during the check will do for the prompt that follows it.
const RECENT: SignedDuration = SignedDuration::from_mins(2);

impl Runner {
    pub(super) async fn meters(&mut self) -> Flow<Meters> {
        let is_recent = |at: Timestamp| Timestamp::now().duration_since(at).abs() <= RECENT;
        let mut quota_problem = None;
        if self.spec.keeps_reserve() {
            quota_problem = self.read_quota_for_reserve().await?;
        } else if !self.quota_asked_at.is_some_and(is_recent) {
            self.report(RunStatus::Running, "Reading the quota.", None)?;
            self.quota_asked_at = Some(self.heeding(self.ask_quota()).await?);
        }
        if let Some(ended) = self.unread_turn_end.take() {
            self.record_quota_since(ended)?;
        }
        let store = self.perigee.store();
        let sent = turns::all(store, &self.id)?;
        let seen_model = sent.iter().rev().find_map(|turn| turn.cost.models.first().cloned());
        let latest_turn_is_unmeasured =
            sent.last().is_some_and(|turn| turn.cost.tokens.total.is_none());
        let cost: Cost = sent.into_iter().map(|turn| turn.cost).sum();
        Ok(Meters {
            reading: self.reading()?,
            seen_model,
            quota_problem,
            spending: Spending::from(&cost),
            latest_turn_is_unmeasured,
            notes: turns::notes(store, &self.id)?,
            retry: self.limits.retry,
        })
    }

    /// Returns why no reading was had, if none was.
    async fn read_quota_for_reserve(&mut self) -> Flow<Option<Problem>> {
        self.report(RunStatus::Running, "Reading the quota.", None)?;
        match self.heeding(self.perigee.refresh_quota(Occasion::Reserve)).await? {
            Ok(()) => Ok(self.perigee.quota()?.problem),
            Err(problem) if problem.code == Code::AccountSuspended => Err(problem.into()),
            Err(problem) => Ok(Some(problem)),
        }
    }

    /// Waits by the wall clock, which goes on while the machine sleeps. If that clock is set back,
    /// the end of the wait moves with it.
    pub(super) async fn wait(&mut self) -> Flow<Event> {
        self.seat.stand_back();
        self.agent = None;
        let mut reported_end = None;
        loop {
            let now = self.wall_time();
            let Step::Wait(hold) = self.progress.step.clone() else { break };
            if reported_end.replace(hold.until) != Some(hold.until) {
                let when = Clock::system().when(hold.until);
                self.report(RunStatus::Waiting, &format!("{} Going on {when}.", hold.why), None)?;
            }
            if now >= hold.until {
                break;
            }
            self.is_paused()?;
            sleep(TICK).await;
        }
        self.quota_asked_at = None;
        Ok(Event::Waited)
    }

    /// Returns when it was done. Only a run that keeps a reserve depends on its success.
    pub(super) async fn ask_quota(&self) -> Timestamp {
        if self.spec.spends_quota()
            && let Err(problem) = self.perigee.refresh_quota(Occasion::Run).await
        {
            tracing::warn!("Run {} could not read the quota: {problem}", self.id);
        }
        Timestamp::now()
    }

    /// Records how far the quota fell during the turn that has just ended. If no reading shows
    /// that yet, the one before the next prompt may.
    pub(super) fn record_quota(&mut self) -> Result<()> {
        if let Some(ended) = self.turn_ended_at
            && !self.record_quota_since(ended)?
        {
            self.unread_turn_end = Some(ended);
        }
        Ok(())
    }

    /// Returns whether a reading shows what the latest turn, which `ended` then, has used.
    fn record_quota_since(&mut self, ended: Timestamp) -> Result<bool> {
        let Some(after) = self.reading()? else { return Ok(false) };
        let account = &mut self.progress.account;
        let Some(uses) = QuotaUse::between(&account.levels, &after, ended) else {
            return Ok(false);
        };
        if let Some(most) = uses.iter().max_by(|a, b| a.used.total_cmp(&b.used)) {
            account.pool = Some(most.pool.clone());
        }
        turns::set_quota(self.perigee.store(), &self.id, self.progress.sent(), &uses)?;
        Ok(true)
    }

    fn reading(&self) -> Result<Option<Reading>> {
        let current = Current::stored(self.perigee.store())?;
        let reading = match (self.spec.is_headless(), self.spec.window.standalone) {
            _ if !self.spec.spends_quota() => None,
            (true, _) => current.of(Some(Client::Cli)),
            (false, true) => current.of(Some(Client::App)),
            // The 1.x editor has the app's folders.
            (false, false) => current.own(Client::Ide).or(current.of(Some(Client::App))),
        };
        Ok(reading.cloned())
    }
}
