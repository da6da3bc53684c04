//! "Always allow": approving a request, and saving the narrow rule that covers it.

use perigee_ralph::approval::log;

use crate::approvals::{AllowRule, ApprovalState};
use crate::{Code, Perigee, Problem, Result};

impl Perigee {
    /// Saves the rule that was offered with a request, and approves the request. If the rule cannot
    /// be saved, the request still waits.
    pub fn always_allow(&self, approval: i64) -> Result<AllowRule> {
        let pending = self.pending_approvals()?.into_iter().find(|pending| pending.id == approval);
        let Some(rule) = pending.ok_or_else(no_longer_pending)?.rule else {
            return Err(Problem::new(
                Code::Usage,
                "This request cannot be always allowed, because a rule for it would allow too \
                 much.",
                "Approve it just this once, or deny it.",
            ));
        };
        rule.save(self.folders())?;
        log::note_rule_saved(self.store(), approval)?;
        if log::answer(self.store(), approval, true)? {
            return Ok(rule);
        }
        // Auto-accept starts anew when the settings change, and then allows it by the rule.
        match log::get(self.store(), approval)? {
            Some(late) if late.state == ApprovalState::Denied => Err(Problem::new(
                Code::NothingPending,
                "The rule was saved, but this request had just been denied.",
                "It is allowed the next time that the agent asks.",
            )),
            _ => Ok(rule),
        }
    }
}

pub(super) fn no_longer_pending() -> Problem {
    Problem::new(
        Code::NothingPending,
        "That request is no longer waiting for an answer.",
        "It was answered elsewhere or timed out; the log of decisions says which.",
    )
}
