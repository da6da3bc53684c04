//! The guard: undo, a verified finish and a seat belt for the user's own conversations.
//!
//! No process stays with a conversation. A hook on a tool call only adds a line to a `journal`.
//! `model_call` begins a turn and `stop` ends it, each by the steps of `project_turn`, and between
//! two hooks all is in the conversation's `state`. The check runs in a `check_process` of its own.

mod check_process;
mod journal;
mod model_call;
pub(crate) mod places;
pub(crate) mod policy;
mod project_turn;
mod prompts;
mod reading_commands;
mod recovery;
mod runtime;
mod skipped;
mod state;
mod status;
mod status_line;
mod stop;
mod terms;
mod tool_runs;
mod upkeep;
mod verified;
mod verifying;
mod workspaces;

use perigee_antigravity::hooks::{HookEvent, HookInput, is_started_by_run};

pub use self::check_process::CheckRequest;
pub use self::skipped::SkippedFolder;
pub(crate) use self::state::StoredVerdict;
pub use self::status::{GuardStatus, VerifiedProjectStatus};
pub use self::status_line::status_line_verdict;
pub use self::verifying::{GuardVerifyRequest, VerifyingBegun};

use self::journal::{Happening, ToolCall};
use crate::{Folders, Result};

/// Takes the guard's step for one event. At Stop, `Some(reason)` sends the agent back to work.
///
/// It has [`HookEvent::timeout_seconds`], and no store, log or runtime has been started for it.
/// PreToolUse comes only while the seat belt is on, because the app loads the same plugin and may
/// take a silent hook for a refusal. Without it, a tool is known to have started no earlier than
/// the latest PreInvocation of its conversation.
pub fn on_hook(folders: &Folders, event: HookEvent, input: &HookInput) -> Result<Option<String>> {
    if input.conversation_id.is_empty() || is_started_by_run() {
        return Ok(None);
    }
    match event {
        HookEvent::PreInvocation => model_call::before(folders, input)?,
        HookEvent::PostInvocation => {}
        HookEvent::PreToolUse => {
            journal::note(folders, input, Happening::ToolStarted(ToolCall::of(input)))?
        }
        HookEvent::PostToolUse => {
            journal::note(folders, input, Happening::ToolEnded(ToolCall::of(input)))?
        }
        HookEvent::Stop => return stop::handle(folders, input),
    }
    Ok(None)
}
