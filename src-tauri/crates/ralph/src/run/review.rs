//! What is recorded of a run after its last iteration: later findings, and the user's verdict.

use jiff::Timestamp;
use perigee_base::rows::{json, word};
use perigee_base::{Code, Problem, Result, Store};

use super::ledger::Record;
use super::{AfterRun, Outcome, Progress, Recheck, RunStatus, RunSummary};
use crate::proof::Finding;

const ACCEPTED: &str = "You reviewed and accepted this run.";

/// Replaces the findings of an iteration.
pub fn set_findings(store: &Store, id: &str, number: u32, findings: &[Finding]) -> Result<()> {
    let sql = "UPDATE iterations SET work = json_set(work, '$.findings', json(?))
               WHERE run_id = ? AND number = ? AND json_valid(work)";
    store.write(|db| db.execute(sql, (json(&findings)?, id, number))).map(drop)
}

/// Makes a run that needs review a pass, by the user's word.
pub fn accept(store: &Store, record: &Record) -> Result<()> {
    let Record { summary, progress, .. } = record;
    if summary.out_of_date {
        let message = format!("Run {} cannot be accepted. {}", summary.id, summary.activity);
        let fix = "Run the check on the remaining work, or redo what was undone.";
        return Err(Problem::new(Code::NothingPending, message, fix));
    }
    if let Some(recheck) = progress.after_run.recheck_of(summary) {
        if recheck.outcome != Outcome::NeedsReview {
            return Err(nothing_to_accept(summary));
        }
        let accepted = Recheck {
            outcome: Outcome::Passed,
            activity: format!("{ACCEPTED} {}", recheck.activity),
            accepted_at: Some(Timestamp::now()),
            ..recheck.clone()
        };
        let after_run = AfterRun { recheck: Some(accepted), ..progress.after_run.clone() };
        return after_run.save(store, &summary.id);
    }
    let progress = Progress { accepted_by_user_at: Some(Timestamp::now()), ..progress.clone() };
    let activity = format!("{ACCEPTED} {}", summary.activity);
    let [reviewed, passed] = [Outcome::NeedsReview, Outcome::Passed].map(RunStatus::Ended);
    let sql = "UPDATE runs SET status = ?, activity = ?, progress = ? WHERE id = ? AND status = ?";
    let changed = store.write(|db| {
        db.execute(sql, (word(passed), &activity, json(&progress)?, &summary.id, word(reviewed)))
    })?;
    if changed == 0 { Err(nothing_to_accept(summary)) } else { Ok(()) }
}

fn nothing_to_accept(summary: &RunSummary) -> Problem {
    let message = format!("Run {} is not waiting for a review. {}", summary.id, summary.activity);
    let fix = "Only a run that ended as needs_review can be accepted.";
    Problem::new(Code::NothingPending, message, fix)
}

/// Forgets the cancel that may have ended a run, so that it stops no check of what is kept.
pub fn forget_cancel(store: &Store, id: &str) -> Result<()> {
    let sql = "UPDATE runs SET wish = 'run' WHERE id = ? AND ended_at IS NOT NULL";
    store.write(|db| db.execute(sql, [id])).map(drop)
}
