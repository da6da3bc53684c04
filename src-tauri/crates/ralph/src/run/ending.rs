//! How a run ends, and what the user is told.

use perigee_base::{Code, Problem};

use super::Outcome;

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
        let outcome = match problem.code {
            Code::QuotaExhausted => Outcome::OverBudget,
            Code::ToolsDenied => Outcome::Blocked,
            _ => Outcome::Failed,
        };
        Self { outcome, message: problem.message.clone(), problem: Some(problem) }
    }
}
