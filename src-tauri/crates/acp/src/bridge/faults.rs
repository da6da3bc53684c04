//! The errors with which the bridge answers the editor.

use std::time::Duration;

use perigee_antigravity::agy::cause;
use perigee_antigravity::agy::print::{self, Ending};
use perigee_base::{Code, Problem};

use crate::rpc::{self, fault};

pub fn unknown_session(id: &str) -> rpc::Fault {
    let message = format!("There is no session \"{}\".", cause(id));
    fault(&Problem::new(Code::ConversationNotFound, message, "Start a new one."))
}

pub fn lost_conversation() -> rpc::Fault {
    let message = "agy no longer has this session's conversation.";
    fault(&Problem::new(Code::ConversationNotFound, message, "Start a new session."))
}

/// What the editor is told of a turn that the model did not finish.
pub fn unfinished(ending: Ending) -> Option<rpc::Fault> {
    Some(fault(&match ending {
        Ending::Answered | Ending::Denied(_) => return None,
        Ending::Lost => return Some(lost_conversation()),
        Ending::Failed(problem) => problem,
        Ending::Quota(said) => Problem::new(
            Code::QuotaExhausted,
            format!("The model's quota is spent. Antigravity says: {said}"),
            "Wait for the reset, or choose a model of another pool. /quota shows them.",
        ),
        Ending::Overloaded(said) => Problem::new(
            Code::AgentError,
            format!("Antigravity is busy: {said}"),
            "Try again in a minute.",
        ),
        Ending::TimedOut => print::timed_out(),
    }))
}

pub fn silent(stall: Duration) -> Problem {
    let message = format!("agy showed nothing for {} s, and was ended.", stall.as_secs());
    Problem::new(Code::AgyFailed, message, "Send the prompt again, or raise loop.stall_seconds.")
}
