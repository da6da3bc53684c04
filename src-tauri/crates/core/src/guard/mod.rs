//! The guard: undo, a verified finish and a seat belt for the user's own conversations.

pub(crate) mod policy;

use perigee_antigravity::hooks::{HookEvent, HookInput};

use crate::{Folders, Result};

/// Takes the guard's step for one event. At Stop, `Some(reason)` sends the agent back to work.
///
/// It has [`HookEvent::timeout_seconds`], and no store, log or runtime has been started for it.
/// PreToolUse comes only while the seat belt is on, because the app loads the same plugin and may
/// take a silent hook for a refusal. Without it, a tool is known to have started no earlier than
/// the latest PreInvocation of its conversation.
pub fn on_hook(
    _folders: &Folders,
    _event: HookEvent,
    _input: &HookInput,
) -> Result<Option<String>> {
    Ok(None)
}
