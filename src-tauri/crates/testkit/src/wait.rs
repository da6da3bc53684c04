//! Waiting for a condition, so that no test waits for a fixed time.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a machine that is building at the same time.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Asks `look` until it gives a value. Panics with `what` if that takes 90 seconds.
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(Duration::from_millis(25));
    }
}

/// [`wait_for`], for a condition that has no value.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
