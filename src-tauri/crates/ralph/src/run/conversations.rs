//! The rows of the runs that are the user's own conversations.
//!
//! Such a run has ended at all times, apart from while its check runs. Its row is made at its first
//! prompt, since checkpoints need one, and is in no list until it has an iteration.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use perigee_base::rows::{from_json, json, read_each, word};
use perigee_base::{Result, Store};
use rusqlite::Row;

use super::ledger::{self, Record};
use super::{AgentSpec, Outcome, Progress, RunSpec, RunStatus};

/// The runs of a conversation, one for each folder that it works in.
pub fn runs_of(store: &Store, conversation: &str) -> Result<Vec<Record>> {
    let sql = "SELECT * FROM runs WHERE instr(spec, ?) > 0";
    let quoted = serde_json::Value::from(conversation).to_string();
    let mut runs = store.read(|db| read_each(db, "runs", sql, [quoted], ledger::record))?.readable;
    runs.retain(
        |run| matches!(&run.spec.agent, AgentSpec::Conversation { id, .. } if id == conversation),
    );
    Ok(runs)
}

/// Records a run that has no iteration yet, and returns its id.
pub fn create(store: &Store, dir: &Path, agent: AgentSpec) -> Result<String> {
    let id = ledger::new_id(store)?;
    let spec = RunSpec { dir: dir.to_owned(), agent, watched: true, ..RunSpec::default() };
    let sql =
        "INSERT INTO runs (id, spec, progress, status, activity, started_at, updated_at, ended_at)
               VALUES (?1, ?2, ?3, ?4, '', ?5, ?5, ?5)";
    let (status, now) = (word(RunStatus::Ended(Outcome::NotChecked)), word(Timestamp::now()));
    store.write(|db| {
        db.execute(sql, (&id, json(&spec)?, json(&Progress::default())?, status, now))
    })?;
    Ok(id)
}

/// Saves the turn that `progress` is at as an iteration with no verdict yet. `prompt` has its
/// secrets masked.
pub fn save_turn(
    store: &Store,
    id: &str,
    spec: &RunSpec,
    progress: &Progress,
    prompt: &str,
    started_at: Timestamp,
) -> Result<()> {
    let (number, started_at) = (progress.iteration, word(started_at));
    store.write(|db| {
        db.execute(
            "UPDATE runs SET spec = ?, progress = ?, status = 'not_checked', problem = NULL,
                 activity = 'Not checked.', wish = 'run', started_at = iif(? = 1, ?, started_at)
             WHERE id = ?",
            (json(spec)?, json(progress)?, number, &started_at, id),
        )?;
        db.execute(
            "INSERT INTO iterations (run_id, number, prompt, started_at) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET prompt = ?3, result = NULL, ended_at = NULL",
            (id, number, prompt, &started_at),
        )?;
        db.execute(
            "INSERT OR IGNORE INTO turns (run_id, iteration, attempt, conversation, started_at)
             VALUES (?, ?, 0, ?, ?)",
            (id, number, &progress.conversation.id, &started_at),
        )
        .map(drop)
    })
}

/// Makes a run live while its check runs.
pub fn begin_check(store: &Store, id: &str) -> Result<()> {
    let sql =
        "UPDATE runs SET status = 'running', activity = 'Checking the turn.', ended_at = NULL,
                   updated_at = ? WHERE id = ?";
    store.write(|db| db.execute(sql, (word(Timestamp::now()), id))).map(drop)
}

/// Corrects when an iteration, and so the run, has ended. One without a Stop is noticed late.
pub fn set_ended_at(store: &Store, id: &str, number: u32, at: Timestamp) -> Result<()> {
    store.write(|db| {
        db.execute("UPDATE runs SET ended_at = ? WHERE id = ?", (word(at), id))?;
        let sql = "UPDATE iterations SET ended_at = ? WHERE run_id = ? AND number = ?";
        db.execute(sql, (word(at), id, number)).map(drop)
    })
}

/// Removes the rows of conversations that have changed no file, and no checkpoint in so many days.
pub fn prune(store: &Store, days: u32) -> Result<()> {
    let limit = word(Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days)));
    let sql = "SELECT * FROM runs WHERE updated_at < ?
               AND id NOT IN (SELECT run_id FROM iterations WHERE number > 0)
               AND id NOT IN (SELECT run_id FROM spans)";
    let id_and_spec =
        |row: &Row| Ok((row.get::<_, String>("id")?, from_json::<RunSpec>(row, "spec")?));
    store.write(|db| {
        for (id, spec) in read_each(db, "runs", sql, [limit], id_and_spec)?.readable {
            if spec.agent.is_conversation() {
                db.execute("DELETE FROM runs WHERE id = ?", [id])?;
            }
        }
        Ok(())
    })
}
