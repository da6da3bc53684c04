//! The guard's part of the status line, which is also the only witness of Esc.

use perigee_antigravity::conversation::TranscriptTail;
use perigee_antigravity::hooks::{AgentActivity, AgentStatus};
use perigee_base::settings;
use perigee_ralph::run::TurnVerdict;

use super::journal::{Happening, Journal};
use super::state::{Conversation, ProjectTurn, StoredVerdict};
use crate::hook::quietly;
use crate::{Folders, Result, files};

/// How much of the journal's end is searched for what the status line last said.
const RECENT_BYTES: u64 = 16 << 10;

/// Notes what the status line's input says of the agent, and returns the verdict on the latest
/// turn of its conversation, such as `Verified: 41 tests`.
pub fn status_line_verdict(stdin: &[u8]) -> Option<String> {
    let status = AgentStatus::parse(stdin)?;
    quietly(|folders| {
        let Some(mut state) = Conversation::load(folders, &status.conversation_id) else {
            return Ok(None);
        };
        if settings::load(folders).is_ok_and(|settings| !settings.guard.enabled) {
            return Ok(None);
        }
        let mut parts: Vec<String> = Vec::new();
        for project in &state.projects {
            // The agent is idle too while it waits for a subagent.
            let activity = if state.turn.expects_wake { None } else { status.activity };
            if let (Some(activity), true) = (activity, project.is_open) {
                note_activity(folders, project, &status.conversation_id, activity)?;
            }
            parts.extend(verdict_of(folders, project, activity));
        }
        // If the hooks have missed a prompt, the verdict is that of an earlier turn.
        let has_ended = state.projects.iter().all(|project| !project.is_open);
        if !parts.is_empty()
            && has_ended
            && state.prompts.note_transcript(&TranscriptTail::read(&state.turn.transcript))
        {
            parts = vec![TurnVerdict::NOT_CHECKED.to_owned()];
        }
        if state.turn.has_failed_to_begin {
            parts.push("No undo for this turn: run perigee doctor".into());
        }
        if state.turn.has_too_large_project {
            parts.push("No undo: the project is too large".into());
        }
        Ok((!parts.is_empty()).then(|| parts.join(" · ")))
    })?
}

fn note_activity(
    folders: &Folders,
    project: &ProjectTurn,
    conversation: &str,
    activity: AgentActivity,
) -> Result<()> {
    let journal = Journal::of(folders, &project.root);
    let from = journal.size().saturating_sub(RECENT_BYTES).max(project.journal_start);
    let mut recent = journal.entries(from, u64::MAX);
    recent.retain(|entry| entry.conversation == conversation);
    let what = Happening::Activity(activity);
    // Any other entry says that the agent was at work.
    let is_known = match recent.pop().map(|entry| entry.what) {
        Some(last @ Happening::Activity(_)) => last == what,
        _ => activity == AgentActivity::Working,
    };
    if !is_known {
        journal.add(conversation, what)?;
        if activity == AgentActivity::Idle {
            files::signal(&folders.status_signal());
        }
    }
    Ok(())
}

fn verdict_of(
    folders: &Folders,
    project: &ProjectTurn,
    activity: Option<AgentActivity>,
) -> Option<String> {
    project.terms.as_ref()?;
    let stored = StoredVerdict::load(folders, &project.run);
    if !project.is_open {
        return Some(stored?.headline);
    }
    if activity == Some(AgentActivity::Idle) {
        return Some(TurnVerdict::NOT_CHECKED.into());
    }
    // An earlier pass says nothing of what the agent has done since.
    stored.filter(|verdict| verdict.send_back.is_some()).map(|verdict| verdict.headline)
}
