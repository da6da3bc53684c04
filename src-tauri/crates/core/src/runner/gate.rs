//! Between turns: reading the quota, and waiting for it.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, Reading};
use perigee_quota::Current;
use perigee_quota::words::Clock;
use perigee_ralph::run::{Cost, Event, Hold, Meters, QuotaUse, turns};
use tokio::time::sleep;

use super::{Flow, Runner, TICK};
use crate::quota::Occasion;
use crate::{Result, RunStatus};

/// A reading taken during the check will do for the prompt that follows it.
const RECENT: SignedDuration = SignedDuration::from_mins(2);

impl Runner {
    pub(super) async fn meters(&mut self) -> Flow<Meters> {
        if self.quota_asked_at.is_none_or(|at| Timestamp::now().duration_since(at).abs() > RECENT) {
            self.report(RunStatus::Running, "Reading the quota.", None)?;
            self.quota_asked_at = Some(self.heeding(self.ask_quota()).await?);
        }
        let store = self.perigee.store();
        let sent = turns::all(store, &self.id)?;
        let seen_model = sent.iter().rev().find_map(|turn| turn.cost.models.first().cloned());
        let cost: Cost = sent.into_iter().map(|turn| turn.cost).sum();
        Ok(Meters {
            reading: self.reading()?,
            seen_model,
            tokens: cost.tokens.total,
            notes: turns::notes(store, &self.id)?,
            retry: self.limits.retry,
        })
    }

    /// By the wall clock, which goes on while the machine sleeps.
    pub(super) async fn wait(&mut self, hold: &Hold) -> Flow<Event> {
        self.seat.stand_back();
        self.agent = None;
        let activity = format!("{} Going on {}.", hold.why, Clock::system().when(hold.until));
        self.report(RunStatus::Waiting, &activity, None)?;
        while Timestamp::now() < hold.until {
            self.is_paused()?;
            sleep(TICK).await;
        }
        self.quota_asked_at = None;
        Ok(Event::Waited)
    }

    /// Returns when it was done. A run goes on without a reading, and its receipt says so.
    pub(super) async fn ask_quota(&self) -> Timestamp {
        if self.spec.spends_quota()
            && let Err(problem) = self.perigee.refresh_quota(Occasion::Run).await
        {
            tracing::warn!("Run {} could not read the quota: {problem}", self.id);
        }
        Timestamp::now()
    }

    /// Records how far the quota fell during the turn that has just ended.
    pub(super) fn record_quota(&mut self) -> Result<()> {
        let Some((ended, after)) = self.turn_ended_at.zip(self.reading()?) else { return Ok(()) };
        let account = &mut self.progress.account;
        let Some(uses) = QuotaUse::between(&account.levels, &after, ended) else { return Ok(()) };
        if let Some(most) = uses.iter().max_by(|a, b| a.used.total_cmp(&b.used)) {
            account.pool = Some(most.pool.clone());
        }
        turns::set_quota(self.perigee.store(), &self.id, self.progress.sent(), &uses)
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
