//! Whether a first model call follows a prompt. No event says so, and a background task or a
//! subagent wakes the agent in the same way. It does no I/O.

use jiff::Timestamp;
use perigee_antigravity::conversation::{RowKind, TranscriptTail};
use perigee_antigravity::hooks::HookInput;
use serde::{Deserialize, Serialize};

use super::places::digest;

/// What is known of the prompts that a conversation has had.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct KnownPrompts {
    /// The step, the time and a digest of the latest one in the transcript.
    latest_row: Option<(i64, Option<Timestamp>, String)>,
    /// A digest of the latest `lastUserInput`.
    latest_input: Option<String>,
    /// Whether the transcript had a prompt by its first model call. The IDE writes it only at Stop.
    is_transcript_current: bool,
}

impl KnownPrompts {
    /// Takes in a first model call, and returns the prompt that it follows. That is empty if its
    /// text is not known yet. `expects_wake` says that the agent has stopped to wait for other work.
    pub fn new_prompt(
        &mut self,
        input: &HookInput,
        tail: &TranscriptTail,
        expects_wake: bool,
    ) -> Option<String> {
        let typed = typed_text(input).filter(|text| !tail.has_injected(text));
        let typed_digest = typed.map(|text| digest(text.as_bytes()));
        let is_typed_anew = typed_digest.is_some() && typed_digest != self.latest_input;
        self.latest_input = typed_digest.or(self.latest_input.take());

        let is_new_row = self.note_transcript(tail);
        if is_new_row && tail.last_reply().is_none() {
            self.is_transcript_current = true;
            return tail.last_prompt().map(|(_, text)| text.to_owned());
        }
        let is_prompt = is_typed_anew
            || !(self.is_transcript_current || expects_wake || shows_wake(input, tail));
        is_prompt.then(|| typed.unwrap_or_default().to_owned())
    }

    /// Notes the transcript's latest prompt, and returns whether it is a new one.
    pub fn note_transcript(&mut self, tail: &TranscriptTail) -> bool {
        let Some((row, text)) = tail.last_prompt() else { return false };
        let mark = Some((row.step, row.at, digest(text.as_bytes())));
        std::mem::replace(&mut self.latest_row, mark) != self.latest_row
    }
}

/// Whether the first model call of a conversation that is not known yet is a subagent's.
pub fn is_subagent(input: &HookInput, tail: &TranscriptTail) -> bool {
    if typed_text(input).is_some() {
        return false;
    }
    let has_no_prompt = input.last_user_input.is_some() || shows_wake(input, tail);
    input.initial_num_steps == 0 || (has_no_prompt && tail.last_prompt().is_none())
}

fn typed_text(input: &HookInput) -> Option<&str> {
    input.last_user_input.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// Whether the transcript has the step that led to this model call, and that is no prompt.
fn shows_wake(input: &HookInput, tail: &TranscriptTail) -> bool {
    let Some(last) = tail.rows.last() else { return false };
    last.kind == RowKind::Other && last.step >= i64::from(input.initial_num_steps) - 1
}
