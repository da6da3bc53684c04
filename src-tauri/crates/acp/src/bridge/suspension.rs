//! What the bridge does once Google has suspended the account.

use std::sync::atomic::Ordering;

use perigee_antigravity::suspension;
use perigee_base::Code;

use super::state::Bridge;
use crate::rpc::{self, Answer, fault};

impl Bridge {
    /// Passes on what `agy` answered. A suspension in it is noted, and worded for the user.
    pub(super) fn notice_suspension<T>(&self, answer: Answer<T>) -> Answer<T> {
        let Err(error) = &answer else { return answer };
        if rpc::problem(error.clone()).code != Code::AccountSuspended {
            return answer;
        }
        if !self.is_suspended.swap(true, Ordering::Relaxed) {
            self.options.extras.note_suspension();
        }
        Err(fault(&suspension::problem()))
    }

    /// Fails for each prompt from a suspension until the editor opens a new session.
    pub(super) fn ensure_not_suspended(&self) -> Answer<()> {
        if !self.is_suspended.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(fault(&suspension::problem()))
    }
}
