//! The signals by which the system or a terminal tells this process to end.

/// Completes at SIGTERM, or when the terminal closes, unless that is ignored as under `nohup`.
/// It listens from the moment that it is called.
#[cfg(unix)]
pub fn hung_up() -> impl Future<Output = ()> {
    use tokio::signal::unix::{Signal, SignalKind, signal};

    async fn received(signal: Option<Signal>) {
        match signal {
            Some(mut signal) => _ = signal.recv().await,
            None => std::future::pending().await,
        }
    }

    let terminate = signal(SignalKind::terminate()).ok();
    let hang_up = if ignores_hang_up() { None } else { signal(SignalKind::hangup()).ok() };
    async {
        tokio::select! {
            () = received(terminate) => {}
            () = received(hang_up) => {}
        }
    }
}

/// Safe Rust cannot ask how a signal is handled. But a child inherits that one is ignored, so this
/// sees whether a shell survives a hang-up that it sends to itself.
#[cfg(unix)]
fn ignores_hang_up() -> bool {
    use std::process::{Command, Stdio};

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "kill -s HUP $$"]);
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}

/// Completes when the console closes. Windows then leaves the process a few seconds.
#[cfg(windows)]
pub fn hung_up() -> impl Future<Output = ()> {
    let close = tokio::signal::windows::ctrl_close();
    async {
        match close {
            Ok(mut close) => _ = close.recv().await,
            Err(_) => std::future::pending().await,
        }
    }
}
