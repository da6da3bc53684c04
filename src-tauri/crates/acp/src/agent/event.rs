//! What an ACP agent tells a run.

use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::agy::print::Ending;

use super::permission::Permission;
use super::question::Question;

#[derive(Debug, PartialEq)]
pub enum AcpEvent {
    /// More of the answer.
    Text {
        delta: String,
        opens_message: bool,
    },
    Thought(String),
    /// The steps of its plan, in place of any earlier one.
    Plan(Vec<String>),
    /// A tool has begun or ended.
    Tool {
        id: String,
        /// The tool's own name, or empty.
        name: String,
        title: String,
        is_running: bool,
        /// It failed or was refused, or its command exited with an error.
        has_failed: bool,
        /// What it does to files. A later event of the same call may know more.
        effect: FileEffect,
    },
    Request(AgentRequest),
    /// Any other sign of life.
    Activity,
    /// The reply to the prompt. More can follow.
    Ended(Ending),
}

/// What an agent waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum AgentRequest {
    Permission(Permission),
    Question(Question),
}
