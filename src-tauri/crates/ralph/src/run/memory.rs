//! What the next prompt tells of earlier turns.

use perigee_base::words::listed;
use serde::{Deserialize, Serialize};

use super::{Note, Work};
use crate::check::{CheckResult, CheckStatus};
use crate::proof::Finding;
use crate::tasks::Task;
use crate::turn::TurnEnd;

/// Of each list that a new conversation is told.
pub(super) const MOST_REMEMBERED: usize = 20;

/// What happened since the last prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Feedback {
    #[serde(alias = "check", deserialize_with = "super::stored_checks::results")]
    pub checks: Vec<CheckResult>,
    pub notes: Vec<String>,
    pub said_done: bool,
    pub restore: Vec<Finding>,
    /// How many of the user's latest notes the agent has not heard.
    pub from_user: usize,
    pub opens_conversation: bool,
}

/// What a turn has left behind that keeps its run from passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnAftermath {
    /// It stands until the check is green.
    NewFailures,
    /// No check has judged the turn. That too stands until the check is green.
    NotChecked,
    /// It stands until the user accepts the run.
    DoubtfulChanges,
}

/// What a new conversation needs to know of the earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PromptMemory {
    pub(super) tasks: Vec<String>,
    /// For the task at hand.
    pub(super) tried: Vec<String>,
    pub(super) from_user: Vec<String>,
    /// The id of the latest note that a prompt took.
    pub(super) last_note: i64,
}

impl PromptMemory {
    pub(super) fn note_task(&mut self, task: &Task, turn: &TurnEnd) {
        remember(&mut self.tasks, format!("{}. {}", task.masked_title(), turn.closing));
        self.tried.clear();
    }

    pub(super) fn note_iteration(
        &mut self,
        number: u32,
        turn: &TurnEnd,
        work: Option<&Work>,
        check: Option<&CheckResult>,
    ) {
        let mut line = format!("Iteration {number}.");
        line.extend(work.map(|work| {
            let paths = work.changes.iter().map(|change| change.path.as_str());
            match work.files as usize {
                0 => " No file changed.".to_owned(),
                files => format!(" Changed {}.", listed(paths, files)),
            }
        }));
        line.extend(check.map(|check| match check.status {
            CheckStatus::Passed => " The check passed.",
            _ => " The check failed.",
        }));
        if !turn.closing.is_empty() {
            line += &format!(" The agent said: {}", turn.closing);
        }
        remember(&mut self.tried, line);
    }

    /// Returns how many were new. Those beyond what is remembered wait for the next prompt.
    pub(super) fn take_notes(&mut self, mut notes: Vec<Note>) -> usize {
        notes.retain(|note| note.id > self.last_note);
        notes.truncate(MOST_REMEMBERED);
        for note in &notes {
            self.last_note = note.id;
            remember(&mut self.from_user, note.text.clone());
        }
        notes.len()
    }
}

fn remember(list: &mut Vec<String>, entry: String) {
    list.push(entry);
    list.drain(..list.len().saturating_sub(MOST_REMEMBERED));
}
