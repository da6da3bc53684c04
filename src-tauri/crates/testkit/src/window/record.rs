//! What a live window remembers for the test to assert on.

use std::time::Instant;

use serde::{Deserialize, Serialize};

/// A message that the agent was sent.
#[derive(Clone, Debug)]
pub struct Message {
    /// Exactly what the editor held.
    pub text: String,
    /// The conversation's id.
    pub conversation: String,
    /// The conversation's project. In the 2.x app it can be another one, or none.
    pub project: Option<String>,
    /// Whether it was sent during a turn, and so had to wait.
    pub queued: bool,
    pub at: Instant,
}

/// Something that the agent put to a person.
#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    pub id: usize,
    pub kind: PromptKind,
    /// The command, path, URL, tool, question or heading.
    pub subject: String,
    /// The conversation's id.
    pub conversation: String,
    /// One for each click that answered it. Only the first takes effect.
    pub answers: Vec<Answer>,
    /// Whether it is still in its conversation.
    pub showing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptKind {
    Command,
    ReadFile,
    WriteFile,
    Url,
    Mcp,
    Edits,
    Plan,
    Question,
    Error,
    Quota,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Run, Allow Once, "Yes, allow this time", Accept all, Proceed or Retry.
    Allowed,
    /// Any wider permission. From a click it also counts as a wrong one.
    AlwaysAllowed,
    /// Reject, Deny, No, Reject all, Dismiss, or Skip on a permission.
    Refused,
    /// Skip on a question.
    Skipped,
    /// One of a question's options.
    Chosen,
}

#[derive(Default)]
pub(crate) struct Record {
    pub messages: Vec<Message>,
    pub turn_ends: Vec<Instant>,
    pub stops: usize,
    pub wrong_clicks: Vec<String>,
}
