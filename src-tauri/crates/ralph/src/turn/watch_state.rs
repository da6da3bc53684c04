//! What has been seen of a turn that is under way.

use std::time::Duration;

use perigee_antigravity::panel::PanelSnapshot;
use perigee_base::redact;

use super::conversation::LastReading;

pub(super) const MAX_NOTES: usize = 10;

#[derive(Default)]
pub(super) struct WatchState {
    pub(super) last: LastReading,
    pub(super) thought: Option<String>,
    /// When the turn last showed something new, or had a reason not to.
    pub(super) news_at: Option<Duration>,
    /// Since when the agent has neither worked nor spoken.
    pub(super) quiet_since: Option<Duration>,
    pub(super) active_at: Option<Duration>,
    /// When Stop was first and last clicked.
    pub(super) stopping: Option<(Duration, Duration)>,
    pub(super) notes: Vec<String>,
}

impl WatchState {
    /// What was seen before the prompt arrived belongs to the turn before.
    pub(super) fn begin(&mut self) {
        *self = Self { notes: std::mem::take(&mut self.notes), ..Self::default() };
    }

    pub(super) fn reset_timers(&mut self) {
        self.last.working = false;
        self.news_at = None;
        self.quiet_since = None;
    }

    pub(super) fn was_active_within(&self, time: Duration, now: Duration) -> bool {
        self.active_at.is_some_and(|at| now - at < time)
    }

    pub(super) fn observe(&mut self, reading: &PanelSnapshot, now: Duration) {
        if self.news_at.is_none() || reading.progress != self.last.progress {
            self.news_at = Some(now);
        }
        if reading.answer != self.last.answer {
            self.quiet_since = None;
        }
        let PanelSnapshot { progress, answer, thought, working, .. } = reading.clone();
        self.thought = thought;
        self.last = LastReading { progress, answer, working };
    }

    pub(super) fn without_news(&self, now: Duration) -> Duration {
        now - self.news_at.unwrap_or(now)
    }

    pub(super) fn note(&mut self, note: String) {
        let note = redact::secrets(&note);
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
