//! The status line, which agy runs with the quota as its input.

use std::env;
use std::process::Command;

use jiff::Timestamp;
use perigee_antigravity::quota::{Pool, QuotaReading, answers};
use perigee_base::files;
use perigee_quota::{record_if_new, words};

use crate::hook::{bad_input, is_reading_quota, quietly};
use crate::{Folders, plugin, process};

/// Set for the user's own status line, which may call ours in turn.
const WITHIN_FEED: &str = "PERIGEE_WITHIN_STATUSLINE";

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
            Err(_) => Err(bad_input("status line", "is not valid JSON")),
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
