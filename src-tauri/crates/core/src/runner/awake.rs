//! A run and the machine's sleep: keeping it off, and not counting it when it comes anyway.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use crate::Os;

const BEAT: Duration = Duration::from_millis(250);
/// Of a longer gap between beats only this much counts.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// Keeps the machine awake until it is dropped, where the system allows that.
pub struct StayAwake {
    _release: mpsc::Sender<()>,
}

impl StayAwake {
    /// Windows ties the request to a thread, and on Linux it blocks.
    pub fn new() -> Self {
        let (_release, released) = mpsc::channel();
        std::thread::spawn(move || {
            let hold = |sleep| {
                let mut builder = keepawake::Builder::default();
                builder.idle(true).sleep(sleep).reason("A loop is running").app_name("Perigee");
                builder.create()
            };
            // Linux desktops suspend when idle unless sleep is blocked, which a remote login may not do.
            let held = hold(Os::CURRENT == Os::Linux).or_else(|_| hold(false));
            if let Err(error) = &held {
                tracing::info!("The machine cannot be kept awake: {error}");
            }
            let _ = released.recv();
        });
        Self { _release }
    }
}

/// The time for which this process has been running, so that sleep is not taken for a hung turn.
pub struct AwakeClock(Arc<Mutex<(Instant, Duration)>>);

impl AwakeClock {
    pub fn start() -> Self {
        let clock = Self(Arc::new(Mutex::new((Instant::now(), Duration::ZERO))));
        let shared = Arc::downgrade(&clock.0);
        std::thread::spawn(move || {
            while shared.upgrade().map(|state| Self(state).now()).is_some() {
                std::thread::sleep(BEAT);
            }
        });
        clock
    }

    pub fn now(&self) -> Duration {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        *state = (now, state.1 + (now - state.0).min(LONGEST_GAP));
        state.1
    }
}
