//! How a check stood before a turn of the user's own conversation.
//!
//! No check can run at a turn's start, since the user is waiting, so each baseline is deferred. The
//! project's latest check stands in for it if that met the same files and test runners.

use perigee_base::{Code, Problem, Result};
use perigee_ralph::check::NamedCheck;
use perigee_ralph::proof::CheckReach;

use super::check::CheckStep;
use super::control::{Cancellable, Halt};
use super::latest_check::LatestCheck;
use super::proving::MeasuredCheck;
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

    /// Gives a turn no verdict if all its new failures are the work of the user or of another
    /// conversation, since the agent must not be sent back for those.
    pub async fn halt_if_broken_by_others(&mut self, all: &[MeasuredCheck]) -> Cancellable<()> {
        let spec = &self.run.spec;
        if !spec.agent.is_conversation() || !self.run.progress.allows_old_failures(spec) {
            return Ok(());
        }
        let mut label = None;
        for measured in all {
            if self.may_end_run(measured) {
                continue;
            }
            if !self.fails_without_agent(measured).await? {
                return Ok(());
            }
            label = Some(measured.check.run.result.label());
        }
        let Some(label) = label else { return Ok(()) };
        let message = format!(
            "You or another conversation changed files during the turn, and {label} fails without \
             the agent's changes too."
        );
        let fix = "Fix those failures. The next turn is checked as usual.";
        Err(Halt::Failed(Problem::new(Code::NoCheck, message, fix)))
    }

    async fn fails_without_agent(&mut self, measured: &MeasuredCheck) -> Cancellable<bool> {
        let MeasuredCheck { checker, start, check, .. } = measured;
        let Some(changes) = self.files.changes_after(self.run, start.iteration).await? else {
            return Ok(false);
        };
        if !changes.has_others_change() {
            return Ok(false);
        }
        let in_copy = async { checker.run_in_copy(changes.copy_without_agent().await?).await };
        let in_copy = self.control.unless_cancelled(Box::pin(in_copy)).await?;
        let Ok(copy) = in_copy else { return Ok(false) };
        let reach = CheckReach::in_folder(&checker.command, &checker.dir);
        let without = checker.baseline(&copy.check, &reach);
        let fails_alike = without.covers_failures_of(&check.run, false)
            || without.cannot_be_compared_with(&check.run);
        Ok(copy.left_out.is_empty() && fails_alike)
    }
}
