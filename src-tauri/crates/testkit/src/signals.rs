//! Lets the programs that tests start hear every signal, however the tests were started.

use std::process::Command;
use std::sync::Once;

use tokio::signal::unix::{SignalKind, signal};

use crate::runtime;

/// Stops ignored signals from being inherited. `nohup` ignores SIGHUP, and a script's background
/// job SIGINT and SIGQUIT. Children inherit that, and a shell cannot even trap such a signal.
///
/// A handler that does nothing is the same to this process, and is not inherited.
pub(crate) fn stop_passing_on_ignored() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _within = runtime().enter();
        for kind in [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit()] {
            if is_ignored_by_children(kind) {
                // Tokio keeps the handler for good.
                drop(signal(kind).expect("a signal handler"));
            }
        }
    });
}

fn is_ignored_by_children(kind: SignalKind) -> bool {
    let number = kind.as_raw_value();
    let script = format!("trap 'exit 1' {number}; kill -{number} $$; exit 0");
    Command::new("/bin/sh").args(["-c", &script]).status().expect("a shell").success()
}
