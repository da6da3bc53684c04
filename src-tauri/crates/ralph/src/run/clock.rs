//! A run's waits and its time limit go by the wall clock, which also counts sleep. When that clock
//! is set back, they are moved with it, so that they stay as long as they were.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::{Progress, Step};

/// Two clocks that are read one after the other never agree exactly.
const TOLERANCE: SignedDuration = SignedDuration::from_secs(2);

impl Progress {
    /// Notes the wall clock's time. At least `elapsed` has really passed since it was last noted.
    /// Returns whether the clock was set back meanwhile.
    pub fn note_time(&mut self, now: Timestamp, elapsed: Duration) -> bool {
        let Some(last_noted) = self.noted_time.replace(now) else { return false };
        let expected = last_noted.checked_add(elapsed).unwrap_or(last_noted);
        let set_back = expected.duration_since(now);
        if set_back <= TOLERANCE {
            return false;
        }
        let mut times = self.budget_state.times_mut();
        if let Step::Wait(hold) = &mut self.step {
            times.push(&mut hold.until);
        }
        for time in times {
            *time = time.checked_sub(set_back).unwrap_or(now);
        }
        true
    }
}
