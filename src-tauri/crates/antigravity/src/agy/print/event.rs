//! What a turn in print mode tells, and how it ends.

use perigee_base::{Code, Problem};

use crate::agy::{Warning, cause, trouble};
use crate::conversation::Step;
use crate::suspension;

/// One thing that a turn tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Comes once, before the steps, also for a conversation that goes on.
    Conversation(String),
    /// More of an answer. `step` is the index of its row in the conversation's database.
    Text {
        step: i64,
        delta: String,
    },
    /// A tool's step, as it now stands. Only the database has call ids, diffs and images.
    Tool(Box<Step>),
    Ended(Ending),
}

/// How a turn has ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Answered,
    /// Tools needed a permission. There may be an answer all the same.
    Denied(Problem),
    /// Cut off by `--print-timeout`, whatever the exit code says.
    TimedOut,
    /// With `agy`'s words, which may say when it resets.
    Quota(String),
    Overloaded(String),
    /// `agy` no longer has the conversation. The turn was not taken.
    Lost,
    Failed(Problem),
}

impl Ending {
    /// How a turn ends if this is `agy`'s last word. `None` while it tries again.
    pub fn of_warning(warning: Warning, said: &str) -> Option<Self> {
        let said = cause(said.trim().trim_start_matches('⚠'));
        Some(match warning {
            Warning::Retrying => return None,
            Warning::Quota => Self::Quota(said),
            Warning::Overloaded => Self::Overloaded(said),
            Warning::GaveUp => {
                Self::Failed(Problem::new(Code::AgentError, said, "Send the prompt again."))
            }
            Warning::Refused => Self::Failed(trouble::refusal(&said)),
            Warning::Suspended => Self::Failed(suspension::problem()),
        })
    }
}
