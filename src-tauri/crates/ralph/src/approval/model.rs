//! A decision, or a question to a person, as users and scripts see it.

use jiff::Timestamp;
use perigee_base::settings::AllowRule;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Approval {
    pub id: i64,
    /// `None` if the tray's own auto-accept met it.
    pub run: Option<String>,
    pub iteration: Option<u32>,
    /// The window's title.
    pub window: String,
    pub kind: ApprovalKind,
    /// The command, path, URL, tool or question.
    pub subject: String,
    pub reason: String,
    /// False if it can be approved only in Antigravity, as a question or a subagent's prompt.
    pub answerable: bool,
    /// What "Always allow" saves. `None` if no narrow rule covers the request.
    pub rule: Option<AllowRule>,
    /// Whether the user chose that.
    pub rule_saved: bool,
    pub state: ApprovalState,
    pub decided_by: Option<Decider>,
    #[ts(as = "String")]
    pub asked_at: Timestamp,
    /// When a run stops waiting for an answer.
    #[ts(as = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalKind {
    Command,
    File,
    Url,
    Mcp,
    Other,
    Edits,
    Plan,
    Question,
    Retry,
    /// The check passes before the first prompt. Allowed goes on; denied ends the run.
    GoOn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    Allowed,
    Denied,
    /// It left the panel with no click of ours: answered in Antigravity, or the turn ended.
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    Policy,
    Person,
    Timeout,
}
