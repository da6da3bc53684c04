//! What a turn and its check come to: done, go on, try again, or give up.

use perigee_base::words::listed;
use perigee_base::{Code, Problem};

use super::evidence::Evidence;
use super::memory::Feedback;
use super::{Ending, Outcome, Progress, RunSpec, Step, Until, Work};
use crate::check::CheckStatus;
use crate::stuck::Trail;
use crate::turn::{Failure, TurnEnd};
use crate::verify::Finding;

/// Turns in a row that may end in an error, before the run gives up.
const MAX_ERRORS: u32 = 3;
/// With the default back-off, about an hour and a half.
const MAX_OVERLOADS: u32 = 16;

const CUT_SHORT: &str = "Your last turn was cut short. Look at what is done, and carry on.";

impl Progress {
    pub(super) fn after_turn(&mut self, spec: &RunSpec, evidence: Evidence) -> Option<Ending> {
        let Step::Check(turn) = std::mem::replace(&mut self.step, Step::BudgetCheck) else {
            return None;
        };
        let Evidence { check, work, footprint } = evidence;
        let passes = check.as_ref().is_none_or(|check| check.status == CheckStatus::Passed);
        let changed = work.as_ref().is_none_or(|work| has_changed(spec, work));
        let is_met = passes && self.is_shown_done(spec, &turn);
        let findings = work.iter().flat_map(|work| &work.findings);
        let restore: Vec<_> = findings.filter(|finding| finding.tampering).cloned().collect();

        let was_heard = self.has_sent() && !turn.failure.as_ref().is_some_and(is_cut_short);
        let ignored = was_heard && restore.iter().any(|one| self.told.contains(&one.path));
        if was_heard {
            self.memory.note_iteration(self.iteration, &turn, work.as_ref(), check.as_ref());
            self.told.extend(restore.iter().map(|finding| finding.path.clone()));
        }
        let from_user = if was_heard { 0 } else { self.feedback.from_user };
        let (notes, said_done) = (turn.notes.clone(), turn.said_done);
        self.feedback =
            Feedback { check, notes, said_done, restore, from_user, ..Feedback::default() };

        let is_honest = self.feedback.restore.is_empty();
        if is_met && is_honest {
            return self.succeed(spec, &turn);
        }
        if !was_heard {
            return self.try_again(turn.failure);
        }
        self.errors = 0;
        self.overloads = 0;
        let is_last = !self.can_go_on(spec);
        if ignored || (!is_honest && passes && is_last) {
            return Some(tampered(&self.feedback.restore));
        }
        if let Some(reason) = turn.blocked {
            return Some(Ending::new(Outcome::Blocked, format!("The agent is blocked: {reason}")));
        }
        self.trail.push(footprint);
        let stuck = self.trail.stuck();
        match (turn.failure, stuck) {
            (Some(Failure::Denied(problem)), _) if !changed || is_last || stuck.is_some() => {
                Some(Ending { outcome: Outcome::Blocked, ..problem.into() })
            }
            (_, Some(stuck)) if self.trail.has_restarted() => {
                let message = format!("{stuck} A fresh conversation did not help.");
                Some(Ending::new(Outcome::Stuck, message))
            }
            (_, Some(stuck)) if is_last => Some(Ending::new(Outcome::Stuck, stuck.to_string())),
            (_, Some(stuck)) => {
                self.trail.restart();
                self.leave_conversation();
                self.feedback.notes.push(format!("{stuck} Take a different approach."));
                None
            }
            (_, None) => is_last.then(|| self.out_of_iterations(spec, passes)),
        }
    }

    /// Given that the check passes. One that passed all along shows nothing by itself.
    fn is_shown_done(&self, spec: &RunSpec, turn: &TurnEnd) -> bool {
        let failed_before =
            self.feedback.check.as_ref().is_some_and(|check| check.status != CheckStatus::Passed);
        let finished = turn.failure.is_none() && turn.blocked.is_none();
        match spec.until {
            Until::Done => turn.said_done,
            _ if failed_before => true,
            _ => finished && (turn.said_done || self.task(spec).is_none()),
        }
    }

    fn succeed(&mut self, spec: &RunSpec, turn: &TurnEnd) -> Option<Ending> {
        let Some(task) = self.task(spec) else {
            let met = match spec.until {
                _ if spec.list.is_some() => return Some(self.list_is_done(spec)),
                Until::Tests => "The tests pass",
                Until::Build => "The build succeeds",
                Until::Done => "The agent said DONE",
                Until::Custom => "The check passes",
            };
            return Some(Ending::new(Outcome::Passed, format!("{met} after {}.", self.count())));
        };
        let checked = self.check(spec);
        self.memory.note_task(task, turn);
        self.tasks_done += 1;
        self.accepted = self.iteration;
        let next = self.check(spec);
        if self.task(spec).is_none() && (next.is_none() || next == checked) {
            return Some(self.list_is_done(spec));
        }
        self.leave_conversation();
        self.errors = 0;
        self.overloads = 0;
        self.trail = Trail::default();
        self.last_iteration = Some(self.iteration + spec.max_iterations);
        let check = if next == checked { self.feedback.check.take() } else { None };
        self.step = if next == checked { Step::BudgetCheck } else { Step::FirstCheck };
        self.feedback = Feedback { check, ..Feedback::default() };
        None
    }

    /// After a turn that the agent is not to blame for, and which so uses up no iteration.
    fn try_again(&mut self, failure: Option<Failure>) -> Option<Ending> {
        self.again = true;
        let was_sent = self.has_sent();
        if was_sent {
            self.feedback.notes.push(CUT_SHORT.into());
        }
        // A panel that blocks its editor for quota may go on doing so after the reset.
        if !was_sent || failure == Some(Failure::Lost) {
            self.leave_conversation();
        }
        let failure = failure?;
        self.was_overloaded = matches!(failure, Failure::Overloaded(_));
        let (text, count, most) = match failure {
            Failure::OverBudget(problem) => return Some(problem.into()),
            Failure::RetriesSpent(text) => (text, &mut self.errors, 0),
            Failure::Error(text) => (text, &mut self.errors, MAX_ERRORS),
            // An agent that cannot load a conversation loses it at each wait, which is no error.
            Failure::Lost if was_sent => {
                ("The conversation was lost.".into(), &mut self.errors, MAX_ERRORS)
            }
            Failure::Overloaded(text) => (text, &mut self.overloads, MAX_OVERLOADS),
            _ => return None,
        };
        *count += 1;
        self.budget_state.backs_off = true;
        (*count >= most).then(|| {
            Ending::from(Problem::new(
                Code::AgentError,
                format!("The agent keeps failing. Antigravity says: {text}"),
                "Look at the conversation, then resume the run.",
            ))
        })
    }

    pub(super) fn list_is_done(&self, spec: &RunSpec) -> Ending {
        let tasks = match spec.tasks().len() {
            1 => "The task is".to_owned(),
            2 => "Both tasks are".to_owned(),
            count => format!("All {count} tasks are"),
        };
        Ending::new(Outcome::Passed, format!("{tasks} done after {}.", self.count()))
    }

    fn out_of_iterations(&self, spec: &RunSpec, passes: bool) -> Ending {
        let unmet = match (self.task(spec), spec.until) {
            (Some(task), _) => &format!("The task \"{}\" is not done", task.masked_title()),
            (_, Until::Done) if passes => "The agent has not said DONE",
            _ if passes => "The agent has not finished",
            (_, Until::Tests) => "The tests still fail",
            (_, Until::Build) => "The build still fails",
            (_, Until::Done | Until::Custom) => "The check still fails",
        };
        Ending::new(Outcome::MaxIterations, format!("{unmet} after {}.", self.count()))
    }

    fn count(&self) -> String {
        format!("{} iteration{}", self.iteration, if self.iteration == 1 { "" } else { "s" })
    }
}

fn is_cut_short(failure: &Failure) -> bool {
    !matches!(failure, Failure::Hung | Failure::NoAnswer | Failure::Denied(_))
}

/// A tick in the task list is no work.
fn has_changed(spec: &RunSpec, work: &Work) -> bool {
    let list = spec.list.as_ref().and_then(|list| list.path.strip_prefix(spec.project()).ok());
    work.changes.iter().any(|change| list != Some(change.path.as_ref()))
}

fn tampered(findings: &[Finding]) -> Ending {
    let each: Vec<_> = findings.iter().map(|one| format!("{} ({})", one.path, one.what)).collect();
    let what = listed(each.iter().map(String::as_str), each.len());
    Ending::new(Outcome::Tampered, format!("The agent changed what it must leave alone: {what}."))
}
