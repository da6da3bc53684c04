//! Running a job for Antigravity, which must never see it fail.

use std::env;
use std::panic::{self, AssertUnwindSafe};

use jiff::Timestamp;
use perigee_antigravity::quota::READING_VARIABLE;
use perigee_quota::hook::failures;

use crate::{Code, Folders, Problem, Result};

/// Runs `job`, and notes a problem or a panic for the log and for `doctor`.
pub(crate) fn quietly<T>(job: impl FnOnce(&Folders) -> Result<T>) -> Option<T> {
    if is_reading_quota() {
        return None;
    }
    let folders = Folders::find().ok()?;
    let note =
        |problem| panic::catch_unwind(|| failures::note(&folders, &problem, Timestamp::now()));
    caught(|| job(&folders)).map_err(note).ok()
}

fn caught<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        let fix = "Update Perigee, or report it with this message.";
        Err(Problem::new(Code::HookFailed, format!("Perigee has a bug: {cause}."), fix))
    })
}

/// Whether the `agy` that calls us was started by Perigee, to read the quota.
pub(crate) fn is_reading_quota() -> bool {
    env::var_os(READING_VARIABLE).is_some()
}

pub(crate) fn bad_input(of: &str, cause: &str) -> Problem {
    let fix = "Antigravity is meant to run this command. If it did, update Perigee.";
    Problem::new(Code::HookFailed, format!("The input of the {of} {cause}."), fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_problem_that_names_it() {
        let problem = caught::<()>(|| panic!("index {} is out of range", "7".len())).unwrap_err();
        assert_eq!(problem.message, "Perigee has a bug: index 1 is out of range.");
    }
}
