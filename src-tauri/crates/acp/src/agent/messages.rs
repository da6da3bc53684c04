//! Reads what an agent sends to its client into the protocol's types.

use agent_client_protocol::v1::schema::{
    ContentChunk, CreateElicitationRequest, Plan, PromptResponse, RequestPermissionRequest,
    SessionId, StopReason, ToolCallUpdate, UsageUpdate,
};
use agent_client_protocol::{Error, JsonRpcMessage, v1};
use serde::Deserialize;
use serde_json::Value;

use crate::rpc::{Answer, Id, Message, parse};

pub(super) enum AgentMessage {
    Update { session: SessionId, update: Update },
    Permission(Id, RequestPermissionRequest),
    Question(Id, CreateElicitationRequest),
}

/// The updates that a run acts on. A new call is read like a change to one, so that a call that
/// lacks a required field still counts as the agent's work.
#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
pub(super) enum Update {
    AgentMessageChunk(ContentChunk),
    AgentThoughtChunk(ContentChunk),
    Plan(Plan),
    #[serde(rename = "tool_call")]
    NewCall(ToolCallUpdate),
    #[serde(rename = "tool_call_update")]
    ChangedCall(ToolCallUpdate),
    #[serde(rename = "usage_update")]
    Usage(UsageUpdate),
    /// Among these are changes to the session's model and mode.
    #[serde(untagged)]
    Other(Value),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UpdateNotification {
    session_id: SessionId,
    update: Update,
}

/// The `usage` in a prompt's reply. The protocol has not settled it, and agents leave parts out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReplyUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub thought_tokens: Option<u64>,
    pub cached_read_tokens: Option<u64>,
    pub cached_write_tokens: Option<u64>,
}

/// The reply to a prompt. It has ended the turn even if no part of it is understood.
pub(super) struct PromptReply {
    pub stop_reason: Option<StopReason>,
    pub usage: Option<ReplyUsage>,
}

impl PromptReply {
    pub fn parse(reply: &Value) -> Self {
        let response = parse::<PromptResponse>(reply).ok();
        Self {
            stop_reason: response.map(|response| response.stop_reason),
            usage: reply.get("usage").and_then(|usage| parse(usage).ok()),
        }
    }
}

impl AgentMessage {
    /// Fails with the error that a request is to be answered with.
    pub fn parse(message: &Message) -> Answer<Self> {
        let Message { id, method, params } = message;
        match id.clone() {
            None if v1::schema::SessionNotification::matches_method(method) => {
                let UpdateNotification { session_id, update } = parse(params)?;
                Ok(Self::Update { session: session_id, update })
            }
            Some(id) if RequestPermissionRequest::matches_method(method) => {
                Ok(Self::Permission(id, parse(params)?))
            }
            Some(id) if CreateElicitationRequest::matches_method(method) => {
                Ok(Self::Question(id, parse(params)?))
            }
            _ => Err(Box::new(Error::method_not_found().into())),
        }
    }
}
