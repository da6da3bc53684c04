//! What the bridge does once Google has suspended the account.

use std::sync::atomic::Ordering;

use perigee_antigravity::suspension;
use perigee_base::Code;

use super::state::Bridge;
use crate::rpc::{self, Answer, Id, fault};

impl Bridge {
    /// Passes on what `agy` answered. A suspension in it is noted, and worded for the user.
    pub(super) fn notice_suspension<T>(&self, answer: Answer<T>) -> Answer<T> {
        let Err(error) = &answer else { return answer };
        if rpc::problem(error.clone()).code != Code::AccountSuspended {
            return answer;
        }
        if !self.is_suspended.swap(true, Ordering::Relaxed) {
            self.was_ever_suspended.store(true, Ordering::Relaxed);
            self.account_notes.write(&self.options.services, |it| it.note_suspension());
        }
        Err(fault(&suspension::problem()))
    }

    /// Answers the editor. Who hears of a suspension, or of its end, finds it in the store.
    pub(super) fn respond_after_notes(&self, id: Id, answer: Answer) {
        let peer = self.host.peer.clone();
        if self.was_ever_suspended.load(Ordering::Relaxed) {
            self.account_notes.when_written(move || peer.respond(id, answer));
        } else {
            peer.respond(id, answer);
        }
    }

    /// Fails for each prompt from a suspension until the editor opens a new session.
    pub(super) fn ensure_not_suspended(&self) -> Answer<()> {
        if !self.is_suspended.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(fault(&suspension::problem()))
    }
}
