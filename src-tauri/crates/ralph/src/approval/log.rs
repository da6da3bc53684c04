//! The `approvals` table: every decision, and where a person answers what the policy will not.

use jiff::Timestamp;
use perigee_base::rows::{from_json, from_word, json, read_each, word};
use perigee_base::settings::AllowRule;
use perigee_base::{Lock, Result, Store, locks, redact};
use rusqlite::{Params, Row, params};

use super::{Approval, ApprovalState, ApprovalSubject, Decider, PendingApproval};

const RECENT: u32 = 200;
/// Decisions of a run stay with it; of the others, only this many.
const KEPT_OUTSIDE_RUNS: u32 = 10_000;

/// Where a matter came up.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The run and its iteration.
    pub run: Option<(String, u32)>,
    /// `None` for an agent with no window.
    pub window_id: Option<String>,
    pub window: String,
}

/// Records a matter as pending, and returns its id.
pub fn ask(store: &Store, origin: &Origin, ask: &PendingApproval) -> Result<i64> {
    insert(store, origin, &ask.about, Some(ask), None)
}

/// Records a decision that no person was asked about.
pub fn decided(store: &Store, origin: &Origin, about: &ApprovalSubject, allow: bool) -> Result<()> {
    insert(store, origin, about, None, Some(allow)).map(drop)
}

fn insert(
    store: &Store,
    origin: &Origin,
    about: &ApprovalSubject,
    ask: Option<&PendingApproval>,
    allowed: Option<bool>,
) -> Result<i64> {
    let now = Timestamp::now();
    let answerable = ask.is_none_or(|ask| ask.answerable);
    let expires = ask.and_then(|ask| Some(now + ask.patience?));
    let rule = ask.and_then(|ask| ask.rule.as_ref());
    let (run, iteration) = origin.run.clone().unzip();
    store.write(|db| {
        db.execute(
            "INSERT INTO approvals (run_id, iteration, window_id, window, kind, subject, reason,
                 answerable, state, decided_by, asked_at, expires_at, decided_at, rule)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                run,
                iteration,
                origin.window_id.as_deref().unwrap_or_default(),
                origin.window,
                word(about.kind),
                redact::secrets_of_command(&about.subject),
                redact::secrets(&about.reason),
                answerable,
                word(allowed.map_or(ApprovalState::Pending, state_of)),
                word(allowed.map(|_| Decider::Policy)),
                word(now),
                word(expires),
                word(allowed.map(|_| now)),
                rule.map(json).transpose()?,
            ],
        )?;
        let id = db.last_insert_rowid();
        let old = id - i64::from(KEPT_OUTSIDE_RUNS);
        db.execute("DELETE FROM approvals WHERE run_id IS NULL AND id <= ?", [old])?;
        Ok(id)
    })
}

/// A person's answer. Returns false if the matter is no longer pending.
pub fn answer(store: &Store, id: i64, allow: bool) -> Result<bool> {
    Ok(decide(store, "id = ?4 AND state = 'pending'", id, allow, Decider::Person)? > 0)
}

/// Notes that the user has saved the rule of a matter, so that live runs take it up.
pub fn note_rule_saved(store: &Store, id: i64) -> Result<()> {
    let sql = "UPDATE approvals SET rule_saved_at = ? WHERE id = ?";
    store.write(|db| db.execute(sql, (word(Timestamp::now()), id))).map(drop)
}

/// The rules that the user has saved with "Always allow", and may since have removed.
pub fn saved_rules(store: &Store) -> Result<Vec<AllowRule>> {
    let saved = select(store, "rule_saved_at IS NOT NULL", [])?;
    Ok(saved.into_iter().filter_map(|approval| approval.rule).collect())
}

/// What was really done about a matter that a person was asked about.
pub fn settle(store: &Store, id: i64, allow: bool, by: Decider) -> Result<()> {
    decide(store, "id = ?4", id, allow, by).map(drop)
}

fn decide(store: &Store, which: &str, id: i64, allow: bool, by: Decider) -> Result<usize> {
    let sql =
        format!("UPDATE approvals SET state = ?1, decided_by = ?2, decided_at = ?3 WHERE {which}");
    store
        .write(|db| db.execute(&sql, (word(state_of(allow)), word(by), word(Timestamp::now()), id)))
}

/// Marks a matter that left the panel before an answer of ours reached it.
pub fn withdraw(store: &Store, id: i64) -> Result<()> {
    let sql = "UPDATE approvals SET state = 'gone', decided_at = ? WHERE id = ?";
    store.write(|db| db.execute(sql, (word(Timestamp::now()), id))).map(drop)
}

/// Withdraws what a process that has died left pending in a window or a run.
pub fn withdraw_leftovers(store: &Store, origin: &Origin) -> Result<()> {
    let run = origin.run.as_ref().map(|(id, _)| id);
    let left = select(
        store,
        "state = 'pending' AND (run_id IS NULL AND window_id = ? OR run_id = ?)",
        (&origin.window_id, run),
    )?;
    for approval in &left {
        withdraw(store, approval.id)?;
    }
    Ok(())
}

pub fn get(store: &Store, id: i64) -> Result<Option<Approval>> {
    Ok(select(store, "id = ?", [id])?.pop())
}

/// What waits for a person, oldest first, where a live process is there to take the answer.
pub fn pending(store: &Store) -> Result<Vec<Approval>> {
    let sql = "SELECT * FROM approvals WHERE state = 'pending' ORDER BY id";
    let row = |row: &Row| Ok((approval(row)?, row.get::<_, String>("window_id")?));
    let rows = store.read(|db| read_each(db, "approvals", sql, [], row))?.readable;
    let attended = |(approval, window): &(Approval, String)| {
        let lock = approval.run.as_deref().map_or_else(|| locks::window(window), locks::run);
        Lock::is_held(store.folders(), &lock)
    };
    Ok(rows.into_iter().filter(attended).map(|(approval, _)| approval).collect())
}

/// The latest approvals, newest first.
pub fn recent(store: &Store) -> Result<Vec<Approval>> {
    select(store, "true ORDER BY id DESC LIMIT ?", [RECENT])
}

/// A run's approvals from the iteration `from` on, oldest first.
pub fn of_run(store: &Store, run: &str, from: u32) -> Result<Vec<Approval>> {
    select(store, "run_id = ? AND iteration >= ? ORDER BY id", (run, from))
}

fn select(store: &Store, which: &str, params: impl Params) -> Result<Vec<Approval>> {
    let sql = format!("SELECT * FROM approvals WHERE {which}");
    Ok(store.read(|db| read_each(db, "approvals", &sql, params, approval))?.readable)
}

pub(crate) fn approval(row: &Row) -> rusqlite::Result<Approval> {
    Ok(Approval {
        id: row.get("id")?,
        run: row.get("run_id")?,
        iteration: row.get("iteration")?,
        window: row.get("window")?,
        kind: from_word(row, "kind")?,
        subject: row.get("subject")?,
        reason: row.get("reason")?,
        answerable: row.get("answerable")?,
        rule: from_json(row, "rule")?,
        rule_saved: row.get::<_, Option<String>>("rule_saved_at")?.is_some(),
        state: from_word(row, "state")?,
        decided_by: from_word(row, "decided_by")?,
        asked_at: from_word(row, "asked_at")?,
        expires_at: from_word(row, "expires_at")?,
    })
}

fn state_of(allow: bool) -> ApprovalState {
    if allow { ApprovalState::Allowed } else { ApprovalState::Denied }
}
