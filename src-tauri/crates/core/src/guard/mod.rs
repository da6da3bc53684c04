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
mod skipped;
mod state;
mod status;
mod status_line;
mod stop;
mod terms;
mod tool_runs;
mod upkeep;
mod verified;
mod workspaces;

use perigee_antigravity::hooks::{HookEvent, HookInput, is_started_by_run};
use tokio::runtime::Builder;

pub use self::check_process::CheckRequest;
pub use self::skipped::SkippedFolder;
pub use self::status::{GuardStatus, VerifiedProjectStatus};
pub use self::status_line::status_line_verdict;
pub use self::verified::{GuardVerifyRequest, VerifyingBegun};

use self::journal::{Happening, ToolCall};
use crate::{Code, Folders, Problem, Result};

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

/// Does a job on a runtime of its own, and does not wait for any work that the job has given up.
fn block_on<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| {
        let message = format!("The guard could not start: {error}.");
        Problem::new(Code::Io, message, "Close some programs and try again.")
    })?;
    let result = runtime.block_on(Box::pin(job));
    runtime.shutdown_background();
    result
}
