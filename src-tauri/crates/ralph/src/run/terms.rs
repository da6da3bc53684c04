//! Changes to a run's reserve, limits and model. The user leaves them in the store, and the run's
//! process takes them from there, since it alone writes the spec while it lives.

use jiff::Timestamp;
use perigee_base::rows::{from_json, json};
use perigee_base::settings::SignIn;
use perigee_base::{Code, Problem, Result, Store};
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Progress, RunSpec, Step};

/// A run's reserve, limits and model. In a change, what is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Terms {
    /// A percentage.
    pub reserve: Option<f64>,
    pub max_wait_seconds: Option<u64>,
    /// For the whole run, or for each task of a list.
    pub max_iterations: Option<u32>,
    /// A new one counts from the change.
    pub max_seconds: Option<u64>,
    /// A new one counts all that the run has spent.
    pub max_tokens: Option<u64>,
    /// In US dollars. A new one counts all that the run has spent.
    pub max_cost: Option<f64>,
    pub model: Option<String>,
}

impl Terms {
    /// The change behind "Go on anyway".
    pub fn without_reserve() -> Self {
        Self { reserve: Some(0.0), ..Self::default() }
    }

    /// Those that a run has now.
    pub fn of(spec: &RunSpec, progress: &Progress) -> Self {
        let last = progress.last_iteration(spec);
        Self {
            reserve: Some(spec.budget.reserve),
            max_wait_seconds: Some(spec.budget.max_wait_seconds),
            max_iterations: Some(last.saturating_sub(progress.iterations_of_earlier_tasks(spec))),
            max_seconds: spec.budget.max_seconds,
            max_tokens: spec.budget.max_tokens,
            max_cost: spec.budget.max_cost,
            model: spec.model.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// These, and where they are silent the `earlier` ones.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            reserve: self.reserve.or(earlier.reserve),
            max_wait_seconds: self.max_wait_seconds.or(earlier.max_wait_seconds),
            max_iterations: self.max_iterations.or(earlier.max_iterations),
            max_seconds: self.max_seconds.or(earlier.max_seconds),
            max_tokens: self.max_tokens.or(earlier.max_tokens),
            max_cost: self.max_cost.or(earlier.max_cost),
            model: self.model.or(earlier.model),
        }
    }

    /// Refuses a reserve or a limit that no run with this sign-in can have.
    pub fn validate(&self, sign_in: SignIn) -> Result<()> {
        let (message, fix) = if sign_in != SignIn::Account && self.reserve > Some(0.0) {
            (
                "A run with an API key or on Google Cloud uses no quota, so it cannot have a \
                 reserve.",
                "Limit it with --max-cost instead.",
            )
        } else if self.max_cost.is_some_and(|dollars| dollars <= 0.0) {
            ("The cost limit must be above 0 dollars.", "Raise it, or leave it out.")
        } else if self.reserve.is_some_and(|reserve| !(0.0..100.0).contains(&reserve)) {
            ("The reserve is not a valid percentage.", "Choose from 0 to 99.")
        } else if self.max_seconds == Some(0) || self.max_tokens == Some(0) {
            ("A limit must be above 0.", "Raise it, or leave it out.")
        } else {
            return Ok(());
        };
        Err(Problem::new(Code::Usage, message, fix))
    }
}

impl Progress {
    /// Takes from `terms` all that can hold at once. A model waits until the iteration's turn and
    /// check are over. A prompt that has not gone yet is then weighed against the quota again.
    pub fn take_terms(&mut self, spec: &mut RunSpec, terms: &mut Terms, now: Timestamp) {
        let budget = &mut spec.budget;
        budget.reserve = terms.reserve.take().unwrap_or(budget.reserve);
        budget.max_wait_seconds = terms.max_wait_seconds.take().unwrap_or(budget.max_wait_seconds);
        if let Some(seconds) = terms.max_seconds.take() {
            budget.max_seconds = Some(seconds);
            self.budget_state.since = Some(now);
        }
        if let Some(tokens) = terms.max_tokens.take() {
            budget.max_tokens = Some(tokens);
            self.budget_state.counts_all_tokens = true;
        }
        if let Some(dollars) = terms.max_cost.take() {
            budget.max_cost = Some(dollars);
            self.budget_state.counts_all_dollars = true;
        }
        if let Some(count) = terms.max_iterations.take() {
            spec.max_iterations = count;
            self.last_iteration = Some(self.iterations_of_earlier_tasks(spec) + count);
        }
        let is_headless = spec.agent.window().is_none();
        match self.step {
            Step::Wait(_) => {
                self.budget_state.quota_wait = None;
                self.step = Step::BudgetCheck;
            }
            // In a panel, the prompt may stand in the editor already.
            Step::Turn if is_headless && !self.has_sent() => {
                self.again = true;
                self.step = Step::BudgetCheck;
            }
            Step::Turn | Step::Check(_) => return,
            Step::SetUp | Step::FirstCheck | Step::AskToGoOn | Step::BudgetCheck => {}
        }
        if let Some(model) = terms.model.take() {
            let is_another = self.model(spec) != Some(&model);
            spec.fallback_model.take_if(|fallback| *fallback == model);
            spec.model = Some(model);
            self.budget_state.forget_model();
            self.budget_state.has_new_model |= is_another && is_headless;
        }
    }

    /// The lowest limit on iterations with which the run can go on.
    pub fn least_max_iterations(&self, spec: &RunSpec, has_ended: bool) -> u32 {
        let is_checking = matches!(self.step, Step::Check(_)) && !has_ended;
        let is_within_iteration = self.again || self.step == Step::Turn || is_checking;
        let used = self.iteration.saturating_sub(self.iterations_of_earlier_tasks(spec));
        used + u32::from(!is_within_iteration)
    }

    fn iterations_of_earlier_tasks(&self, spec: &RunSpec) -> u32 {
        if spec.list.is_some() { self.accepted } else { 0 }
    }
}

/// Leaves a change for the run's process, on top of any that it has not taken yet.
pub fn request(store: &Store, run: &str, terms: Terms) -> Result<()> {
    store.write(|db| write_requested(db, run, &terms.or(read_requested(db, run)?)))
}

/// The change that the run's process has yet to take.
pub fn requested(store: &Store, run: &str) -> Result<Terms> {
    store.read(|db| read_requested(db, run))
}

/// Saves the run as it stands after it has taken all but the `rest` of the `asked` terms.
pub fn save_taken(
    store: &Store,
    run: &str,
    spec: &RunSpec,
    progress: &Progress,
    asked: &Terms,
    rest: &Terms,
) -> Result<()> {
    store.write(|db| {
        let sql = "UPDATE runs SET spec = ?, progress = ? WHERE id = ?";
        db.execute(sql, (json(spec)?, json(progress)?, run))?;
        // A change that came meanwhile holds these too, and is taken next.
        if read_requested(db, run)? == *asked {
            write_requested(db, run, rest)?;
        }
        Ok(())
    })
}

fn read_requested(db: &Connection, run: &str) -> rusqlite::Result<Terms> {
    let sql = "SELECT terms FROM new_terms WHERE run_id = ?";
    let terms: Option<Terms> =
        db.query_row(sql, [run], |row| from_json(row, "terms")).optional()?;
    Ok(terms.unwrap_or_default())
}

fn write_requested(db: &Connection, run: &str, terms: &Terms) -> rusqlite::Result<()> {
    db.execute("INSERT OR REPLACE INTO new_terms VALUES (?, ?)", (run, json(terms)?)).map(drop)
}
