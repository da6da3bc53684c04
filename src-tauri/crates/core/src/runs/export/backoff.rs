//! How long to wait before a request is tried again, and when to give up.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_RETRIES: u32 = 4;
/// For all the waits of one request together.
const MAX_WAITING: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Backoff {
    retries: u32,
    waited: Duration,
}

impl Backoff {
    /// The next pause, which is never shorter than the collector `asked` for, or `None` to give up.
    /// `jitter` is from 0 to 1, and keeps many machines from coming back at the same moment.
    pub fn next_pause(&mut self, asked: Option<Duration>, jitter: f64) -> Option<Duration> {
        if self.retries == MAX_RETRIES {
            return None;
        }
        let own = (FIRST_PAUSE * (1 << self.retries)).mul_f64(1.0 + jitter / 2.0);
        let pause = own.max(asked.unwrap_or_default());
        self.retries += 1;
        self.waited = self.waited.saturating_add(pause);
        (self.waited <= MAX_WAITING).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In milliseconds.
    fn pauses(asked_seconds: Option<u64>, jitter: f64) -> Vec<u128> {
        let mut backoff = Backoff::default();
        let next = || backoff.next_pause(asked_seconds.map(Duration::from_secs), jitter);
        std::iter::from_fn(next).map(|pause| pause.as_millis()).collect()
    }

    #[test]
    fn pauses_double_and_end() {
        assert_eq!(pauses(None, 0.0), [500, 1000, 2000, 4000]);
        assert_eq!(pauses(None, 1.0), [750, 1500, 3000, 6000]);
    }

    #[test]
    fn a_wait_that_the_collector_asks_for_is_never_cut_short() {
        assert_eq!(pauses(Some(3), 0.0), [3000, 3000, 3000, 4000]);
        assert_eq!(pauses(Some(50), 0.0), [50_000, 50_000]);
        assert_eq!(pauses(Some(u64::MAX), 0.0), [0; 0]);
    }
}
