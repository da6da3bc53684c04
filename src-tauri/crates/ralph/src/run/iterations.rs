//! What each iteration of a run came to: its answer, its checks and its work.

use perigee_base::rows::{from_json, from_word, json, read_each};
use perigee_base::{Result, Store, redact};
use rusqlite::{OptionalExtension, Row};

use super::ledger::Record;
use super::stored_checks::StoredResults;
use super::turns::{self, SentTurn};
use super::{Iteration, Run, Work};
use crate::approval;
use crate::check::CheckResult;

/// The run with its iterations and their approvals, from the one numbered `from`.
pub fn detail(store: &Store, record: Record, from: u32) -> Result<Run> {
    let id = &record.summary.id;
    let turns = turns::all(store, id)?;
    let sql =
        "SELECT * FROM iterations WHERE run_id = ? AND (number = 0 OR number >= ?) ORDER BY number";
    let read = |row: &Row| iteration(row, &turns);
    let mut history = store.read(|db| read_each(db, "iterations", sql, (id, from), read))?.readable;
    let first = history.extract_if(.., |first| first.number == 0).next();
    let (first_check, first_checks) = first.map(|it| (it.check, it.checks)).unwrap_or_default();
    for iteration in &mut history {
        iteration.position = record.progress.position_of(&record.spec, iteration.number);
    }
    let approvals = approval::log::of_run(store, id, from)?;
    let sql =
        "SELECT work FROM iterations WHERE run_id = ? AND work IS NOT NULL ORDER BY number DESC";
    let read = |row: &Row| Ok(from_json::<Work>(row, "work").ok());
    let findings = match store.read(|db| db.query_row(sql, [id], read).optional())? {
        // A run that has ended after a turn, with no record of its work, was not looked at.
        None if record.summary.outcome.is_some() && record.summary.iterations > 0 => None,
        None => Some(Vec::new()),
        // Work that cannot be read was not seen to be free of findings.
        Some(latest) => latest.map(|work| work.findings),
    };
    let recheck = record.progress.after_run.recheck_of(&record.summary);
    let findings = recheck.map(|recheck| recheck.findings.clone()).or(findings);
    Ok(Run {
        rechecks: recheck.map(|recheck| recheck.checks.clone()).unwrap_or_default(),
        notes: turns::notes(store, id)?,
        cost: turns.into_iter().map(|turn| turn.cost).sum(),
        max_cost: record.spec.budget.max_cost,
        findings: if record.spec.watched { findings } else { None },
        window: redact::secrets_with(record.spec.agent.title(), &record.spec.known_secrets()),
        summary: record.summary,
        first_check,
        first_checks,
        history,
        approvals,
    })
}

/// A row of `iterations`, with the cost of those of the run's `turns` that belong to it.
pub(super) fn iteration(row: &Row, turns: &[SentTurn]) -> rusqlite::Result<Iteration> {
    let number = row.get("number")?;
    let own = turns.iter().filter(|turn| turn.sent.iteration == number);
    let stored: Option<StoredResults> = from_json(row, "result")?;
    let checks = stored.map(|stored| stored.0).unwrap_or_default();
    Ok(Iteration {
        number,
        position: String::new(),
        task: row.get("task")?,
        prompts: own.clone().count() as u32,
        cost: own.map(|turn| turn.cost.clone()).sum(),
        work: from_json(row, "work")?,
        prompt: row.get::<_, Option<String>>("prompt")?.unwrap_or_default(),
        answer: row.get("answer")?,
        note: row.get("note")?,
        check: CheckResult::deciding(&checks).cloned(),
        checks,
        started_at: from_word(row, "started_at")?,
        ended_at: from_word(row, "ended_at")?,
    })
}

pub fn set_answer(
    store: &Store,
    id: &str,
    number: u32,
    answer: Option<&str>,
    note: Option<&str>,
) -> Result<()> {
    let sql = "UPDATE iterations SET answer = coalesce(?, answer), note = ? WHERE run_id = ? AND number = ?";
    let row = (answer.map(redact::secrets), note.map(redact::secrets), id, number);
    store.write(|db| db.execute(sql, row)).map(drop)
}

pub fn set_checks(store: &Store, id: &str, number: u32, checks: &[CheckResult]) -> Result<()> {
    let sql = "UPDATE iterations SET result = ? WHERE run_id = ? AND number = ?";
    store.write(|db| db.execute(sql, (json(&checks)?, id, number))).map(drop)
}

pub fn set_work(store: &Store, id: &str, number: u32, work: &Work) -> Result<()> {
    let sql = "UPDATE iterations SET work = ? WHERE run_id = ? AND number = ?";
    store.write(|db| db.execute(sql, (json(work)?, id, number))).map(drop)
}
