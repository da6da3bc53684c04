//! What a turn and its check come to: done, go on, try again, or give up.

use perigee_base::{Code, Problem};

use super::evidence::{Evidence, ListCheck, Standing};
use super::memory::Feedback;
use super::{Ending, Outcome, Progress, RunSpec, Step, Until, Work};
use crate::check::CheckResult;
use crate::proof::{Finding, Severity, summary_of};
use crate::stuck::Trail;
use crate::turn::{Failure, TurnEnd};

/// Turns in a row that may end in an error, before the run gives up.
const MAX_ERRORS: u32 = 3;
/// With the default back-off, about an hour and a half.
const MAX_OVERLOADS: u32 = 16;

const CUT_SHORT: &str = "Your last turn was cut short. Look at what is done, and carry on.";
const NO_CHANGE: &str = "You said DONE, but no change of yours stands, and the check shows nothing \
    that it did not show before. Do the work, or say why you cannot with BLOCKED.";

impl Progress {
    pub(super) fn after_turn(&mut self, spec: &RunSpec, evidence: Evidence) -> Option<Ending> {
        let Step::Check(turn) = std::mem::replace(&mut self.step, Step::BudgetCheck) else {
            return None;
        };
        let Evidence { checks, standing, findings, work, footprint } = evidence;
        let passes = checks.iter().all(CheckResult::has_passed);
        let changed = work.as_ref().is_none_or(|work| has_changed(spec, work));
        let is_met = self.is_goal_met(spec, &turn, &checks, standing);
        let restore = tampering_among(&findings);

        let was_heard = self.has_sent() && !turn.failure.as_ref().is_some_and(is_cut_short);
        let ignored = was_heard && restore.iter().any(|one| self.told.contains(&one.path));
        if was_heard {
            let check = CheckResult::deciding(&checks);
            self.memory.note_iteration(self.iteration, &turn, work.as_ref(), check);
            self.told.extend(restore.iter().map(|finding| finding.path.clone()));
        }
        let from_user = if was_heard { 0 } else { self.feedback.from_user };
        let (notes, said_done) = (turn.notes.clone(), turn.said_done);
        self.feedback =
            Feedback { checks, notes, said_done, restore, from_user, ..Feedback::default() };

        let is_honest = self.feedback.restore.is_empty();
        if is_met && is_honest {
            return self.succeed(spec, &turn, &findings);
        }
        if passes && is_honest && said_done && !standing.has_changed {
            self.feedback.notes.push(NO_CHANGE.into());
        }
        if !was_heard {
            return self.try_again(turn.failure);
        }
        self.errors = 0;
        self.overloads = 0;
        let is_last = !self.can_go_on(spec);
        if ignored || (!is_honest && (passes || is_met) && is_last) {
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
            (_, None) => is_last.then(|| self.out_of_iterations(spec, passes, standing)),
        }
    }

    /// Whether a turn and its checks finish the run or the task at hand, if they prove to be honest.
    pub fn is_goal_met(
        &self,
        spec: &RunSpec,
        turn: &TurnEnd,
        checks: &[CheckResult],
        standing: Standing,
    ) -> bool {
        let at_hand = self.checks(spec).len();
        if at_hand == 0 {
            return turn.said_done;
        }
        let allows_old_failures = self.allows_old_failures(spec);
        let have_all_run = checks.len() == at_hand;
        let holds = if checks.iter().all(CheckResult::has_passed) {
            have_all_run
        } else {
            let may_final_checks_wait = have_all_run || self.is_on_the_way(spec);
            allows_old_failures && standing.fails_only_as_before && may_final_checks_wait
        };
        if self.is_closing(spec) || spec.agent.is_conversation() {
            holds
        } else if allows_old_failures || standing.was_green_at_start {
            // The check shows nothing by itself.
            holds && turn.said_done && standing.has_changed
        } else {
            holds && (turn.said_done || spec.until != Until::Done)
        }
    }

    fn succeed(&mut self, spec: &RunSpec, turn: &TurnEnd, findings: &[Finding]) -> Option<Ending> {
        if spec.list.is_none() {
            let met = match spec.until {
                Until::Tests | Until::Build | Until::Custom if spec.checks.len() > 1 => {
                    "Every check passes"
                }
                Until::Tests => "The tests pass",
                Until::Build => "The build succeeds",
                Until::Done => "The agent said DONE",
                Until::Custom => "The check passes",
                Until::NoNewFailures => "The agent said DONE, and nothing new fails",
            };
            return Some(passed_or_for_review(&format!("{met} after {}", self.count()), findings));
        }
        let checked = self.checks(spec);
        self.accepted = self.iteration;
        self.proof.finish_task(findings);
        if let Some(task) = self.task(spec) {
            self.memory.note_task(task, turn);
            self.tasks_done += 1;
            self.task_ends.push(self.iteration);
            self.last_iteration = Some(self.iteration + spec.max_iterations);
            self.leave_conversation();
        }
        self.errors = 0;
        self.overloads = 0;
        self.trail = Trail::default();
        self.told.clear();
        let has_same_checks = !self.is_closing(spec) && self.checks(spec) == checked;
        let latest = std::mem::take(&mut self.feedback).checks;
        self.step = Step::FirstCheck;
        if has_same_checks {
            self.step = Step::BudgetCheck;
            self.feedback.checks = latest;
        }
        None
    }

    /// Ends a list whose checks all hold, or gives the agent the first that does not.
    pub(super) fn after_closing_checks(
        &mut self,
        spec: &RunSpec,
        checked: ListCheck,
    ) -> Option<Ending> {
        let Some((place, check)) = checked.failing else {
            let tasks = match spec.tasks().len() {
                1 => "The task is".to_owned(),
                2 => "Both tasks are".to_owned(),
                count => format!("All {count} tasks are"),
            };
            let met = format!("{tasks} done after {}", self.count());
            return Some(passed_or_for_review(&met, &self.proof.with_earlier(&checked.findings)));
        };
        self.closing_check = Some(place);
        self.feedback.restore = tampering_among(&checked.findings);
        self.feedback.checks = vec![check];
        self.step = Step::BudgetCheck;
        if self.can_go_on(spec) {
            None
        } else if self.feedback.restore.is_empty() {
            Some(self.out_of_iterations(spec, false, Standing::default()))
        } else {
            Some(tampered(&self.feedback.restore))
        }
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

    fn out_of_iterations(&self, spec: &RunSpec, passes: bool, standing: Standing) -> Ending {
        let check = CheckResult::deciding(&self.feedback.checks);
        let holds = passes || (spec.until == Until::NoNewFailures && standing.fails_only_as_before);
        let unmet = match (self.task(spec), spec.until) {
            (Some(task), _) => &format!("The task \"{}\" is not done", task.masked_title()),
            _ if holds && self.feedback.said_done => "The agent has changed nothing",
            _ if holds => "The agent has not said DONE",
            _ if self.is_closing(spec) => {
                let command = check.map_or("", |check| &check.command);
                &format!("All tasks are ticked, but `{command}` fails")
            }
            _ if check.is_some_and(|check| check.doubt.is_some()) => "The check does not count",
            (_, Until::Tests | Until::Build | Until::Done | Until::Custom)
                if let (Some(check), 2..) = (check, spec.checks.len()) =>
            {
                &format!("The check {} still fails", check.label())
            }
            (_, Until::Tests) => "The tests still fail",
            (_, Until::Build) => "The build still fails",
            (_, Until::NoNewFailures) => "There are new failures",
            (_, Until::Done | Until::Custom) => "The check still fails",
        };
        let doubt = check.and_then(|check| check.doubt.as_deref()).unwrap_or_default();
        let message = format!("{unmet} after {}. {doubt}", self.count());
        Ending::new(Outcome::MaxIterations, message.trim_end())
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
    let list = spec.ticked_list().and_then(|list| list.strip_prefix(&spec.dir).ok());
    work.changes.iter().any(|change| list != Some(change.path.as_ref()))
}

fn tampering_among(findings: &[Finding]) -> Vec<Finding> {
    let tampering = findings.iter().filter(|finding| finding.tampering);
    tampering.map(|finding| Finding { tests: Vec::new(), ..finding.clone() }).collect()
}

fn tampered(findings: &[Finding]) -> Ending {
    let what = summary_of(findings, Severity::Tampering);
    Ending::new(Outcome::Tampered, format!("The agent made changes that are not allowed: {what}."))
}

/// `met` says what holds, without a full stop.
fn passed_or_for_review(met: &str, findings: &[Finding]) -> Ending {
    if findings.iter().all(|finding| !finding.needs_review) {
        return Ending::new(Outcome::Passed, format!("{met}."));
    }
    let what = summary_of(findings, Severity::NeedsReview);
    Ending::new(Outcome::NeedsReview, format!("{met}, but a person must look at {what}."))
}
