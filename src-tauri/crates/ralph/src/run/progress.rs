//! The loop itself: from each step's result to the next step or the outcome. It does no I/O.
//!
//! ```text
//! SetUp ─▶ FirstCheck ─▶ BudgetCheck ─▶ Turn ─▶ Check ─▶ the outcome
//!              ▲            ▲  │                  │
//!              │            Wait                  │ the next iteration, or a retry: to BudgetCheck
//!              └──────────────────────────────────┘ the next task
//! ```

use std::collections::BTreeMap;

use jiff::Timestamp;
use perigee_base::process::SHELL_NAME;
use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};

use super::budget_state::BudgetState;
use super::memory::{Feedback, PromptMemory, TurnAftermath};
use super::{
    AfterRun, BudgetInputs, Ending, Evidence, Hold, IfPassing, ListCheck, Outcome, ProofMemory,
    RunSpec, Sent, Until,
};
use crate::check::{CheckResult, CheckStatus, NamedCheck};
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
    /// The iteration that finished each task.
    pub(crate) task_ends: Vec<u32>,
    pub proof: ProofMemory,
    /// Once all tasks are done, the place of the closing check that is at hand.
    pub closing_check: Option<usize>,
    pub(crate) accepted_by_user_at: Option<Timestamp>,
    pub after_run: AfterRun,
    /// In the user's own conversation, the step with which the agent began each iteration.
    pub first_steps: BTreeMap<u32, u32>,
    /// In the same, what each iteration has left that still stands.
    pub(crate) leftovers: BTreeMap<u32, TurnAftermath>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Makes the worktree, if the run has one.
    #[default]
    SetUp,
    /// The check before the first prompt of the run, of a task, or after an extension. Once all
    /// tasks of a list are done, its closing checks.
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
    FirstChecked(Vec<CheckResult>),
    ListChecked(Box<ListCheck>),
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
        self.after_run.forget_undos();
        match event {
            Event::SetUp => self.step = Step::FirstCheck,
            Event::FirstChecked(checks) => return self.after_first_check(spec, checks),
            Event::ListChecked(checked) => return self.after_closing_checks(spec, *checked),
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

    /// Makes what a run has achieved the starting point of its extension.
    pub fn start_afresh(&mut self) {
        self.accepted = self.iteration;
        self.proof = ProofMemory::default();
        self.accepted_by_user_at = None;
    }

    /// Whether all tasks of its list are done, so that only the closing checks are left.
    pub fn is_closing(&self, spec: &RunSpec) -> bool {
        spec.list.is_some() && self.task(spec).is_none()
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

    /// The checks at hand, in the order in which they run.
    pub fn checks(&self, spec: &RunSpec) -> Vec<NamedCheck> {
        let own = match self.task(spec) {
            Some(task) => task.check.clone().map(NamedCheck::from),
            None => self.closing_check.and_then(|at| spec.closing_checks().into_iter().nth(at)),
        };
        own.map_or_else(|| NamedCheck::in_order(spec.checks.clone()), |own| vec![own])
    }

    /// Whether the checks at hand may go on failing where they failed at the start.
    pub fn allows_old_failures(&self, spec: &RunSpec) -> bool {
        (self.task(spec).is_some() || spec.until == Until::NoNewFailures)
            && self.has_shared_checks(spec)
    }

    /// Whether the task at hand is one of a list whose checks must all pass in the end, so that
    /// less evidence will do for now.
    pub fn is_on_the_way(&self, spec: &RunSpec) -> bool {
        self.task(spec).is_some() && spec.until != Until::NoNewFailures
    }

    fn has_shared_checks(&self, spec: &RunSpec) -> bool {
        self.checks(spec).iter().all(|check| spec.shares_check(&check.run))
    }

    pub fn model<'a>(&self, spec: &'a RunSpec) -> Option<&'a str> {
        if self.budget_state.on_fallback { &spec.fallback_model } else { &spec.model }.as_deref()
    }

    /// The next prompt opens a new conversation, and tells it what came before.
    pub fn leave_conversation(&mut self) {
        self.conversation = ConversationState::after(self.sent());
    }

    fn after_first_check(&mut self, spec: &RunSpec, checks: Vec<CheckResult>) -> Option<Ending> {
        let is_start = self.iteration == 0;
        if self.iteration == self.accepted
            && let Some(problem) = checks.iter().find_map(|check| self.unusable(spec, check))
        {
            return Some(problem.into());
        }
        let passes = !checks.is_empty() && checks.iter().all(CheckResult::has_passed);
        self.feedback.checks = checks;
        self.step = Step::BudgetCheck;
        let is_goal = !matches!(spec.until, Until::Done | Until::NoNewFailures);
        if passes && is_start && is_goal && spec.list.is_none() {
            match spec.if_passing {
                IfPassing::Stop => return Some(passed_already()),
                IfPassing::Ask => self.step = Step::AskToGoOn,
                IfPassing::GoOn => {}
            }
        }
        None
    }

    /// Why a check can never end this run or task well, so that no prompt is worth sending.
    fn unusable(&self, spec: &RunSpec, check: &CheckResult) -> Option<Problem> {
        let command = &check.command;
        let is_shared = self.has_shared_checks(spec);
        if check.status == CheckStatus::NotFound && !self.task(spec).is_some_and(writes_own_check) {
            let said = check.output.lines().rfind(|line| !line.trim().is_empty());
            let said = said.unwrap_or_default().replace(SHELL_NAME, "sh");
            let is_projects = spec.project_file.as_ref().is_some_and(|it| !it.checks.is_empty());
            let place = match (is_shared, is_projects) {
                (false, _) => "in the task list",
                (true, true) => "in perigee.toml",
                (true, false) => "(--check)",
            };
            return Some(Problem::new(
                Code::CheckNotFound,
                format!("The check `{command}` could not be started: {}", said.trim()),
                format!("Install that program, or correct the command {place}."),
            ));
        }
        let has_unknown_failures = check.status == CheckStatus::Failed && check.tests.is_none();
        (spec.until == Until::NoNewFailures && is_shared && has_unknown_failures).then(|| {
            Problem::new(
                Code::NoCheck,
                format!(
                    "`{command}` fails, and only its exit code is known, so new failures cannot \
                     be told from old ones."
                ),
                "Use a runner that Perigee can read, or one that writes JUnit XML or TAP.",
            )
        })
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
                let has_new_model = std::mem::take(&mut self.budget_state.has_new_model);
                if has_new_model || self.budget_state.on_fallback != was_on_fallback {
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

/// Whether a task's check runs a script that the task itself speaks of, and so is to write.
fn writes_own_check(task: &Task) -> bool {
    let Some(check) = &task.check else { return false };
    let description = task.text.replace(check, "");
    let mut scripts = check.split_whitespace().filter_map(|word| word.rsplit_once(['/', '\\']));
    scripts.any(|(_, name)| !name.is_empty() && description.contains(name))
}

fn passed_already() -> Ending {
    Ending::new(Outcome::Passed, "The check passes already, so nothing was sent to the agent.")
}
