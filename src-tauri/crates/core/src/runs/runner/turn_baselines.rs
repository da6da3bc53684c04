//! How a check stood before a turn of the user's own conversation.
//!
//! No check can run at a turn's start, since the user is waiting, so each baseline is deferred. The
//! project's latest check stands in for it if that met the same files and test runners.

use perigee_base::Result;
use perigee_ralph::check::NamedCheck;

use super::check::CheckStep;
use super::latest_check::LatestCheck;
use crate::guard::places;

impl CheckStep<'_> {
    /// Fills the turn's deferred baseline in from the project's latest check, as far as that holds.
    pub async fn recall_latest_check(&mut self, check: &NamedCheck) -> Result<()> {
        let checker = self.checker(check).await?;
        let mut start = self.baseline_of(&checker)?;
        if !start.baseline.is_deferred {
            return Ok(());
        }
        let path = places::latest_check(self.run.perigee.folders(), &checker.dir, &checker.command);
        let changes = self.files.changes_after(self.run, start.iteration).await?;
        let files = changes.as_ref().and_then(|changes| changes.start());
        match places::read::<LatestCheck>(&path) {
            Some(latest)
                if Some(&latest.files) == files
                    && latest.baseline.runners == start.baseline.runners =>
            {
                start.baseline = latest.baseline;
            }
            // A digest that differs only has the proof run the original tests too.
            latest => {
                start.baseline.saves_digest = latest.map_or(Some(0), |it| it.baseline.saves_digest)
            }
        }
        self.store_baseline(&checker, &start)
    }
}
