//! Which of a run's prompts a message is.

use serde::{Deserialize, Serialize};

/// Which of a run's prompts. Later ones sort later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sent {
    pub iteration: u32,
    pub attempt: u32,
}

impl Sent {
    /// Opens each prompt. By it a run knows its conversation, and that a prompt has arrived.
    pub fn marker(self, run: &str) -> String {
        match self.attempt {
            0 => format!("[Perigee {run}/{}]", self.iteration),
            attempt => format!("[Perigee {run}/{}.{attempt}]", self.iteration),
        }
    }

    /// Whether a message is a prompt of any run.
    pub fn is_marked(message: &str) -> bool {
        let run = message.strip_prefix("[Perigee ").and_then(|rest| rest.split_once('/'));
        run.is_some_and(|(run, _)| Self::of(message, run).is_some())
    }

    /// The prompt of `run` that a message is, if it is one.
    pub fn of(message: &str, run: &str) -> Option<Self> {
        let rest = message.strip_prefix("[Perigee ")?.strip_prefix(run)?.strip_prefix('/')?;
        let numbers = rest.split_once(']')?.0;
        let (iteration, attempt) = numbers.split_once('.').unwrap_or((numbers, "0"));
        Some(Self { iteration: iteration.parse().ok()?, attempt: attempt.parse().ok()? })
    }
}
