//! Keeps the machine from sleeping during a run.

use std::sync::mpsc;

use perigee_base::Os;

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
