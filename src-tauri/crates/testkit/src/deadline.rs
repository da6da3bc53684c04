//! Puts a deadline on every wait of a test, even on one that has none of its own.
//!
//! When a sandbox's time is up its processes are ended, which ends each `wait`, `output` and read
//! that hangs on them. A test that is stuck on something else ends the whole test program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{process, thread};

use crate::wait::PATIENCE;
use crate::{locked, processes};

const USUAL_LIMIT: Duration = Duration::from_secs(300);
/// Longer than any single wait, so that a test gets to fail with its own message.
const TIME_TO_FAIL: Duration = PATIENCE.saturating_add(Duration::from_secs(30));
/// As when a test panics.
const FAILURE_CODE: i32 = 101;

/// The marks of all the sandboxes that are in use.
static LIVE_MARKS: Mutex<Vec<OsString>> = Mutex::new(Vec::new());

/// Fails the test when dropped, if its time was up by then.
pub(crate) struct Deadline {
    mark: OsString,
    new_limits: Sender<Duration>,
    has_passed: Arc<AtomicBool>,
}

impl Deadline {
    /// `mark` is the variable, as `NAME=value`, that the test's processes inherit.
    pub fn start(mark: OsString) -> Self {
        let (new_limits, limits) = mpsc::channel();
        let has_passed = Arc::new(AtomicBool::new(false));
        let deadline = Self { mark: mark.clone(), new_limits, has_passed: Arc::clone(&has_passed) };
        let test = thread::current().name().unwrap_or("a test").to_owned();
        locked(&LIVE_MARKS).push(mark.clone());
        thread::spawn(move || {
            if !runs_out(USUAL_LIMIT, &limits) {
                return;
            }
            has_passed.store(true, Ordering::SeqCst);
            eprintln!("{test} ran out of time, so its processes are ended");
            processes::end_marked(&mark);
            if runs_out(TIME_TO_FAIL, &limits) {
                end_test_program(&test);
            }
        });
        deadline
    }

    pub fn restart_with(&self, limit: Duration) {
        self.new_limits.send(limit).expect("the deadline's thread");
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        locked(&LIVE_MARKS).retain(|mark| *mark != self.mark);
        if !thread::panicking() {
            assert!(!self.has_passed.load(Ordering::SeqCst), "the test ran out of time");
        }
    }
}

/// Waits until the latest limit has passed. Returns `false` if the deadline is dropped first.
fn runs_out(mut limit: Duration, new_limits: &Receiver<Duration>) -> bool {
    loop {
        match new_limits.recv_timeout(limit) {
            Ok(new_limit) => limit = new_limit,
            Err(RecvTimeoutError::Timeout) => return true,
            Err(RecvTimeoutError::Disconnected) => return false,
        }
    }
}

fn end_test_program(stuck_test: &str) -> ! {
    // The harness would keep what `eprintln!` prints until the test's end.
    let _ = writeln!(io::stderr(), "\nerror: {stuck_test} is stuck, so all tests are stopped");
    for mark in locked(&LIVE_MARKS).iter() {
        processes::end_marked(mark);
    }
    process::exit(FAILURE_CODE)
}
