//! The guard's rows: its switch, and the undo of the latest turn.

use perigee_ralph::run::AgentKind;

use super::row::{Row, item, toggle};
use crate::tray::{Action, Snapshot, text};

pub fn switch(snapshot: &Snapshot) -> Row {
    let on = snapshot.guard.enabled;
    toggle("Guard my conversations", on, Action::SetGuard { on: !on })
}

/// For the user's own conversation that changed files last, unless its check is running.
pub fn undo_last_turn(snapshot: &Snapshot) -> Option<Row> {
    let conversations = snapshot.runs.iter().filter(|run| run.agent == AgentKind::Conversation);
    let run = conversations.max_by_key(|run| (run.outcome.is_none(), run.ended_at))?;
    let label = format!("Undo the last turn · {}", text::project(run));
    let is_offered = snapshot.guard.enabled && run.outcome.is_some() && run.undone_to != Some(0);
    is_offered.then(|| item(&label, Action::UndoLastTurn { run: run.id.clone() }))
}
