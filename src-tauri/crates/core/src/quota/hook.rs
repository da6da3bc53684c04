//! What Antigravity calls: the hook and the status line. Neither may ever get in its way.

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;

use jiff::Timestamp;
use perigee_antigravity::hooks::{Answer, EDITOR_HUB_VARIABLE, Invocation, runs_without_account};
use perigee_antigravity::quota::{Pool, QuotaReading, READING_VARIABLE, answers};
use perigee_base::files;
use perigee_quota::hook::{LimitOverrides, failures};
use perigee_quota::{plugin, record_if_new, words};

pub use perigee_antigravity::hooks::HookEvent;
pub use perigee_quota::hook::percentage;

use crate::{Code, Folders, Problem, Result, process};

/// Set for the user's own status line, which may call ours in turn.
const WITHIN_FEED: &str = "PERIGEE_WITHIN_STATUSLINE";

pub struct Request {
    pub event: HookEvent,
    pub threshold: Option<f64>,
    pub reserve: Option<f64>,
    pub model: Option<String>,
    pub stdin: Vec<u8>,
}

/// The JSON to print, which is the healthy answer whatever goes wrong, in `request` too.
pub fn answer(request: impl FnOnce() -> Result<Request>) -> String {
    let answer = quietly(|folders| {
        let Request { event, threshold, reserve, model, stdin } = request()?;
        if runs_without_account() {
            return Ok(Answer::Healthy);
        }
        let mut input = Invocation::parse(&stdin).map_err(|cause| bad_input("hook", &cause))?;
        input.model_name = model.unwrap_or(input.model_name);
        input.is_from_editor_hub = env::var_os(EDITOR_HUB_VARIABLE).is_some();
        let overrides =
            LimitOverrides { threshold, reserve, variable: env::var("QUOTA_THRESHOLD").ok() };
        perigee_quota::hook::answer(folders, event, &input, &overrides)
    });
    answer.unwrap_or(Answer::Healthy).json()
}

/// The user's own status line, to run in place of ours: `given`, or else the one that was there
/// when the plugin was installed.
pub fn own_status_line(given: Option<String>) -> Option<Command> {
    let installed = || plugin::own_status_line(&env::home_dir()?);
    let line = given.or_else(installed).filter(|line| !line.is_empty())?;
    if env::var_os(WITHIN_FEED).is_some() || is_reading_quota() {
        return None;
    }
    let mut command = process::shell(&line).into_std();
    command.env(WITHIN_FEED, "1");
    Some(command)
}

/// The reading that agy gave its status line.
pub struct StatusLineReading(QuotaReading);

impl StatusLineReading {
    /// `None` until agy has fetched its quota.
    pub fn read(stdin: &[u8]) -> Option<Self> {
        let read = |_: &Folders| match serde_json::from_str(&files::decode(stdin)) {
            Ok(input) => Ok(answers::status_line(&input, Timestamp::now())),
            Err(_) => Err(bad_input("status line", "is no JSON")),
        };
        quietly(read)?.map(Self)
    }

    /// As in `Quota left: Gemini 41% · Claude and GPT 98%`.
    pub fn line(&self) -> Option<String> {
        let left =
            |pool: &Pool| Some(format!("{} {}", pool.name(), words::percent(pool.remaining?)));
        let pools: Vec<_> = self.0.as_of(self.0.read_at).pools.iter().filter_map(left).collect();
        (!pools.is_empty()).then(|| format!("Quota left: {}", pools.join(" · ")))
    }

    pub fn record(self) {
        quietly(|folders| record_if_new(folders, self.0));
    }
}

/// Runs `job`, and notes a problem or a panic for the log and for `doctor`.
fn quietly<T>(job: impl FnOnce(&Folders) -> Result<T>) -> Option<T> {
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
fn is_reading_quota() -> bool {
    env::var_os(READING_VARIABLE).is_some()
}

fn bad_input(of: &str, cause: &str) -> Problem {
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
