//! One prompt through `agy acp`: its reply, a cancel, and silence.

use std::pin::pin;
use std::time::Duration;

use perigee_antigravity::agy::native::DEAD_END_SILENCE;
use perigee_base::{Code, Problem};
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use super::{Link, Native};
use crate::bridge::{Turn, silent, unfinished};
use crate::rpc::Message;

/// For `agy` to stop by itself.
const CANCEL_TIME: Duration = Duration::from_secs(5);
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

impl Native {
    pub(in crate::bridge) async fn prompt(&mut self, turn: Turn, message: Message) {
        let session = turn.session.clone();
        let link = match self.seated(&session).await {
            Ok(link) => link,
            Err(fault) => return turn.end(Err(fault)),
        };
        link.relay.release_held_text(&session);
        link.relay.with(&session, |seat| {
            seat.prompts += 1;
            seat.was_prompted = true;
            seat.heard_at = Instant::now();
        });
        let (replied, reply) = oneshot::channel();
        tokio::spawn(watch(link.clone(), session.clone(), turn.cancelled(), reply, self.stall));

        // A strong hold here would keep `agy` alive through its own list of waiting requests.
        let (relay, process) = (link.relay.clone(), std::sync::Arc::downgrade(&link.process));
        let message = Message { params: relay.inward(message.params), ..message };
        link.process.peer.pass(message, move |answer| {
            relay.show_images(&session);
            let trouble = relay.finish_answer(&session);
            let is_last_prompt = relay.with(&session, |seat| {
                seat.prompts = seat.prompts.saturating_sub(1);
                seat.awaits_subagents &= seat.prompts > 0;
                seat.prompts == 0
            });
            if turn.is_cancelled() || answer.is_err() {
                relay.with(&session, |seat| seat.unanswered_questions.clear());
            } else if is_last_prompt {
                relay.point_out_questions(&session);
            }
            if answer.is_ok() {
                relay.note_conversation(&session);
            }
            turn.bridge.note_seen(&session);
            if turn.is_cancelled() {
                relay.abandon(&session);
            }
            if relay.has_only_abandoned_work() {
                process.upgrade().inspect(|process| process.end(&ended_for_cancel()));
            }
            let _ = replied.send(());
            let answer = turn.bridge.notice_suspension(answer);
            let is_suspended = turn.bridge.ensure_not_suspended().is_err() && answer.is_err();
            turn.end(match trouble.and_then(unfinished) {
                Some(error) if !is_suspended => Err(error),
                _ => answer,
            });
        });
    }
}

impl Link {
    /// For a cancel that finds no prompt, since work can go on after the reply.
    pub(super) fn abandon(&self, session: &str) {
        self.relay.abandon(session);
        if self.relay.has_only_abandoned_work() {
            self.process.end(&ended_for_cancel());
        }
    }
}

/// Ends an `agy` that neither heeds a cancel nor shows a sign of life.
async fn watch(
    link: Link,
    session: String,
    cancelled: impl Future<Output = ()>,
    mut reply: oneshot::Receiver<()>,
    stall: Duration,
) {
    let mut cancelled = pin!(cancelled);
    loop {
        tokio::select! {
            _ = &mut reply => return,
            () = &mut cancelled => break,
            () = sleep(BETWEEN_LOOKS) => {}
        }
        let is_dead_end = link.relay.with(&session, |seat| {
            seat.warnings.is_dead_end() && seat.heard_at.elapsed() >= DEAD_END_SILENCE
        });
        // Background work keeps the prompt open. A cancel brings the reply that tells the cause.
        if is_dead_end {
            let params = link.relay.inward(json!({ "sessionId": session }));
            link.process.peer.notify("session/cancel", params);
            break;
        }
        let is_silent = link.relay.with(&session, |seat| {
            let is_waiting = !seat.running.is_empty() || seat.awaits_subagents || seat.asked > 0;
            !is_waiting && seat.heard_at.elapsed() >= stall
        });
        if is_silent {
            return link.process.end(&silent(stall));
        }
    }
    if timeout(CANCEL_TIME, reply).await.is_err() {
        link.process.end(&ended_for_cancel());
    }
}

fn ended_for_cancel() -> Problem {
    let message = "agy was ended, since it did not stop for a cancel.";
    Problem::new(Code::AgyFailed, message, "Send the prompt again.")
}
