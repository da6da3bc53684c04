//! Changing a run's reserve, limits or model, and telling whether it will wait for quota.

use std::time::Duration;

use jiff::Timestamp;
use perigee_quota::words::Clock;
use perigee_ralph::run::ledger::{self, Record};
use perigee_ralph::run::{Budget, Cost, Spending, terms, turns};
use tokio::time::{Instant, sleep};

use super::{create, runner};
use crate::quota::RefreshReason;
use crate::runs::{Outcome, QuotaWait, RunStatus, Terms};
use crate::{Code, Perigee, Problem, Result};

/// A run that waits takes new terms as soon as it hears of them, and looks at least every 5 s.
const TIME_TO_TAKE_TERMS: Duration = Duration::from_secs(10);

impl Perigee {
    /// A run's terms, with any change that it has yet to take.
    pub fn terms(&self, id: &str) -> Result<Terms> {
        let Record { summary, spec, progress, .. } = ledger::find(self.store(), id)?;
        Ok(terms::requested(self.store(), &summary.id)?.or(Terms::of(&spec, &progress)))
    }

    /// Changes a run's terms, and reopens it if it has ended, with `more` iterations if those are
    /// given. Nothing changes if a term is refused. [`Perigee::resume`] then lets it go on.
    pub async fn change_terms(&self, id: &str, mut terms: Terms, more: Option<u32>) -> Result<()> {
        let record = ledger::find(self.store(), id)?;
        let id = record.summary.id.clone();
        self.check_limits(&record, &terms)?;
        if let Some(model) = terms.model.take() {
            terms.model = Some(self.checked_model(&record, &model).await?);
        }
        let has_prompt_left = record.progress.can_go_on(&record.spec);
        match (more, record.summary.outcome) {
            (Some(more), _) => self.extend(&id, more)?,
            (None, None) => {}
            (None, Some(_)) if record.summary.resumable || terms.max_iterations.is_some() => {
                self.reopen(record, None)?;
            }
            (None, Some(Outcome::Stuck)) if has_prompt_left && terms.model.is_some() => {
                self.reopen(record, None)?;
            }
            (None, Some(_)) => return self.unfinished(&id).map(drop),
        }
        terms::request(self.store(), &id, terms)
    }

    /// Waits until a run that waits has taken its new terms, so that its status is not the old one.
    pub async fn await_new_terms(&self, id: &str) -> Result<()> {
        let deadline = Instant::now() + TIME_TO_TAKE_TERMS;
        while Instant::now() < deadline
            && self.run_summary(id)?.waits_until.is_some()
            && !terms::requested(self.store(), id)?.is_empty()
        {
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// Reads the quota if a run keeps a reserve and the latest reading is old.
    pub async fn refresh_quota_for(&self, id: &str) -> Result<()> {
        let record = self.with_new_terms(id)?;
        if record.spec.keeps_reserve() && record.summary.outcome.is_none() {
            self.refresh_quota(RefreshReason::Shown).await?;
        }
        Ok(())
    }

    /// Says why a run waits for quota, or by the latest reading will before its next prompt.
    pub fn expected_quota_wait(&self, id: &str) -> Result<Option<(QuotaWait, String)>> {
        let Record { summary, spec, progress, .. } = self.with_new_terms(id)?;
        let has_new_terms = !terms::requested(self.store(), &summary.id)?.is_empty();
        if summary.outcome.is_some() {
            return Ok(None);
        }
        if summary.status == RunStatus::Waiting
            && !has_new_terms
            && let Some(wait) = summary.quota_wait
        {
            return Ok(Some((wait, summary.activity)));
        }
        let Some(reading) = runner::latest_reading(self.store(), &spec)? else { return Ok(None) };
        let Some((wait, why, until)) =
            progress.budget_state.expected_wait(&spec, &reading, Timestamp::now())
        else {
            return Ok(None);
        };
        let going_on = until.map(|time| format!(" Going on {}.", Clock::system().when(time)));
        Ok(Some((wait, why + &going_on.unwrap_or_default())))
    }

    /// A run as it will be once it has taken its new terms.
    fn with_new_terms(&self, id: &str) -> Result<Record> {
        let mut record = ledger::find(self.store(), id)?;
        let mut terms = terms::requested(self.store(), &record.summary.id)?;
        record.progress.take_terms(&mut record.spec, &mut terms, Timestamp::now());
        Ok(record)
    }

    /// Refuses a limit that the run has reached already.
    fn check_limits(&self, record: &Record, terms: &Terms) -> Result<()> {
        let Record { summary, spec, progress, .. } = record;
        terms.validate(spec.agent.sign_in())?;
        if let Some(count) = terms.max_iterations {
            let least = progress.least_max_iterations(spec, summary.outcome.is_some());
            if create::valid_count(count)? < least {
                let message = format!(
                    "Run {} cannot go on with its limit of iterations at {count}.",
                    summary.id
                );
                return Err(Problem::new(Code::Usage, message, format!("Choose {least} or more.")));
            }
        }
        let mut changed = spec.clone();
        changed.budget =
            Budget { max_tokens: terms.max_tokens, max_cost: terms.max_cost, ..Budget::default() };
        self.prices_for(&changed)?;
        let turns = turns::all(self.store(), &summary.id)?;
        let cost: Cost = turns.into_iter().map(|turn| turn.cost).sum();
        match changed.budget.reached_by(Spending::from(&cost)) {
            Some(message) => {
                let fix = "Choose a higher limit: a new one counts all that the run has spent.";
                Err(Problem::new(Code::Usage, message, fix))
            }
            None => Ok(()),
        }
    }

    /// The id of the model that the user means, if the run's agent has it.
    async fn checked_model(&self, record: &Record, typed: &str) -> Result<String> {
        let typed = typed.trim();
        if typed.is_empty() {
            let fix = "Name a model, or leave it out.";
            return Err(Problem::new(Code::Usage, "The model's name is empty.", fix));
        }
        let mut spec = record.spec.clone();
        spec.model = Some(typed.to_owned());
        spec.fallback_model = None;
        // A worktree may not be there yet, or any more.
        spec.dir = spec.project().to_owned();
        if spec.agent.window().is_none() {
            self.prepare_agent(&mut spec).await?;
        }
        Ok(spec.model.unwrap_or_default())
    }
}
