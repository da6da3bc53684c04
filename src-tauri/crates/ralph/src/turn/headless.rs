//! One turn of an agent with no window: what it has said, and when it is really over. Its signs of
//! life and the time go in; it does no I/O.

use std::collections::BTreeMap;
use std::time::Duration;

use perigee_antigravity::agy::print::Ending;
use perigee_base::{Code, Problem, redact};

use super::{Failure, TurnEnd};
use crate::run::Limits;
use crate::words::{excerpt, listed, span};

/// Of a longer answer the end is kept.
const MAX_ANSWER_BYTES: usize = 256 << 10;
/// After work that came late, the model needs this many settling times to answer it.
const LATE_FACTOR: u32 = 10;

pub struct Headless {
    limits: Limits,
    answer: String,
    /// Titles by id.
    running: BTreeMap<String, String>,
    heard_at: Duration,
    ending: Option<Ending>,
    went_on: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Working(String),
    /// With `stop`, the agent's processes must be ended before the check.
    Over {
        end: TurnEnd,
        stop: bool,
    },
    Failed(Problem),
}

impl Headless {
    pub fn new(limits: Limits, now: Duration) -> Self {
        Self {
            limits,
            answer: String::new(),
            running: BTreeMap::new(),
            heard_at: now,
            ending: None,
            went_on: false,
        }
    }

    pub fn answer(&self) -> Option<&str> {
        Some(self.answer.as_str()).filter(|answer| !answer.trim().is_empty())
    }

    /// For anything that the agent does.
    pub fn hear(&mut self, now: Duration) {
        self.went_on |= self.ending.is_some();
        self.heard_at = now;
    }

    /// For time that is not the agent's, as a pause.
    pub fn excuse(&mut self, now: Duration) {
        self.heard_at = now;
    }

    pub fn say(&mut self, delta: &str, opens: bool) {
        if opens && !self.answer.is_empty() {
            self.answer += "\n\n";
        }
        self.answer += delta;
        if self.answer.len() > 2 * MAX_ANSWER_BYTES {
            self.answer
                .drain(..self.answer.ceil_char_boundary(self.answer.len() - MAX_ANSWER_BYTES));
        }
    }

    pub fn tool(&mut self, id: String, title: &str, is_running: bool) {
        match is_running {
            true => self.running.insert(id, excerpt(&redact::secrets(title), 120)),
            false => self.running.remove(&id),
        };
    }

    pub fn reply(&mut self, ending: Ending) {
        self.ending = Some(ending);
    }

    /// `may_go_on` is whether the agent still has a process.
    pub fn verdict(&self, may_go_on: bool, now: Duration) -> Verdict {
        let (quiet, limits) = (now.saturating_sub(self.heard_at), &self.limits);
        let tools = listed(self.running.values().map(String::as_str), self.running.len());
        let over = |failure, notes, stop| Verdict::Over {
            end: TurnEnd::new(self.answer(), failure, notes),
            stop,
        };
        let Some(ending) = self.ending.clone() else {
            if quiet < limits.stall {
                let doing = if tools.is_empty() { String::new() } else { format!(": {tools}") };
                return Verdict::Working(format!("The agent is working{doing}."));
            }
            let what =
                if tools.is_empty() { String::new() } else { format!(" It was at: {tools}.") };
            let note = format!(
                "Your last turn showed nothing new for {}, and was stopped.{what}",
                span(limits.stall)
            );
            return over(Some(Failure::Hung), vec![note], true);
        };
        let needed = match (tools.is_empty(), self.went_on) {
            (false, _) => limits.background,
            (true, true) => limits.settle * LATE_FACTOR,
            (true, false) => limits.settle,
        };
        if may_go_on && ending == Ending::Answered && quiet < needed {
            return Verdict::Working(match tools.is_empty() {
                true => "The agent is working.".into(),
                false => format!("The agent has replied, but is still at: {tools}."),
            });
        }
        let mut notes = Vec::new();
        if ending == Ending::Answered && !tools.is_empty() {
            notes.push(format!("This was still running after your reply, and was ended: {tools}."));
        }
        let failure = match ending {
            Ending::Answered => None,
            Ending::Denied(problem) => {
                notes.push(format!("{} Do without it if you can.", problem.message));
                // Print mode goes on after a denial, so what the agent declares still counts.
                let end = TurnEnd {
                    failure: Some(Failure::Denied(problem)),
                    ..TurnEnd::new(self.answer(), None, notes)
                };
                return Verdict::Over { end, stop: true };
            }
            Ending::TimedOut => {
                notes.push("Your last turn was cut off at a limit, before it was finished.".into());
                Some(Failure::Hung)
            }
            Ending::Quota(said) => Some(Failure::Quota(said)),
            Ending::Overloaded(said) => Some(Failure::Overloaded(said)),
            Ending::Lost => Some(Failure::Lost),
            Ending::Failed(problem)
                if matches!(problem.code, Code::AgentError | Code::AgyFailed) =>
            {
                Some(Failure::Error(problem.message))
            }
            Ending::Failed(problem) => return Verdict::Failed(problem),
        };
        over(failure, notes, !tools.is_empty())
    }
}
