//! A clock that stands still while the machine sleeps, so that sleep is not taken for a hung turn.

use std::time::{Duration, Instant};

use tokio::time::timeout;

/// Of a longer gap between two looks at the clock, only this much counts.
const LONGEST_GAP: Duration = Duration::from_millis(1500);
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

pub struct AwakeClock {
    looked_at: Instant,
    elapsed: Duration,
}

impl AwakeClock {
    pub fn start() -> Self {
        Self { looked_at: Instant::now(), elapsed: Duration::ZERO }
    }

    pub fn now(&mut self) -> Duration {
        let now = Instant::now();
        self.elapsed += (now - self.looked_at).min(LONGEST_GAP);
        self.looked_at = now;
        self.elapsed
    }

    /// Does a job that may be slow, and counts all of its time.
    pub async fn keep_running<T>(&mut self, job: impl Future<Output = T>) -> T {
        let mut job = std::pin::pin!(job);
        loop {
            self.now();
            if let Ok(done) = timeout(BETWEEN_LOOKS, &mut job).await {
                return done;
            }
        }
    }
}
