//! Reads the quota between turns, and records how much of it each has used.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, QuotaReading};
use perigee_base::{Code, Lock, Problem, Result, Store};
use perigee_quota::{LatestReadings, hook};
use perigee_ralph::run::{BudgetInputs, Cost, QuotaUse, RunSpec, Spending, turns};

use super::active_run::ActiveRun;
use super::control::{Cancellable, RunControl};
use crate::quota::RefreshReason;

/// A reading taken during the check will do for the prompt that follows it.
const RECENT: SignedDuration = SignedDuration::from_mins(2);
const ACTIVITY: &str = "Reading the quota.";

#[derive(Default)]
pub struct QuotaMeter {
    refreshed_at: Option<Timestamp>,
    turn_ended_at: Option<Timestamp>,
    /// When the latest turn ended, if no reading has yet shown how much quota it used.
    unread_turn_end: Option<Timestamp>,
}

impl QuotaMeter {
    /// Gathers what decides whether the next prompt may go.
    pub async fn read(
        &mut self,
        run: &mut ActiveRun,
        control: &RunControl,
    ) -> Cancellable<BudgetInputs> {
        let is_recent = |at: Timestamp| Timestamp::now().duration_since(at).abs() <= RECENT;
        let mut quota_problem = None;
        if run.spec.keeps_reserve() {
            run.show_activity(ACTIVITY)?;
            quota_problem = control.unless_cancelled(refresh_for_reserve(run)).await??;
        } else if !self.refreshed_at.is_some_and(is_recent) {
            run.show_activity(ACTIVITY)?;
            control.unless_cancelled(self.refresh(run)).await?;
        }
        if let Some(ended) = self.unread_turn_end.take() {
            record_use_since(run, ended)?;
        }
        let sent = turns::all(run.store(), &run.id)?;
        let seen_model = sent.iter().rev().find_map(|turn| turn.cost.models.first().cloned());
        let latest_turn_is_unmeasured =
            sent.last().is_some_and(|turn| turn.cost.tokens.total.is_none());
        let cost: Cost = sent.into_iter().map(|turn| turn.cost).sum();
        Ok(BudgetInputs {
            reading: latest_reading(run.store(), &run.spec)?,
            seen_model,
            quota_problem,
            spending: Spending::from(&cost),
            latest_turn_is_unmeasured,
            notes: turns::notes(run.store(), &run.id)?,
            retry: run.limits().retry,
        })
    }

    /// Tries for a new reading. Only a run that keeps a reserve depends on one.
    pub async fn refresh(&mut self, run: &ActiveRun) {
        if run.spec.spends_quota()
            && let Err(problem) = run.perigee.refresh_quota(RefreshReason::Run).await
        {
            tracing::warn!("Run {} could not read the quota: {problem}", run.id);
        }
        self.refreshed_at = Some(Timestamp::now());
    }

    /// Has the next prompt get a new reading, as after a wait.
    pub fn forget_reading(&mut self) {
        self.refreshed_at = None;
    }

    pub fn note_turn_end(&mut self) {
        self.turn_ended_at = Some(Timestamp::now());
    }

    /// Records how far the quota fell during the turn that has just ended. If no reading shows
    /// that yet, the one before the next prompt may.
    pub fn record_use(&mut self, run: &mut ActiveRun) -> Result<()> {
        if let Some(ended) = self.turn_ended_at
            && !record_use_since(run, ended)?
        {
            self.unread_turn_end = Some(ended);
        }
        self.turn_ended_at = None;
        Ok(())
    }
}

/// Keeps the hook from stopping a turn at the reserve of the settings, if the run's own is lower.
pub fn waive_hook_reserve(run: &ActiveRun) -> Option<Lock> {
    let usual = run.perigee.settings().ok()?.quota.reserve;
    if !run.spec.spends_quota() || run.spec.budget.reserve >= usual {
        return None;
    }
    hook::waive_reserve(run.perigee.folders(), &run.spec.dir).ok()?
}

/// Returns why no reading was had, if none was.
async fn refresh_for_reserve(run: &ActiveRun) -> Result<Option<Problem>> {
    match run.perigee.refresh_quota(RefreshReason::Reserve).await {
        Ok(()) => Ok(run.perigee.quota()?.problem),
        Err(problem) if problem.code == Code::AccountSuspended => Err(problem),
        Err(problem) => Ok(Some(problem)),
    }
}

/// Returns whether a reading shows what the latest turn, which `ended` then, has used.
fn record_use_since(run: &mut ActiveRun, ended: Timestamp) -> Result<bool> {
    let Some(after) = latest_reading(run.store(), &run.spec)? else { return Ok(false) };
    let budget_state = &mut run.progress.budget_state;
    let Some(uses) = QuotaUse::between(&budget_state.levels, &after, ended) else {
        return Ok(false);
    };
    if let Some(most) = uses.iter().max_by(|a, b| a.used.total_cmp(&b.used)) {
        budget_state.pool = Some(most.pool.clone());
    }
    turns::set_quota(run.store(), &run.id, run.progress.sent(), &uses)?;
    Ok(true)
}

/// The stored reading of the account that the run's agent is signed in to.
pub fn latest_reading(store: &Store, spec: &RunSpec) -> Result<Option<QuotaReading>> {
    if !spec.spends_quota() {
        return Ok(None);
    }
    let current = LatestReadings::stored(store)?;
    let reading = match spec.agent.client() {
        // The 1.x editor has the app's folders.
        Client::Ide => current.own(Client::Ide).or(current.of(Some(Client::App))),
        client => current.of(Some(client)),
    };
    Ok(reading.cloned())
}
