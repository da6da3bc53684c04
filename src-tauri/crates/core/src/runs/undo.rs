//! A run's diffs, and taking its changes back.

use std::path::PathBuf;

use perigee_base::Lock;
use perigee_base::locks;
use perigee_checkpoints::Checkpoints;
use perigee_ralph::run::ledger::{self, Record};
use serde::Serialize;
use ts_rs::TS;

use crate::runs::agent::panel_tools;
use crate::runs::{FileDiff, UndoPlan, UndoRequest};
use crate::{Code, Perigee, Problem, Result};

const KEPT_FOR: &str =
    "loop.keep_checkpoints_days and loop.max_checkpoint_megabytes say how many are kept.";

/// An undo of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Undo {
    /// The run's.
    pub id: String,
    /// The folder from which the plan's paths lead.
    pub dir: PathBuf,
    #[serde(flatten)]
    pub plan: UndoPlan,
}

impl Undo {
    fn of(record: Record, plan: UndoPlan) -> Self {
        Self { id: record.summary.id, dir: record.spec.dir, plan }
    }
}

impl Perigee {
    /// What the agent changed in one iteration, or in the whole run.
    pub async fn diff(&self, id: &str, iteration: Option<u32>) -> Result<Vec<FileDiff>> {
        let record = ledger::find(self.store(), id)?;
        let last = record.summary.iterations;
        if let Some(number) = iteration.filter(|number| !(1..=last).contains(number)) {
            let message = format!("Run {} has no iteration {number}.", record.summary.id);
            return Err(Problem::new(Code::NoCheckpoint, message, format!("It has had {last}.")));
        }
        let checkpoints = self.checkpoints_of(&record)?;
        if checkpoints.open_span()?.is_some()
            && let Some(_lock) = Lock::take(self.folders(), &locks::run(&record.summary.id))?
        {
            checkpoints.settle().await?;
        }
        checkpoints.diff(iteration).await
    }

    /// What [`Perigee::undo`] would do now.
    pub async fn plan_undo(&self, id: &str, request: &UndoRequest) -> Result<Undo> {
        let record = ledger::find(self.store(), id)?;
        let (checkpoints, _lock) = self.at_rest(&record).await?;
        Ok(Undo::of(record, checkpoints.plan_undo(request).await?))
    }

    pub async fn undo(&self, id: &str, request: &UndoRequest) -> Result<Undo> {
        let record = ledger::find(self.store(), id)?;
        let (checkpoints, _lock) = self.at_rest(&record).await?;
        Ok(Undo::of(record, checkpoints.undo(request).await?))
    }

    /// The bytes that the checkpoints of all projects take.
    pub fn checkpoint_bytes(&self) -> u64 {
        perigee_checkpoints::disk_use(self.folders())
    }

    /// No agent may be at work in the folder, or begin to.
    async fn at_rest(&self, record: &Record) -> Result<(Checkpoints, Lock)> {
        let id = &record.summary.id;
        if record.summary.outcome.is_some() {
            self.await_release(id);
        }
        let lock = if record.summary.status.is_live() {
            None
        } else {
            Lock::take(self.folders(), &locks::run(id))?
        };
        let lock = lock.ok_or_else(|| {
            let fix = format!("Wait for its end, or end it with `perigee loop cancel {id}`.");
            Problem::new(Code::RunLive, format!("Run {id} is still at work."), fix)
        })?;
        ledger::ensure_folder_free(self.store(), id, &record.spec.dir)?;
        let checkpoints = self.checkpoints_of(record)?;
        checkpoints.settle().await?;
        if checkpoints.open_span()?.is_some() && record.spec.agent.outlives_run() {
            let conversation = record.progress.conversation.id.as_deref();
            if let Some(calls) = panel_tools::read(self, id, conversation)? {
                checkpoints.record_tools(&calls)?;
            }
        }
        Ok((checkpoints, lock))
    }

    fn checkpoints_of(&self, Record { summary, spec, .. }: &Record) -> Result<Checkpoints> {
        Checkpoints::existing(self.store(), &summary.id, &spec.dir)?.ok_or_else(|| {
            let (why, fix) = if spec.watched && summary.iterations > 0 {
                ("were removed", KEPT_FOR)
            } else {
                ("were never taken", "`perigee loop show` says why.")
            };
            Problem::new(
                Code::NoCheckpoint,
                format!("The checkpoints of run {} {why}.", summary.id),
                fix,
            )
        })
    }
}
