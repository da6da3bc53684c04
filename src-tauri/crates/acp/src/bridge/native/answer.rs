//! The text of `agy acp`'s answers on its way to the editor, without `agy`'s own warnings.

use perigee_antigravity::agy::native::Filtered;
use perigee_antigravity::agy::print::Ending;
use serde_json::json;

use super::relay::Relay;
use crate::bridge::faults::unfinished;

impl Relay {
    /// Returns what the editor gets of a piece of the answer.
    pub(super) fn chunk(&self, session: &str, chunk: &str) -> String {
        let filtered = self.with_session(session, |open| open.warnings.push(chunk));
        let shown = self.shown_text(session, filtered);
        // A replay, or work after the reply, has no reply that could carry a warning.
        if !self.with_session(session, |open| open.prompts == 0 && open.warnings.holds_warning()) {
            return shown;
        }
        self.bridge.host.say(session, &shown);
        if !self.with_session(session, |open| open.was_prompted && open.warnings.is_dead_end()) {
            self.release_held_text(session);
        } else if let Some(error) = self.finish_answer(session).and_then(unfinished)
            && let Err(error) = self.bridge.notice_suspension::<()>(Err(error))
        {
            self.bridge.host.warn(session, "agy has stopped working.", &error.message);
        }
        String::new()
    }

    /// Shows the text that looked like a warning, because the model has gone on.
    pub(super) fn release_held_text(&self, session: &str) {
        let held = self.with_session(session, |open| open.warnings.release());
        self.bridge.host.say(session, &self.shown_text(session, held));
    }

    pub(super) fn end_part(&self, session: &str) {
        self.release_held_text(session);
        self.bridge.host.say(session, &self.with_session(session, |open| open.narration.end()));
    }

    /// Shows the rest of a turn's text. Returns its ending, if `agy` had the last word.
    pub(super) fn finish_answer(&self, session: &str) -> Option<Ending> {
        let (rest, trouble) = self.with_session(session, |open| open.warnings.finish());
        self.bridge.host.say(session, &self.shown_text(session, rest));
        self.end_part(session);
        trouble
    }

    /// Tells the user of a question that the turn has left open. If the editor has no forms, `agy`
    /// writes a question as text and ends the turn as if it had finished. It leaves the question's
    /// tool call pending.
    pub(super) fn point_out_questions(&self, session: &str) {
        let calls =
            self.with_session(session, |open| std::mem::take(&mut open.unanswered_questions));
        for id in &calls {
            let update =
                json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "status": "failed"});
            self.bridge.host.update(session, update);
        }
        if !calls.is_empty() {
            let title = "The agent has stopped to ask a question.";
            self.bridge.host.warn(session, title, "Answer it in your next message.");
        }
    }

    fn shown_text(&self, session: &str, filtered: Filtered) -> String {
        for notice in &filtered.notices {
            self.bridge.host.warn(session, "agy reports:", notice);
        }
        self.with_session(session, |open| open.narration.push(&filtered.answer))
    }
}
