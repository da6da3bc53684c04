//! The latest results of a run's checks, for as long as the files stay exactly as they were.
//!
//! They are kept in memory alone, so a run that is resumed runs every check anew.

use jiff::Timestamp;
use perigee_base::{Result, blocking};
use perigee_checkpoints::{Checkpoints, Snapshot};
use perigee_ralph::check::CheckStatus;
use perigee_ralph::proof::{WatchedCheck, is_untouched_since};

#[derive(Default)]
pub struct SeenChecks {
    checks: Vec<SeenCheck>,
    /// The files as the last of those checks left them, and when it did.
    left: Option<(Snapshot, Timestamp)>,
}

pub struct SeenCheck {
    command: String,
    /// Before any comparison with a baseline.
    pub check: WatchedCheck,
    /// A failure is certain only once it has been repeated, which tests it for flakiness.
    pub is_certain: bool,
}

impl SeenChecks {
    /// These results if no file has changed since, and otherwise none.
    pub fn on_present_files(self, checkpoints: Option<&Checkpoints>) -> Result<Self> {
        let (Some(checkpoints), Some((snapshot, time))) = (checkpoints, &self.left) else {
            return Ok(Self::default());
        };
        let latest = checkpoints.spans()?.pop().and_then(|span| span.after);
        // No checkpoint holds packages or build output, so all files are looked at too.
        let is_same = latest.as_ref() == Some(snapshot)
            && blocking::in_place(|| is_untouched_since(checkpoints.root(), *time));
        Ok(if is_same { self } else { Self::default() })
    }

    pub fn take(&mut self, command: &str) -> Option<SeenCheck> {
        let place = self.checks.iter().position(|seen| seen.command == command)?;
        Some(self.checks.swap_remove(place))
    }

    /// Keeps a result that was taken from `earlier`.
    pub fn keep(&mut self, seen: SeenCheck, earlier: &Self) {
        self.checks.push(seen);
        if self.left.is_none() {
            self.left.clone_from(&earlier.left);
        }
    }

    /// Adds a new result. One that says more of the machine than of the files is left out.
    pub fn add(
        &mut self,
        command: &str,
        check: &WatchedCheck,
        is_repeated: bool,
        left: (Snapshot, Timestamp),
    ) {
        self.take(command);
        self.left = Some(left);
        let is_certain = match check.run.result.status {
            CheckStatus::Passed => true,
            CheckStatus::Failed | CheckStatus::NoTests => is_repeated,
            CheckStatus::Running | CheckStatus::TimedOut | CheckStatus::NotFound => return,
        };
        self.checks.push(SeenCheck { command: command.into(), check: check.clone(), is_certain });
    }
}
