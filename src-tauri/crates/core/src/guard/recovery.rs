//! Taking up a turn whose state is gone, since the agent's shell can reach the guard's files.

use perigee_antigravity::conversation::{RowKind, TranscriptTail};
use perigee_antigravity::hooks::HookInput;
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::run::conversations;

use super::journal::Journal;
use super::state::{Conversation, ProjectTurn, Turn};
use super::workspaces;
use crate::{Perigee, Result};

/// The agent's first step in the turn before the latest prompt, if the transcript shows it.
pub fn first_step_of_previous_turn(tail: &TranscriptTail) -> Option<u32> {
    let mut prompts = tail.rows.iter().filter(|row| matches!(row.kind, RowKind::Prompt(_)));
    u32::try_from(prompts.nth_back(1)?.step.saturating_add(1)).ok()
}

/// Makes up for a state that was lost during a turn, from the spans that are still open. The turn
/// can then be undone, but nothing is known by which to check it.
pub fn recover(
    perigee: &Perigee,
    input: &HookInput,
    first_step: Option<u32>,
) -> Result<Option<Conversation>> {
    let mut state = Conversation::default();
    let mut started_at = None;
    for run in conversations::runs_of(perigee.store(), &input.conversation_id)? {
        let (id, dir) = (run.summary.id, run.spec.dir);
        if let Some(checkpoints) = Checkpoints::existing(perigee.store(), &id, &dir)?
            && let Some(span) = checkpoints.open_span()?.filter(|span| span.author == Author::Agent)
        {
            started_at = Some(span.started_at);
            let root = workspaces::root_of(&dir, &perigee.folders().home);
            // Any earlier turn's start in the journal would be taken for this one's.
            let journal_start = Journal::of(perigee.folders(), &root).size();
            let iteration = span.iteration;
            state.projects.push(ProjectTurn {
                root,
                dir,
                run: id,
                iteration,
                journal_start,
                is_open: true,
                ..ProjectTurn::default()
            });
        }
    }
    let Some(started_at) = started_at else { return Ok(None) };
    state.turn = Turn {
        conversation: input.conversation_id.clone(),
        client: input.client(),
        transcript: input.transcript_path.clone(),
        started_at,
        first_step: first_step.unwrap_or(u32::MAX),
        ..Turn::default()
    };
    Ok(Some(state))
}
