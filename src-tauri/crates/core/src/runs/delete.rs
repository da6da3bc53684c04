//! Deletes a run's record, its checkpoints and its worktree.

use perigee_ralph::run::ledger;
use perigee_ralph::worktree;

use crate::{Code, Perigee, Problem, Result};

impl Perigee {
    /// Deletes a run that has ended. The project's files, branches and what undos saved all stay.
    pub async fn delete_run(&self, id: &str) -> Result<()> {
        let record = ledger::find(self.store(), id)?;
        let id = record.summary.id.clone();
        if record.summary.outcome.is_none() {
            let message = format!("Run {id} has not ended.");
            return Err(Problem::new(Code::RunLive, message, "Cancel it first."));
        }
        // The removals take the lock themselves.
        drop(self.hold(&record)?);
        if let Some(kept) = worktree::remove_one(self.store(), record).await {
            let fix = format!(
                "Save what you need from it, remove it with `git worktree remove --force {}`, \
                 and delete the run again.",
                kept.root.display()
            );
            return Err(Problem::new(Code::GitFailed, format!("Run {id} stays. {kept}"), fix));
        }
        perigee_checkpoints::remove_run(self.store(), &id).await?;
        let record = ledger::find(self.store(), &id)?;
        let _lock = self.hold(&record)?;
        ledger::delete(self.store(), &id)
    }
}
