//! How far the sending of a prompt has got.

use std::time::Duration;

pub(super) const MAX_TRIES: u32 = 3;

/// How long the panel gets to show that a click or a paste took effect.
pub(super) const REACTION: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct SendingState {
    pub(super) opening: Tries,
    pub(super) pasting: Tries,
    pub(super) discarding: Tries,
    pub(super) clicks: u32,
    pub(super) clicked_at: Option<Duration>,
    /// Since when the editor has held a prompt that would not go.
    pub(super) held_since: Option<Duration>,
    /// When the user's own conversation was last seen working.
    pub(super) other_active_at: Option<Duration>,
    pub(super) any_project: bool,
}

impl SendingState {
    pub(super) fn reset_timers(&mut self) {
        self.clicked_at = None;
        self.held_since = None;
    }
}

/// Attempts at one action, with time for each to take effect.
#[derive(Default)]
pub(super) struct Tries {
    pub(super) count: u32,
    last: Option<Duration>,
}

pub(super) enum NextTry {
    Now,
    Wait,
    GiveUp,
}

impl Tries {
    pub(super) fn next(&mut self, now: Duration) -> NextTry {
        if self.last.is_some_and(|last| now - last < REACTION) {
            NextTry::Wait
        } else if self.count >= MAX_TRIES {
            NextTry::GiveUp
        } else {
            *self = Self { count: self.count + 1, last: Some(now) };
            NextTry::Now
        }
    }
}
