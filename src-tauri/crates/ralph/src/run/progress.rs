//! The loop itself: from each step's result to the next step or the outcome. It does no I/O.

use perigee_base::process::SHELL_NAME;
use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};

use super::prompt::Feedback;
use super::{IfPassing, Outcome, RunSpec, Until};
use crate::check::{CheckResult, CheckStatus};
use crate::turn::{Delivery, Failure, Thread, TurnEnd, out_of_quota};

/// Turns in a row that may end in an error with no Retry, before the run gives up.
const MAX_ERRORS: u32 = 3;

/// All that a new process needs to go on. Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub iteration: u32,
    pub step: Step,
    /// What the prompt of this iteration tells the agent.
    pub feedback: Feedback,
    pub thread: Thread,
    /// Turns in a row that have ended in an error.
    pub errors: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    #[default]
    FirstCheck,
    AskToGoOn,
    Turn,
    Check(TurnEnd),
}

#[derive(Clone, Debug)]
pub enum Event {
    /// `None` if the run has no check.
    Checked(Option<CheckResult>),
    GoOn(bool),
    TurnEnded(TurnEnd),
    /// The agent went on working while the check ran, so its result says nothing.
    TurnResumed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub outcome: Outcome,
    pub message: String,
    pub problem: Option<Problem>,
}

impl Ending {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into(), problem: None }
    }
}

impl From<Problem> for Ending {
    fn from(problem: Problem) -> Self {
        let spent = problem.code == Code::QuotaExhausted;
        let outcome = if spent { Outcome::OverBudget } else { Outcome::Failed };
        Self { outcome, message: problem.message.clone(), problem: Some(problem) }
    }
}

impl Progress {
    /// Moves to the next step, or returns how the run ends.
    pub fn advance(&mut self, spec: &RunSpec, event: Event) -> Option<Ending> {
        match (event, self.step.clone()) {
            (Event::Checked(check), Step::Check(turn)) => {
                return self.after_turn(spec, turn, check);
            }
            (Event::Checked(check), _) => return self.after_first_check(spec, check),
            (Event::GoOn(false), _) => return Some(passed_already()),
            (Event::GoOn(true), _) => self.next_iteration(),
            (Event::TurnEnded(turn), _) => self.step = Step::Check(turn),
            (Event::TurnResumed, _) => self.step = Step::Turn,
        }
        None
    }

    fn after_first_check(&mut self, spec: &RunSpec, check: Option<CheckResult>) -> Option<Ending> {
        let status = check.as_ref().map(|check| check.status);
        if let Some(check) = check.as_ref().filter(|check| check.status == CheckStatus::NotFound) {
            let said =
                check.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            let said = said.replace(SHELL_NAME, "sh");
            return Some(Ending::from(Problem::new(
                Code::CheckNotFound,
                format!("The check `{}` could not be started: {}", check.command, said.trim()),
                "Install that program, or correct the command (--check).",
            )));
        }
        self.feedback = Feedback { check, ..Feedback::default() };
        let is_met = status == Some(CheckStatus::Passed) && spec.until != Until::Done;
        match spec.if_passing {
            IfPassing::Stop if is_met => return Some(passed_already()),
            IfPassing::Ask if is_met => self.step = Step::AskToGoOn,
            _ => self.next_iteration(),
        }
        None
    }

    fn after_turn(
        &mut self,
        spec: &RunSpec,
        turn: TurnEnd,
        check: Option<CheckResult>,
    ) -> Option<Ending> {
        let passes = check.as_ref().is_none_or(|check| check.status == CheckStatus::Passed);
        // A check that passed all along shows nothing about a turn that was cut short.
        let passed_before =
            self.feedback.check.as_ref().is_some_and(|c| c.status == CheckStatus::Passed);
        let is_met = match spec.until {
            Until::Done => passes && turn.said_done,
            _ => passes && !(passed_before && turn.failure.is_some()),
        };
        self.errors =
            if matches!(turn.failure, Some(Failure::Error(_))) { self.errors + 1 } else { 0 };
        self.feedback = Feedback { check, notes: turn.notes, said_done: turn.said_done };

        let count =
            format!("{} iteration{}", self.iteration, if self.iteration == 1 { "" } else { "s" });
        let (met, unmet) = match spec.until {
            Until::Tests => ("The tests pass", "The tests still fail"),
            Until::Build => ("The build succeeds", "The build still fails"),
            Until::Done if passes => ("The agent said DONE", "The agent has not said DONE"),
            Until::Done | Until::Custom => ("The check passes", "The check still fails"),
        };
        if is_met {
            return Some(Ending::new(Outcome::Passed, format!("{met} after {count}.")));
        }
        match turn.failure {
            Some(Failure::Quota(text)) => Some(out_of_quota(&text).into()),
            Some(Failure::RetriesSpent(text)) => Some(keeps_failing(&text)),
            Some(Failure::Error(text)) if self.errors >= MAX_ERRORS => Some(keeps_failing(&text)),
            _ if self.iteration >= spec.max_iterations => {
                let unmet = if passes && spec.until != Until::Done {
                    "The agent has not finished"
                } else {
                    unmet
                };
                Some(Ending::new(Outcome::MaxIterations, format!("{unmet} after {count}.")))
            }
            _ => {
                self.next_iteration();
                None
            }
        }
    }

    fn next_iteration(&mut self) {
        self.iteration += 1;
        self.step = Step::Turn;
        self.thread.delivery = Delivery::NotYet;
    }
}

fn passed_already() -> Ending {
    Ending::new(Outcome::Passed, "The check passes already, so nothing was sent to the agent.")
}

fn keeps_failing(text: &str) -> Ending {
    Ending::from(Problem::new(
        Code::AgentError,
        format!("The agent keeps failing. Antigravity says: {text}"),
        "Look at the conversation in Antigravity, then start the run again.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{check_result, spec};

    /// Plays events such as `fail; turn; pass`, and gives the outcome or the step that is next.
    fn check(spec: &RunSpec, script: &str, expected: &str) {
        let turn =
            |said_done, failure| Event::TurnEnded(TurnEnd { said_done, failure, notes: vec![] });
        let mut progress = Progress::default();
        let mut ending = None;
        for word in script.split("; ") {
            assert_eq!(ending, None, "ended before {word:?}");
            let event = match word {
                "pass" => Event::Checked(Some(check_result(CheckStatus::Passed))),
                "fail" => Event::Checked(Some(check_result(CheckStatus::Failed))),
                "timeout" => Event::Checked(Some(check_result(CheckStatus::TimedOut))),
                "missing" => Event::Checked(Some(check_result(CheckStatus::NotFound))),
                "no check" => Event::Checked(None),
                "yes" | "no" => Event::GoOn(word == "yes"),
                "turn" | "done" => turn(word == "done", None),
                "quota" => turn(false, Some(Failure::Quota(String::new()))),
                "error" => turn(false, Some(Failure::Error(String::new()))),
                "retried" => turn(false, Some(Failure::RetriesSpent(String::new()))),
                "hung" => turn(false, Some(Failure::Hung)),
                "resumed" => Event::TurnResumed,
                _ => panic!("unknown event {word}"),
            };
            ending = progress.advance(spec, event);
        }
        let state =
            ending.map_or(format!("{:?}", progress.step), |end| format!("{:?}", end.outcome));
        assert_eq!(format!("{state} {}", progress.iteration), expected, "{script}");
    }

    #[test]
    fn it_repeats_until_the_check_passes_or_the_iterations_are_used() {
        check(&spec(), "fail; turn; fail; turn; pass", "Passed 2");
        check(&spec(), "fail; done; timeout", "Turn 2");
        let two = RunSpec { max_iterations: 2, ..spec() };
        check(&two, "fail; turn; fail; turn; fail", "MaxIterations 2");
        check(&two, "fail; turn; fail; turn; pass", "Passed 2");
    }

    #[test]
    fn a_check_that_passes_already_is_put_to_the_user() {
        check(&spec(), "pass", "AskToGoOn 0");
        check(&spec(), "pass; no", "Passed 0");
        check(&spec(), "pass; yes; turn; pass", "Passed 1");
        check(&RunSpec { if_passing: IfPassing::Stop, ..spec() }, "pass", "Passed 0");
        check(&RunSpec { if_passing: IfPassing::GoOn, ..spec() }, "pass", "Turn 1");
    }

    #[test]
    fn a_turn_cut_short_is_no_success_when_the_check_passed_all_along() {
        check(&spec(), "pass; yes; quota; pass", "OverBudget 1");
        check(&spec(), "pass; yes; hung; pass", "Turn 2");
        check(&spec(), "fail; quota; pass", "Passed 1");
    }

    #[test]
    fn done_needs_the_word_and_any_check() {
        let done = RunSpec { until: Until::Done, ..spec() };
        check(&done, "no check; turn; no check; done; no check", "Passed 2");
        check(&done, "pass; turn; pass; done; fail; done; pass", "Passed 3");
    }

    #[test]
    fn a_missing_check_ends_the_run_only_before_the_agent_has_touched_anything() {
        check(&spec(), "missing", "Failed 0");
        check(&spec(), "fail; turn; missing", "Turn 2");
    }

    #[test]
    fn errors_end_the_run_once_they_persist() {
        check(&spec(), "fail; retried; fail", "Failed 1");
        check(&spec(), "fail; error; fail; error; fail; error; fail", "Failed 3");
        check(&spec(), "fail; error; fail; error; fail; turn; fail; error; fail", "Turn 5");
    }

    #[test]
    fn a_turn_that_resumes_uses_no_iteration() {
        check(&spec(), "fail; turn; resumed; turn; pass", "Passed 1");
    }
}
