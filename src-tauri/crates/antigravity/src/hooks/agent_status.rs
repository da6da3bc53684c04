//! What the status line's input says of the agent. It is all that tells of Esc.

use perigee_base::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentStatus {
    pub conversation_id: String,
    /// `None` if the input does not say.
    pub activity: Option<AgentActivity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentActivity {
    Working,
    /// A tool waits for the user's permission.
    Asking,
    /// Neither it nor a task of its own is at work.
    Idle,
}

impl AgentStatus {
    /// Reads the status line's stdin. `None` if that names no conversation.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let input: Value = serde_json::from_str(&files::decode(bytes)).ok()?;
        let has_tasks = input["task_count"].as_u64().is_some_and(|count| count > 0);
        let activity = match input["agent_state"].as_str() {
            _ if input["tool_confirmation_pending"] == true => Some(AgentActivity::Asking),
            Some("idle" | "error") if !has_tasks => Some(AgentActivity::Idle),
            Some("working" | "tool_use") => Some(AgentActivity::Working),
            _ => None,
        };
        Some(Self { conversation_id: input["conversation_id"].as_str()?.to_owned(), activity })
    }
}
