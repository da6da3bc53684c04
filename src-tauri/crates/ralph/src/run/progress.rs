//! The loop itself: from each step's result to the next step or the outcome. It does no I/O.
//!
//! ```text
//! SetUp ─▶ FirstCheck ─▶ BudgetCheck ─▶ Turn ─▶ Check ─▶ the outcome
//!              ▲            ▲  │                  │
//!              │            Wait                  │ the next iteration, or a retry: to BudgetCheck
//!              └──────────────────────────────────┘ the next task
//! ```

use jiff::Timestamp;
use perigee_base::process::SHELL_NAME;
use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};

use super::budget_state::BudgetState;
use super::memory::{Feedback, PromptMemory};
use super::{BudgetInputs, Ending, Evidence, Hold, IfPassing, Outcome, RunSpec, Sent, Until};
use crate::check::{CheckResult, CheckStatus};
use crate::stuck::Trail;
use crate::tasks::Task;
use crate::turn::{ConversationState, Delivery, TurnEnd};

/// All that a new process needs to go on. Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub iteration: u32,
    /// How many prompts this iteration had before the present one.
    pub attempt: u32,
    pub step: Step,
    /// What the prompt of this iteration tells the agent.
    pub feedback: Feedback,
    pub memory: PromptMemory,
    #[serde(rename = "thread")]
    pub conversation: ConversationState,
    /// How many tasks of the list are done.
    pub tasks_done: usize,
    #[serde(rename = "account")]
    pub budget_state: BudgetState,
    /// The next prompt belongs to this iteration, whose turn was cut short.
    pub(crate) again: bool,
    /// In place of the spec's limit, after a task or an extension.
    pub(crate) last_iteration: Option<u32>,
    /// Turns that have ended in an error since the agent last finished one.
    pub(crate) errors: u32,
    /// The same for turns that an overloaded service refused.
    pub(crate) overloads: u32,
    /// The latest failure was an overload.
    pub(crate) was_overloaded: bool,
    /// The wall clock's time when it was last looked at.
    pub(crate) noted_time: Option<Timestamp>,
    pub(crate) trail: Trail,
    /// The paths that the agent was told to restore.
    pub(crate) told: Vec<String>,
    /// The iteration that finished the latest task of a list.
    #[serde(default)]
    pub accepted: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Makes the worktree, if the run has one.
    #[default]
    SetUp,
    /// The check before the first prompt of the run, of a task, or after an extension.
    FirstCheck,
    AskToGoOn,
    /// Looks at quota, limits and the user's notes.
    #[serde(rename = "gate")]
    BudgetCheck,
    Wait(Hold),
    Turn,
    Check(TurnEnd),
}

#[derive(Clone, Debug)]
pub enum Event {
    SetUp,
    /// `None` if the run has no check.
    FirstChecked(Option<CheckResult>),
    GoOn(bool),
    BudgetRead(BudgetInputs),
    Waited,
    TurnEnded(TurnEnd),
    Checked(Box<Evidence>),
    /// The agent went on working while the check ran, so its result says nothing.
    TurnResumed,
}

impl Progress {
    /// Moves to the next step, or returns how the run ends.
    pub fn advance(&mut self, spec: &RunSpec, event: Event, now: Timestamp) -> Option<Ending> {
        self.budget_state.since.get_or_insert(now);
        match event {
            Event::SetUp => self.step = Step::FirstCheck,
            Event::FirstChecked(check) => return self.after_first_check(spec, check),
            Event::GoOn(false) => return Some(passed_already()),
            Event::GoOn(true) | Event::Waited => self.step = Step::BudgetCheck,
            Event::BudgetRead(inputs) => return self.after_budget_check(spec, inputs, now),
            Event::TurnEnded(turn) => {
                self.budget_state.note_turn(&turn, now);
                self.step = Step::Check(turn);
            }
            Event::Checked(evidence) => return self.after_turn(spec, *evidence),
            Event::TurnResumed => self.step = Step::Turn,
        }
        None
    }

    /// Takes up a run that has ended, with `more` iterations from here, and its limits anew.
    pub fn extend(&mut self, more: Option<u32>) {
        self.again |= self.step == Step::Turn;
        if let Some(more) = more {
            self.again = false;
            self.last_iteration = Some(self.iteration + more);
        }
        self.budget_state = BudgetState::anew();
        self.errors = 0;
        self.overloads = 0;
        self.trail = Trail::default();
        self.told = Default::default();
        if self.step != Step::SetUp {
            self.step = Step::FirstCheck;
        }
    }

    /// Whether it has a prompt left without an extension.
    pub fn can_go_on(&self, spec: &RunSpec) -> bool {
        self.again || self.step == Step::Turn || self.iteration < self.last_iteration(spec)
    }

    pub fn last_iteration(&self, spec: &RunSpec) -> u32 {
        self.last_iteration.unwrap_or(spec.max_iterations)
    }

    pub fn sent(&self) -> Sent {
        Sent { iteration: self.iteration, attempt: self.attempt }
    }

    /// Whether the present prompt may have reached the agent.
    pub fn has_sent(&self) -> bool {
        self.conversation.delivery != Delivery::NotYet
    }

    /// The task of the list that is at hand.
    pub fn task<'a>(&self, spec: &'a RunSpec) -> Option<&'a Task> {
        spec.tasks().get(self.tasks_done)
    }

    pub fn check<'a>(&self, spec: &'a RunSpec) -> Option<&'a str> {
        self.task(spec).and_then(|task| task.check.as_deref()).or(spec.check.as_deref())
    }

    pub fn model<'a>(&self, spec: &'a RunSpec) -> Option<&'a str> {
        if self.budget_state.on_fallback { &spec.fallback_model } else { &spec.model }.as_deref()
    }

    /// The next prompt opens a new conversation, and tells it what came before.
    pub fn leave_conversation(&mut self) {
        self.conversation = ConversationState::after(self.sent());
    }

    fn after_first_check(&mut self, spec: &RunSpec, check: Option<CheckResult>) -> Option<Ending> {
        let is_start = self.iteration == 0;
        // A task's own check may be a script that the task is to write.
        let is_missing = |check: &&CheckResult| {
            check.status == CheckStatus::NotFound && self.check(spec) == spec.check.as_deref()
        };
        if is_start && let Some(check) = check.as_ref().filter(is_missing) {
            let said =
                check.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            let said = said.replace(SHELL_NAME, "sh");
            return Some(Ending::from(Problem::new(
                Code::CheckNotFound,
                format!("The check `{}` could not be started: {}", check.command, said.trim()),
                "Install that program, or correct the command (--check).",
            )));
        }
        let passes = check.as_ref().is_some_and(|check| check.status == CheckStatus::Passed);
        self.feedback.check = check;
        self.step = Step::BudgetCheck;
        let is_list_done = spec.list.is_some() && self.task(spec).is_none();
        if passes && is_list_done && self.feedback.restore.is_empty() {
            return Some(self.list_is_done(spec));
        }
        if passes && is_start && spec.until != Until::Done && spec.list.is_none() {
            match spec.if_passing {
                IfPassing::Stop => return Some(passed_already()),
                IfPassing::Ask => self.step = Step::AskToGoOn,
                IfPassing::GoOn => {}
            }
        }
        None
    }

    fn after_budget_check(
        &mut self,
        spec: &RunSpec,
        inputs: BudgetInputs,
        now: Timestamp,
    ) -> Option<Ending> {
        let retries = if self.was_overloaded { self.overloads } else { self.errors };
        let was_on_fallback = self.budget_state.on_fallback;
        match self.budget_state.admit(spec, &inputs, retries, now) {
            Err(problem) => return Some(problem.into()),
            Ok(Some(hold)) => self.step = Step::Wait(hold),
            Ok(None) => {
                if self.budget_state.on_fallback != was_on_fallback {
                    self.leave_conversation();
                }
                if std::mem::take(&mut self.again) {
                    self.attempt += 1;
                } else {
                    self.iteration += 1;
                    self.attempt = 0;
                }
                self.feedback.opens_conversation = self.conversation.is_new();
                self.feedback.from_user += self.memory.take_notes(inputs.notes);
                self.conversation.delivery = Delivery::NotYet;
                self.step = Step::Turn;
            }
        }
        None
    }
}

fn passed_already() -> Ending {
    Ending::new(Outcome::Passed, "The check passes already, so nothing was sent to the agent.")
}
