//! One prompt of the editor's, from its arrival to its answer.

use std::sync::Arc;

use jiff::Timestamp;
use perigee_antigravity::agy::cause;
use perigee_base::locked;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::state::Bridge;
use crate::rpc::{Answer, Id};

const TITLE_CHARS: usize = 80;

/// A prompt that awaits its answer.
pub struct Turn {
    pub bridge: Arc<Bridge>,
    id: Id,
    pub session: String,
    /// Its sender is dropped by a cancel.
    pub cancel: watch::Receiver<()>,
    goes_to_model: bool,
}

impl Turn {
    /// Notes a new prompt. `typed` is what goes to the model, if anything.
    pub fn begin(bridge: &Arc<Bridge>, id: Id, session: &str, typed: Option<&str>) -> Self {
        bridge.change(session, |session| {
            session.prompts += 1;
            session.updated_at = Some(Timestamp::now());
            let title = typed.map(|typed| cause(typed).chars().take(TITLE_CHARS).collect());
            session.title = session.title.take().or(title);
        });
        let cancel = locked(&bridge.cancels).entry(session.into()).or_default().subscribe();
        Self {
            bridge: bridge.clone(),
            id,
            session: session.into(),
            cancel,
            goes_to_model: typed.is_some(),
        }
    }

    pub fn cancelled(&self) -> impl Future<Output = ()> + use<> {
        let mut cancel = self.cancel.clone();
        async move { drop(cancel.changed().await) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.has_changed().is_err()
    }

    /// Answers the prompt. The protocol wants `cancelled` after a cancel, whatever came of the
    /// turn.
    pub fn end(self, mut answer: Answer) {
        if self.goes_to_model {
            answer = self.bridge.notice_suspension(answer);
            let is_answered = answer.as_ref().is_ok_and(|it| it["stopReason"] == "end_turn");
            if is_answered && self.bridge.ensure_not_suspended().is_ok() {
                let services = &self.bridge.options.services;
                self.bridge.account_notes.write(services, |it| it.note_answered_turn());
            }
        }
        self.bridge.change(&self.session, |it| it.prompts = it.prompts.saturating_sub(1));
        let is_said = answer.as_ref().is_ok_and(|it| it["stopReason"] == "cancelled");
        let answer = if self.is_cancelled() && !is_said { Ok(stop("cancelled")) } else { answer };
        self.bridge.respond_after_notes(self.id, answer);
        self.bridge.options.services.refresh_quota();
    }
}

pub fn stop(reason: &str) -> Value {
    json!({ "stopReason": reason })
}
