//! A program that a test has started on its desktop.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use crate::{processes, wait_for};

/// A program in a process group of its own, ended with its descendants when dropped.
pub struct Process(Child);

impl Process {
    pub(super) fn start(command: &mut Command) -> Self {
        let program = command.get_program().to_owned();
        let child = command.process_group(0).spawn();
        Self(child.unwrap_or_else(|error| panic!("the tests need {program:?}: {error}")))
    }

    /// Starts a server that prints its address once it is ready.
    pub(super) fn announcing(mut command: Command) -> (Self, String) {
        let mut process = Self::start(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let mut line = String::new();
        let stdout = process.0.stdout.as_mut().expect("a pipe");
        BufReader::new(stdout).read_line(&mut line).expect("the server's address");
        assert!(!line.is_empty(), "{:?} did not start", command.get_program());
        (process, line.trim().to_owned())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Waits for it to exit, and returns whether it succeeded.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> bool {
        wait_for("the program to exit", || self.0.try_wait().expect("its status")).success()
    }

    /// SIGKILL, for it and everything else in its process group.
    pub fn kill_group(&mut self) {
        self.signal_group("KILL");
        self.wait_for_exit();
    }

    /// Asks its process group to end, and waits for it.
    pub(super) fn terminate(&mut self) {
        self.signal_group("TERM");
        self.0.wait().ok();
    }

    fn signal_group(&mut self, signal: &str) {
        // Once it has been waited for, its id may be another's.
        if let Ok(None) = self.0.try_wait() {
            let kill = format!("kill -s {signal} -- -{}", self.id());
            Command::new("sh").args(["-c", &kill]).status().ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        processes::end_tree(&mut self.0);
    }
}
