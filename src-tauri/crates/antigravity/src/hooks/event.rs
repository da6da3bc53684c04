//! The events at which Antigravity calls a hook.

use serde::{Deserialize, Serialize};

/// An event of a turn. The first two are ordered as they come within one model call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HookEvent {
    /// Before a model call.
    #[serde(alias = "Pre")]
    PreInvocation,
    /// After that call's tools.
    #[serde(alias = "Post")]
    PostInvocation,
    /// Before a tool runs. Any failure of the hook blocks the tool, and so does the answer `{}`.
    PreToolUse,
    /// After a tool has run. For a command in the background, it comes at the command's end.
    PostToolUse,
    /// The agent wants to end its turn. It does not come after Esc or a declined prompt.
    Stop,
}

impl HookEvent {
    pub const ALL: [Self; 5] = [
        Self::PreInvocation,
        Self::PostInvocation,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::Stop,
    ];

    /// Antigravity's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::PreInvocation => "PreInvocation",
            Self::PostInvocation => "PostInvocation",
            Self::PreToolUse => "PreToolUse",
            Self::PostToolUse => "PostToolUse",
            Self::Stop => "Stop",
        }
    }

    /// The word that names the event on the hook's command line. Older versions do not name it in
    /// the input, so the command has to say which it is.
    pub fn argument(self) -> &'static str {
        match self {
            Self::PreInvocation => "pre-invocation",
            Self::PostInvocation => "post-invocation",
            Self::PreToolUse => "pre-tool-use",
            Self::PostToolUse => "post-tool-use",
            Self::Stop => "stop",
        }
    }

    /// The event that a word of the command line names, in any letter case.
    pub fn from_argument(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.argument().eq_ignore_ascii_case(word))
    }

    pub fn is_around_model_call(self) -> bool {
        matches!(self, Self::PreInvocation | Self::PostInvocation)
    }

    pub fn is_around_tool_call(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PostToolUse)
    }

    /// How long Antigravity waits for the hook while the guard is on.
    pub const fn timeout_seconds(self) -> u64 {
        match self {
            // The first checkpoint of a project copies all of its files.
            Self::PreInvocation => 60,
            Self::PostInvocation | Self::PreToolUse | Self::PostToolUse => 30,
            Self::Stop => 600,
        }
    }
}
