//! The record of each run, and where it stands.

use std::convert::identity;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use perigee_base::rows::{Rows, from_json, from_word, json, read_each, word};
use perigee_base::{Code, Folders, Lock, Problem, Result, Store, locks, redact};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::{
    Ending, Outcome, Progress, RunSpec, RunStatus, RunSummary, RunTask, Step, notices, prompt,
};
use crate::tasks::Task;

/// How long a new run counts as alive before its process has taken it up.
const START_TIME: SignedDuration = SignedDuration::from_secs(15);

const LONG_WAIT: SignedDuration = SignedDuration::from_secs(60);

/// Which rows users see. A conversation is no run until it has changed a file.
const IS_LISTED: &str = "(EXISTS (SELECT 1 FROM iterations WHERE run_id = runs.id AND number > 0)
    OR iif(json_valid(spec), spec ->> 'agent', NULL) IS NOT 'conversation')";

const BLIND: &str =
    "The quota could not be read before a prompt, so the reserve was not enforced for that prompt.";

/// What the user last asked of a run. Its process follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestedState {
    Run,
    Pause,
    Cancel,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub summary: RunSummary,
    pub spec: RunSpec,
    pub progress: Progress,
    is_new: bool,
}

/// When the run last did anything. `None` if there is no such run, or it cannot be read.
pub fn last_active(store: &Store, id: &str) -> Option<Timestamp> {
    let sql = "SELECT updated_at FROM runs WHERE id = ?";
    store.read(|db| db.query_row(sql, [id], |row| from_word(row, "updated_at")).optional()).ok()?
}

/// An id that no run has.
pub fn new_id(store: &Store) -> Result<String> {
    store.read(|db| {
        let mut taken = db.prepare("SELECT 1 FROM runs WHERE id = ?")?;
        loop {
            let id = format!("{:06x}", RandomState::new().hash_one(0) >> 40);
            if !taken.exists([&id])? {
                return Ok(id);
            }
        }
    })
}

/// Records a new run, unless a live one has its window or folder.
pub fn create(store: &Store, id: &str, spec: &RunSpec) -> Result<()> {
    store.write(|db| {
        if let Some(problem) = rival(db, store.folders(), id, spec)? {
            return Ok(Err(problem));
        }
        db.execute(
            "INSERT INTO runs (id, spec, progress, status, activity, started_at, updated_at)
             VALUES (?1, ?2, ?3, 'running', 'Starting.', ?4, ?4)",
            (id, json(spec)?, json(&Progress::default())?, word(Timestamp::now())),
        )
        .map(|_| Ok(()))
    })?
}

/// Makes a run that has ended an interrupted one, which a process can take up.
pub fn reopen(store: &Store, id: &str, spec: &RunSpec, progress: &Progress) -> Result<()> {
    let sql = "UPDATE runs SET spec = ?, progress = ?, status = 'running', activity = 'Starting.',
                   problem = NULL, wish = 'run', updated_at = ?, ended_at = NULL
               WHERE id = ? AND ended_at IS NOT NULL";
    let now = word(Timestamp::now());
    store.write(|db| {
        db.execute(sql, (json(spec)?, json(progress)?, now, id))?;
        // It has no process yet, but nothing has cut it off.
        notices::write_announced(db, id)
    })
}

/// Gives a run the window and folder in `spec`, unless another live run has one of them.
pub fn claim(store: &Store, id: &str, spec: &RunSpec) -> Result<()> {
    store.write(|db| {
        if let Some(problem) = rival(db, store.folders(), id, spec)? {
            return Ok(Err(problem));
        }
        let sql = "UPDATE runs SET spec = ?, updated_at = ? WHERE id = ?";
        db.execute(sql, (json(spec)?, word(Timestamp::now()), id)).map(|_| Ok(()))
    })?
}

/// Fails if another live run has the window or folder in `spec`.
pub fn ensure_free(store: &Store, id: &str, spec: &RunSpec) -> Result<()> {
    store.read(|db| rival(db, store.folders(), id, spec))?.map_or(Ok(()), Err)
}

/// Fails if another live run works in `dir`, above it or below it.
pub fn ensure_folder_free(store: &Store, id: &str, dir: &Path) -> Result<()> {
    ensure_free(store, id, &RunSpec { dir: dir.to_owned(), ..RunSpec::default() })
}

fn rival(
    db: &Connection,
    folders: &Folders,
    id: &str,
    spec: &RunSpec,
) -> rusqlite::Result<Option<Problem>> {
    // Only the spec is needed, so a live run keeps its folder even if the rest cannot be read.
    let sql = "SELECT * FROM runs WHERE ended_at IS NULL AND id != ?";
    let live_spec = |row: &Row| {
        let id: String = row.get("id")?;
        let spec: RunSpec = from_json(row, "spec")?;
        let is_live = is_new(row).unwrap_or(false) || Lock::is_held(folders, &locks::run(&id));
        Ok(is_live.then_some((id, spec)))
    };
    let others = read_each(db, "runs", sql, [id], live_spec)?.readable;
    Ok(others.into_iter().flatten().find_map(|(id, other)| {
        // Users talk to their agent wherever they like, so a conversation holds no folder.
        if spec.agent.is_conversation() || other.agent.is_conversation() {
            return None;
        }
        let dir = &other.dir;
        let (code, what) = if dir.starts_with(&spec.dir) || spec.dir.starts_with(dir) {
            (Code::FolderInUse, dir.display().to_string())
        } else if let Some((window, own)) = other.agent.window().zip(spec.agent.window())
            && window.id == own.id
        {
            (Code::WindowInUse, format!("the window \"{}\"", window.title))
        } else if let Some((list, own)) = other.list.as_ref().zip(spec.list.as_ref())
            && list.path == own.path
        {
            (Code::TaskList, format!("the task list {}", list.path.display()))
        } else {
            return None;
        };
        let fix = format!("Wait for it, or end it with `perigee loop cancel {id}`.");
        Some(Problem::new(code, format!("Run {id} is already working in {what}."), fix))
    }))
}

/// Removes a run with all that the store holds of it.
pub fn delete(store: &Store, id: &str) -> Result<()> {
    store.write(|db| db.execute("DELETE FROM runs WHERE id = ?", [id])).map(drop)
}

/// All runs, newest first, without those that cannot be read.
///
/// A record is large, so only what `keep` makes of each is held.
pub fn all<T>(store: &Store, keep: impl Fn(Record) -> T) -> Result<Vec<T>> {
    Ok(load_as(store, &format!("{IS_LISTED} ORDER BY rowid DESC"), [], keep)?.readable)
}

pub fn live(store: &Store) -> Result<Vec<Record>> {
    let open =
        load(store, &format!("ended_at IS NULL AND {IS_LISTED} ORDER BY rowid DESC"), [])?.readable;
    Ok(open.into_iter().filter(|record| record.summary.status.is_live()).collect())
}

/// The runs that have not ended or wait for a review, and the `latest` few, newest first.
pub fn open_and_latest(store: &Store, latest: u32) -> Result<Vec<Record>> {
    let which = format!(
        "{IS_LISTED} AND (ended_at IS NULL OR status = 'needs_review'
             OR rowid IN (SELECT rowid FROM runs WHERE {IS_LISTED} ORDER BY rowid DESC LIMIT ?))
         ORDER BY rowid DESC"
    );
    Ok(load(store, &which, [latest])?.readable)
}

/// The run whose id is `id` or starts with it.
pub fn find(store: &Store, id: &str) -> Result<Record> {
    let id = id.trim().to_lowercase();
    let Rows { mut readable, unreadable } =
        load(store, "?1 != '' AND substr(id, 1, length(?1)) = ?1", [&id])?;
    let message = match (readable.len(), &unreadable[..]) {
        (1, []) => return Ok(readable.remove(0)),
        (0, [row]) => {
            let fix = "If a newer Perigee wrote it, update. Other runs are not affected.";
            return Err(Problem::new(Code::Store, row.to_string(), fix));
        }
        (0, []) => format!("There is no run \"{id}\"."),
        _ => format!("More than one run's id starts with \"{id}\"."),
    };
    Err(Problem::new(Code::RunNotFound, message, "`perigee loop list` shows the ids."))
}

fn load(store: &Store, which: &str, params: impl Params) -> Result<Rows<Record>> {
    load_as(store, which, params, identity)
}

enum Loaded<T> {
    Kept(T),
    WithoutProcess(Box<Record>),
}

fn load_as<T>(
    store: &Store,
    which: &str,
    params: impl Params,
    keep: impl Fn(Record) -> T,
) -> Result<Rows<T>> {
    let sort = |record: Record| {
        if record.summary.ended_at.is_some() || has_process(store.folders(), &record) {
            Loaded::Kept(keep(record))
        } else {
            Loaded::WithoutProcess(record.into())
        }
    };
    let Rows { readable, unreadable } = store.read(|db| select(db, which, params, sort))?;
    let finish = |loaded| match loaded {
        Loaded::Kept(kept) => Ok(kept),
        Loaded::WithoutProcess(record) => without_process(store, *record).map(&keep),
    };
    Ok(Rows { readable: readable.into_iter().map(finish).collect::<Result<_>>()?, unreadable })
}

/// How a run stands that was open when it was read, and has no process.
fn without_process(store: &Store, record: Record) -> Result<Record> {
    // It may have ended, and freed its lock, since it was read.
    let mut again = store.read(|db| select(db, "id = ?", [&record.summary.id], identity))?;
    let mut record = again.readable.pop().unwrap_or(record);
    let summary = &mut record.summary;
    if summary.ended_at.is_none() && record.spec.agent.is_conversation() {
        summary.status = RunStatus::Ended(Outcome::NotChecked);
        summary.outcome = Some(Outcome::NotChecked);
        summary.activity = "Not checked. The check was cut off.".into();
        summary.ended_at = last_active(store, &summary.id);
    } else if summary.ended_at.is_none() {
        summary.status = RunStatus::Interrupted;
        summary.activity = "Its process has stopped. Resume it to go on.".into();
        summary.problem = None;
        summary.held_up = false;
        summary.waits_until = None;
        summary.quota_wait = None;
    }
    Ok(record)
}

fn has_process(folders: &Folders, record: &Record) -> bool {
    record.is_new || Lock::is_held(folders, &locks::run(&record.summary.id))
}

fn select<T>(
    db: &Connection,
    which: &str,
    params: impl Params,
    keep: impl Fn(Record) -> T,
) -> rusqlite::Result<Rows<T>> {
    let sql = format!("SELECT * FROM runs WHERE {which}");
    read_each(db, "runs", &sql, params, |row| record(row).map(&keep))
}

/// Whether the run was recorded a moment ago, and no process has taken it up yet.
fn is_new(row: &Row) -> rusqlite::Result<bool> {
    let started_at: Timestamp = from_word(row, "started_at")?;
    let updated_at: Timestamp = from_word(row, "updated_at")?;
    Ok(started_at == updated_at && Timestamp::now().duration_since(updated_at).abs() < START_TIME)
}

pub(super) fn record(row: &Row) -> rusqlite::Result<Record> {
    let (spec, progress): (RunSpec, Progress) =
        (from_json(row, "spec")?, from_json(row, "progress")?);
    let (status, activity) = match (from_word(row, "status")?, from_word(row, "wish")?) {
        (status @ RunStatus::Ended(_), _) | (status, RequestedState::Run) => {
            (status, row.get("activity")?)
        }
        (_, RequestedState::Pause) => {
            (RunStatus::Paused, "Paused. Nothing is sent or approved until it resumes.".into())
        }
        (_, RequestedState::Cancel) => (RunStatus::Running, "Cancelling.".into()),
    };
    let started_at: Timestamp = from_word(row, "started_at")?;
    let updated_at: Timestamp = from_word(row, "updated_at")?;
    let unchanged_for = Timestamp::now().duration_since(updated_at);
    let outcome = if let RunStatus::Ended(outcome) = status { Some(outcome) } else { None };
    let known_secrets = spec.known_secrets();
    let task = |(place, task): (usize, &Task)| RunTask {
        id: task.id.clone(),
        title: task.masked_title_with(&known_secrets),
        done: place < progress.tasks_done,
    };
    let blind = progress.budget_state.went_blind.then(|| BLIND.to_owned());
    let mut summary = RunSummary {
        id: row.get("id")?,
        status,
        outcome,
        activity,
        task: spec.task.clone(),
        dir: spec.project().to_owned(),
        until: spec.until,
        check: spec.joined_checks(),
        checks: spec.checks.clone(),
        iterations: progress.iteration,
        max_iterations: progress.last_iteration(&spec),
        position: progress.position_of(&spec, progress.iteration),
        agent: spec.agent.kind(),
        sign_in: spec.agent.sign_in(),
        model: progress.model(&spec).map(str::to_owned),
        branch: spec.worktree().map(|worktree| worktree.branch.clone()),
        tasks: spec.tasks().iter().enumerate().map(task).collect(),
        warnings: spec.warnings.iter().cloned().chain(blind).collect(),
        waits_until: match &progress.step {
            Step::Wait(hold) if status == RunStatus::Waiting => Some(hold.until),
            _ => None,
        },
        quota_wait: match status {
            RunStatus::Waiting | RunStatus::Ended(Outcome::OverBudget) => {
                progress.budget_state.quota_wait
            }
            // It reads the quota again between two waits.
            RunStatus::Running if progress.step == Step::BudgetCheck => {
                progress.budget_state.quota_wait
            }
            _ => None,
        },
        resumable: matches!(
            outcome,
            Some(Outcome::OverBudget | Outcome::Blocked | Outcome::Failed)
        ) && progress.can_go_on(&spec)
            && !spec.agent.is_conversation(),
        held_up: status == RunStatus::Waiting && unchanged_for > LONG_WAIT,
        problem: if status == RunStatus::Paused { None } else { from_json(row, "problem")? },
        started_at,
        ended_at: from_word(row, "ended_at")?,
        accepted_at: progress.accepted_by_user_at,
        undone_to: None,
        out_of_date: false,
        commit: None,
        pull_request: None,
    };
    progress.after_run.amend(&mut summary);
    summary.mask_secrets(&known_secrets);
    Ok(Record { summary, spec, progress, is_new: is_new(row)? })
}

pub fn requested_state(store: &Store, id: &str) -> Result<RequestedState> {
    store.read(|db| {
        db.query_row("SELECT wish FROM runs WHERE id = ?", [id], |row| from_word(row, "wish"))
    })
}

/// A cancel is final.
pub fn request_state(store: &Store, id: &str, requested_state: RequestedState) -> Result<()> {
    let sql = "UPDATE runs SET wish = ? WHERE id = ? AND wish != 'cancel'";
    store.write(|db| db.execute(sql, (word(requested_state), id))).map(drop)
}

/// A run that has ended keeps its status, also while what is kept of its work is checked.
pub fn set_status(
    store: &Store,
    id: &str,
    status: RunStatus,
    activity: &str,
    problem: Option<&Problem>,
) -> Result<()> {
    store.write(|db| {
        let mut ended = db.prepare("SELECT 1 FROM runs WHERE id = ? AND ended_at IS NOT NULL")?;
        if ended.exists([id])? { Ok(()) } else { write_status(db, id, status, activity, problem) }
    })
}

fn write_status(
    db: &Connection,
    id: &str,
    status: RunStatus,
    activity: &str,
    problem: Option<&Problem>,
) -> rusqlite::Result<()> {
    let now = word(Timestamp::now());
    let ended = if matches!(status, RunStatus::Ended(_)) { now.as_ref() } else { None };
    let problem = problem.map(Problem::masked);
    db.execute(
        "UPDATE runs SET status = ?, activity = ?, problem = ?, updated_at = ?, ended_at = ? WHERE id = ?",
        params![word(status), redact::secrets(activity), problem.as_ref().map(json).transpose()?, now, ended, id],
    )
    .map(drop)
}

/// Saves where the run stands. During a turn that opens its iteration, with its prompt.
pub fn save(store: &Store, id: &str, spec: &RunSpec, progress: &Progress) -> Result<()> {
    let (number, now) = (progress.iteration, word(Timestamp::now()));
    store.write(|db| {
        db.execute("UPDATE runs SET progress = ? WHERE id = ?", (json(progress)?, id))?;
        let is_open = matches!(progress.step, Step::Turn | Step::Check(_)) || number == 0;
        close_iterations(db, id, number + u32::from(!is_open))?;
        let sql = "INSERT OR IGNORE INTO iterations (run_id, number, started_at) VALUES (?, ?, ?)";
        db.execute(sql, (id, number, now))?;
        if progress.step == Step::Turn {
            let prompt = redact::secrets(&prompt::for_iteration(id, spec, progress));
            let task = progress.task(spec).map(Task::masked_title);
            db.execute(
                "UPDATE iterations SET prompt = ?, task = ?, ended_at = NULL WHERE run_id = ? AND number = ?",
                (prompt, task, id, number),
            )?;
            db.execute(
                "UPDATE notes SET iteration = ? WHERE run_id = ? AND id <= ? AND iteration IS NULL",
                (number, id, progress.memory.last_note),
            )?;
        }
        Ok(())
    })
}

pub fn end(store: &Store, id: &str, progress: &Progress, ending: &Ending) -> Result<()> {
    store.write(|db| {
        db.execute("UPDATE runs SET progress = ? WHERE id = ?", (json(progress)?, id))?;
        close_iterations(db, id, u32::MAX)?;
        db.execute(
            "UPDATE iterations SET result = (
                 SELECT json_group_array(json(value))
                 FROM json_each(iif(json_type(result) = 'array', result, json_array(json(result))))
                 WHERE value ->> 'status' != 'running')
             WHERE run_id = ? AND json_valid(result) AND instr(result, '\"status\":\"running\"')",
            [id],
        )?;
        db.execute(
            "UPDATE approvals SET state = 'gone' WHERE run_id = ? AND state = 'pending'",
            [id],
        )?;
        write_status(
            db,
            id,
            RunStatus::Ended(ending.outcome),
            &ending.message,
            ending.problem.as_ref(),
        )
    })
}

fn close_iterations(db: &Connection, id: &str, before: u32) -> rusqlite::Result<usize> {
    let sql =
        "UPDATE iterations SET ended_at = ? WHERE run_id = ? AND number < ? AND ended_at IS NULL";
    db.execute(sql, (word(Timestamp::now()), id, before))
}
