//! The program shares our process group, so the terminal and the shell treat the two as one job.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::task::Poll;
use std::{future, io};

use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::signal::unix::{self, SignalKind};

const CAUGHT_FIRST: [Signal; 4] = [Signal::CHILD, Signal::TERM, Signal::USR1, Signal::USR2];
/// `nohup` and a script's `&` have these ignored, which the program inherits only until we catch them.
const CAUGHT_LATER: [Signal; 3] = [Signal::HUP, Signal::INT, Signal::QUIT];

/// A program that runs in our terminal. It reaps every child of this process, so there must be no
/// other.
pub struct Foreground {
    pid: Pid,
    signals: Vec<(Signal, unix::Signal)>,
}

impl Foreground {
    /// Starts the program. Must be called within a Tokio runtime.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let catch =
            |signal: Signal| Ok((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
        let mut signals = CAUGHT_FIRST.into_iter().map(catch).collect::<io::Result<Vec<_>>>()?;
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
        let pid = Pid::from_child(&command.spawn()?);
        signals.extend(CAUGHT_LATER.into_iter().flat_map(catch));
        Ok(Self { pid, signals })
    }

    /// Passes signals on until the program ends.
    pub async fn wait(&mut self) -> ExitStatus {
        loop {
            match self.next_signal().await {
                Signal::CHILD => {
                    if let Some(status) = self.reap() {
                        return status;
                    }
                }
                // The terminal has sent it to the program too.
                Signal::INT | Signal::QUIT if has_terminal() => {}
                signal => drop(process::kill_process(self.pid, signal)),
            }
        }
    }

    /// After the program's end: waits until we are told to end too. A closed terminal does not
    /// count, since what the program left running may live on.
    pub async fn interrupted(&mut self) {
        loop {
            match self.next_signal().await {
                Signal::CHILD => drop(self.reap()),
                Signal::INT | Signal::QUIT | Signal::TERM => return,
                _ => {}
            }
        }
    }

    async fn next_signal(&mut self) -> Signal {
        future::poll_fn(|context| {
            let mut signals = self.signals.iter_mut();
            let came = signals
                .find_map(|(signal, all)| all.poll_recv(context).is_ready().then_some(*signal));
            came.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn reap(&self) -> Option<ExitStatus> {
        let mut ended = None;
        while let Ok(Some((pid, status))) =
            process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)
        {
            if pid == self.pid && !status.stopped() {
                ended = Some(ExitStatus::from_raw(status.as_raw()));
            } else if pid == self.pid && has_terminal() {
                // It read Ctrl-Z as a key and stopped itself. The shell watches only us.
                let _ = process::kill_process(process::getpid(), Signal::TSTP);
            }
        }
        ended
    }
}

/// Whether ours is the job that the terminal's keys reach.
fn has_terminal() -> bool {
    let job = File::open("/dev/tty").ok().and_then(|tty| rustix::termios::tcgetpgrp(tty).ok());
    job == Some(process::getpgrp())
}

/// Dies by the program's signal. For one that would dump our core, returns the code that a shell
/// gives it.
pub fn die_as(status: ExitStatus) -> i32 {
    let quiet = [
        Signal::HUP,
        Signal::INT,
        Signal::KILL,
        Signal::PIPE,
        Signal::TERM,
        Signal::USR1,
        Signal::USR2,
    ];
    let signal = status.signal().unwrap_or_default();
    if quiet.iter().any(|quiet| quiet.as_raw() == signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    128 + signal
}
