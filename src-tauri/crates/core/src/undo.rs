//! A run's diffs, and taking its changes back.

use perigee_base::Lock;
use perigee_ralph::checkpoint::Checkpoints;
use perigee_ralph::locks;
use perigee_ralph::run::ledger::{self, Record};

use crate::{Code, FileDiff, Perigee, Problem, Result, UndoPlan, UndoRequest};

impl Perigee {
    /// What the agent changed in one iteration, or in the whole run.
    pub async fn diff(&self, id: &str, iteration: Option<u32>) -> Result<Vec<FileDiff>> {
        let record = ledger::find(self.store(), id)?;
        let last = record.summary.iterations;
        if let Some(number) = iteration.filter(|number| !(1..=last).contains(number)) {
            let message = format!("Run {} has no iteration {number}.", record.summary.id);
            return Err(Problem::new(Code::NoCheckpoint, message, format!("It has had {last}.")));
        }
        let checkpoints = self.checkpoints_of(&record).await?;
        let is_cut = checkpoints.spans()?.last().is_some_and(|span| span.after.is_none());
        if is_cut && let Some(_lock) = Lock::take(self.folders(), &locks::run(&record.summary.id))?
        {
            checkpoints.settle().await?;
        }
        checkpoints.diff(iteration).await
    }

    /// What [`Perigee::undo`] would do now.
    pub async fn plan_undo(&self, id: &str, request: UndoRequest) -> Result<UndoPlan> {
        let (checkpoints, _lock) = self.at_rest(id).await?;
        checkpoints.plan_undo(request).await
    }

    pub async fn undo(&self, id: &str, request: UndoRequest) -> Result<UndoPlan> {
        let (checkpoints, _lock) = self.at_rest(id).await?;
        checkpoints.undo(request).await
    }

    /// No agent may be at work in the folder, or begin to.
    async fn at_rest(&self, id: &str) -> Result<(Checkpoints, Lock)> {
        let record = ledger::find(self.store(), id)?;
        let id = &record.summary.id;
        if record.summary.outcome.is_some() {
            self.await_release(id);
        }
        let lock = Lock::take(self.folders(), &locks::run(id))?
            .filter(|_| !record.summary.status.is_live());
        let lock = lock.ok_or_else(|| {
            let fix = format!("Wait for its end, or end it with `perigee loop cancel {id}`.");
            Problem::new(Code::RunLive, format!("Run {id} is still at work."), fix)
        })?;
        // The window is not needed.
        let spec =
            perigee_ralph::run::RunSpec { window: Default::default(), ..record.spec.clone() };
        ledger::ensure_free(self.store(), id, &spec)?;
        let checkpoints = self.checkpoints_of(&record).await?;
        checkpoints.settle().await?;
        Ok((checkpoints, lock))
    }

    async fn checkpoints_of(&self, Record { summary, spec, .. }: &Record) -> Result<Checkpoints> {
        Checkpoints::existing(self.store(), &summary.id, &spec.dir).await?.ok_or_else(|| {
            let (why, fix) = match spec.watched && summary.iterations > 0 {
                true => ("were removed", "loop.keep_checkpoints_days says how long they are kept."),
                false => ("were never taken", "`perigee loop show` says why."),
            };
            Problem::new(
                Code::NoCheckpoint,
                format!("The checkpoints of run {} {why}.", summary.id),
                fix,
            )
        })
    }
}
