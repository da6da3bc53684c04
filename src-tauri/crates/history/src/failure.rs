//! Whether a conversation's last turn went wrong.

use perigee_antigravity::conversation::{Kind, Status, Step};
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ConversationFailure {
    /// The turn ended on an error that the agent did not get past.
    AgentError,
    /// The last tool that it used failed, whatever the agent said afterwards.
    LastTool,
}

impl ConversationFailure {
    /// The index holds each as its place here.
    pub(crate) const ALL: [Self; 2] = [Self::AgentError, Self::LastTool];

    pub(crate) fn find(steps: &[Step]) -> Option<Self> {
        let last_turn = steps.rsplit(|step| step.kind == Kind::User).next()?;
        if is_final_error(last_turn.last()?) {
            return Some(Self::AgentError);
        }
        let tool = last_turn.iter().rfind(|step| step.kind == Kind::Tool)?;
        let exit_code = tool.call.as_ref().and_then(|call| call.exit_code).unwrap_or(0);
        let failed = match tool.status {
            Status::Failed => true,
            Status::Done => exit_code != 0,
            _ => false,
        };
        failed.then_some(Self::LastTool)
    }
}

fn is_final_error(step: &Step) -> bool {
    match step.kind {
        Kind::Error => !step.error.as_ref().is_some_and(|error| error.retried),
        Kind::Assistant | Kind::Thinking => step.status == Status::Failed,
        Kind::User | Kind::Tool => false,
    }
}
