//! How a turn ended.

use perigee_base::Problem;
use perigee_base::words::{ending, excerpt};
use serde::{Deserialize, Serialize};

use crate::check::{disputes_test, says_blocked, says_done};

const MAX_CLOSING: usize = 600;

/// How a turn ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnEnd {
    pub said_done: bool,
    /// The reason that the agent gave for being unable to go on.
    pub blocked: Option<String>,
    /// It said that a test is itself wrong.
    pub disputes_test: bool,
    /// The end of what it said, for a later conversation.
    pub closing: String,
    /// Why the agent did not get to finish.
    pub failure: Option<Failure>,
    /// What the agent should know at the next prompt.
    pub notes: Vec<String>,
}

impl TurnEnd {
    /// What the agent declares counts only if it got to finish.
    pub fn new(answer: Option<&str>, failure: Option<Failure>, notes: Vec<String>) -> Self {
        let finished = if failure.is_none() { answer } else { None };
        let blocked = finished.and_then(says_blocked);
        Self {
            said_done: finished.is_some_and(says_done),
            blocked: blocked.map(|reason| excerpt(&reason, MAX_CLOSING)),
            disputes_test: finished.is_some_and(disputes_test),
            closing: ending(answer.unwrap_or_default(), MAX_CLOSING),
            failure,
            notes,
        }
    }
}

impl From<Failure> for TurnEnd {
    fn from(failure: Failure) -> Self {
        Self::new(None, Some(failure), Vec::new())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Hung,
    /// As when the user stops it.
    NoAnswer,
    Quota(String),
    /// An error that offers no Retry.
    Error(String),
    RetriesSpent(String),
    /// The service is busy, which passes.
    Overloaded(String),
    /// Tools were refused with nobody asked.
    Denied(Problem),
    /// The run's process died, and took the agent with it.
    Interrupted,
    /// Its conversation cannot be continued.
    Lost,
    /// It overran a limit of the run, and was stopped.
    OverBudget(Problem),
}
