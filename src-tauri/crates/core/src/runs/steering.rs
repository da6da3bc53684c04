//! Listing and steering runs. Each is driven by a process of its own: see `runner`.

use std::time::Duration;

use perigee_base::locks;
use perigee_base::{Lock, blocking, process};
use perigee_policy::Policy;
use perigee_ralph::run::ledger::{self, Record, RequestedState};
use perigee_ralph::run::{Step, iterations, prompt, review, turns};
use perigee_ralph::tasks;
use tokio::time::{Instant, sleep};

use super::create;
use crate::approvals::ApprovalState;
use crate::runs::{AgentKind, Note, Outcome, Run, RunStatus, RunSummary};
use crate::{Code, Perigee, Problem, Result};

const LAUNCH_TIME: Duration = Duration::from_secs(15);
const CANCEL_TIME: Duration = Duration::from_secs(30);
/// A run's process frees its lock just after it has written the outcome.
const RELEASE_TIME: Duration = Duration::from_secs(5);
const MAX_NOTE_CHARS: usize = 10_000;

impl Perigee {
    /// Newest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        ledger::all(self.store(), |record| record.summary)
    }

    /// `id` may be the start of one.
    pub fn run_summary(&self, id: &str) -> Result<RunSummary> {
        Ok(ledger::find(self.store(), id)?.summary)
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        self.run_from(id, 0)
    }

    /// Its history and approvals begin with `iteration`, so that following a long run does not read
    /// them all again. All else is of the whole run.
    pub fn run_from(&self, id: &str, iteration: u32) -> Result<Run> {
        let mut run = iterations::detail(self.store(), ledger::find(self.store(), id)?, iteration)?;
        if run.summary.status == RunStatus::Interrupted {
            let left = run.approvals.iter_mut().filter(|one| one.state == ApprovalState::Pending);
            for approval in left {
                approval.state = ApprovalState::Gone;
            }
        }
        Ok(run)
    }

    /// Says whether the work of a run in a worktree is on its branch. `None` for other runs.
    pub async fn describe_worktree_work(&self, id: &str) -> Result<Option<String>> {
        let spec = ledger::find(self.store(), id)?.spec;
        let Some(worktree) = spec.worktree() else { return Ok(None) };
        Ok(Some(worktree.describe_work().await))
    }

    /// The prompt that carries a run's work on, for a person to paste.
    pub fn continuation_prompt(&self, id: Option<&str>) -> Result<String> {
        let record = ledger::find(self.store(), &self.named_or_latest_run(id)?.id)?;
        Ok(prompt::continuation(&record.spec, &record.progress))
    }

    /// The agent's turn and a running check go on, but nothing more is sent or approved.
    pub fn pause(&self, id: &str) -> Result<()> {
        ledger::request_state(self.store(), &self.unfinished(id)?.summary.id, RequestedState::Pause)
    }

    /// Lets a run go on. Returns true if it has no process, so that one must call `drive`.
    pub fn resume(&self, id: &str) -> Result<bool> {
        let record = ledger::find(self.store(), id)?;
        if record.summary.resumable {
            return self.reopen(record, None).map(|()| true);
        }
        let record = self.unfinished(id)?;
        let id = &record.summary.id;
        let needs_process = !self.is_driven(id);
        if needs_process {
            self.can_be_driven(&record)?;
        }
        ledger::request_state(self.store(), id, RequestedState::Run)?;
        Ok(needs_process)
    }

    /// Gives a run that has ended `more` iterations. A process must then call `drive`.
    pub fn extend(&self, id: &str, more: u32) -> Result<()> {
        let record = ledger::find(self.store(), id)?;
        if record.summary.outcome.is_none() {
            let message = format!("Run {} has not ended.", record.summary.id);
            return Err(Problem::new(
                Code::RunLive,
                message,
                "Resume it without --more, or with --max-iterations.",
            ));
        }
        self.reopen(record, Some(create::valid_count(more)?))
    }

    /// Records the user's verdict that a run which needs review is right.
    pub fn accept(&self, id: &str) -> Result<()> {
        review::accept(self.store(), &ledger::find(self.store(), id)?)
    }

    pub(super) fn reopen(&self, record: Record, more: Option<u32>) -> Result<()> {
        self.can_be_driven(&record)?;
        let Record { summary: RunSummary { id, outcome, .. }, mut spec, mut progress, .. } = record;
        let at_hand = progress.task(&spec).map(|task| task.id.clone());
        // The user may have ticked, added or undone tasks since.
        let copy = spec.own_worktree.as_ref().and_then(|own| own.list_copy.as_ref());
        if let Some(list) = &mut spec.list
            && copy.is_none_or(|copy| copy.exists())
        {
            let path = copy.unwrap_or(&list.path);
            let mut open = match tasks::read(path) {
                Err(_) if !list.dropped.is_empty() && tasks::survey(path, &[]).is_ok() => {
                    Vec::new()
                }
                // The run itself looks for tasks that were added to the user's own list.
                Err(_) if at_hand.is_none() && copy.is_some() => Vec::new(),
                Err(_) if at_hand.is_none() && outcome != Some(Outcome::Passed) => Vec::new(),
                read => read?,
            };
            for (at, task) in list.tasks.split_off(progress.tasks_done).into_iter().enumerate() {
                if list.dropped.contains(&task) && open.iter().all(|it| it.title != task.title) {
                    open.insert(at.min(open.len()), task);
                }
            }
            list.tasks.retain(|done| open.iter().all(|task| task.id != done.id));
            progress.tasks_done = list.tasks.len();
            list.tasks.extend(open);
        }
        if progress.task(&spec).map(|task| &task.id) != at_hand.as_ref() {
            progress.leave_conversation();
        }
        if outcome == Some(Outcome::Passed) {
            progress.start_afresh();
        }
        progress.extend(more);
        spec.learn_secrets();
        if spec.own_worktree.as_ref().is_some_and(|own_worktree| !own_worktree.worktree.exists()) {
            progress.step = Step::SetUp;
        }
        self.await_release(&id);
        ledger::reopen(self.store(), &id, &spec, &progress)
    }

    /// For a run that has ended.
    pub(crate) fn await_release(&self, id: &str) {
        let deadline = Instant::now() + RELEASE_TIME;
        while self.is_driven(id) && Instant::now() < deadline {
            blocking::in_place(|| std::thread::sleep(Duration::from_millis(20)));
        }
    }

    /// A detached process would have nobody to tell.
    fn can_be_driven(&self, record: &Record) -> Result<()> {
        refuse_conversation(&record.summary)?;
        Policy::new(&self.settings()?.accept)?;
        self.prices_for(&record.spec)?;
        self.ensure_account_risk_accepted(&record.spec)?;
        ledger::ensure_free(self.store(), &record.summary.id, &record.spec)
    }

    /// Adds to the next prompt, also of a run that is yet to be resumed.
    pub fn note(&self, id: &str, text: &str) -> Result<Note> {
        let Record { summary, mut spec, .. } = ledger::find(self.store(), id)?;
        refuse_conversation(&summary)?;
        let text = text.trim().replace("\r\n", "\n");
        if !(1..=MAX_NOTE_CHARS).contains(&text.chars().count()) {
            let message = format!("A note has from 1 to {MAX_NOTE_CHARS} characters.");
            return Err(Problem::new(Code::Usage, message, "Say what the agent should know."));
        }
        spec.learn_secrets();
        turns::add_note(self.store(), &summary.id, &text)
    }

    /// Starts a process that outlives this one and its group, and waits until it has the run.
    /// A `traced` one is behind a recorder of its own.
    pub async fn launch(&self, id: &str, traced: bool) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| {
            let fix = format!("Run `perigee loop resume {id}` in a terminal to see why.");
            Problem::new(
                Code::StartFailed,
                format!("The run's process did not start: {cause}."),
                fix,
            )
        };
        let program = crate::apps::installs::command_program().map_err(|e| failed(&e))?;
        let mut command = process::command(&program);
        if traced {
            command.args(["trace", "run", "--"]).arg(&program);
        }
        command.args(["loop", "resume", id]);
        process::spawn_detached(command).map_err(|e| failed(&e))?;
        let deadline = Instant::now() + LAUNCH_TIME;
        while !self.is_driven(id) && self.run_summary(id)?.outcome.is_none() {
            if Instant::now() > deadline {
                return Err(failed(&"it never picked up the run"));
            }
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    pub fn is_driven(&self, id: &str) -> bool {
        Lock::is_held(self.folders(), &locks::run(id))
    }

    /// Ends a run and stops its agent. Returns once that is done.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        let id = self.unfinished(id)?.summary.id;
        ledger::request_state(self.store(), &id, RequestedState::Cancel)?;
        let deadline = Instant::now() + CANCEL_TIME;
        while self.run_summary(&id)?.outcome.is_none() {
            if Instant::now() > deadline {
                let message = format!("Run {id} has not stopped yet.");
                return Err(Problem::new(
                    Code::AgentError,
                    message,
                    "It will stop as soon as its process handles the request.",
                ));
            }
            // If its process has died, this one does the stopping.
            self.drive(&id).await?;
            sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }

    pub(super) fn unfinished(&self, id: &str) -> Result<Record> {
        let record = ledger::find(self.store(), id)?;
        if record.summary.outcome.is_none() {
            return Ok(record);
        }
        refuse_conversation(&record.summary)?;
        let message = format!("Run {} has ended. {}", record.summary.id, record.summary.activity);
        let fix = format!("Extend it with `perigee loop resume {} --more 5`.", record.summary.id);
        Err(Problem::new(Code::RunEnded, message, fix))
    }
}

/// Refuses to steer the user's own conversation, to which Perigee sends no prompt.
fn refuse_conversation(run: &RunSummary) -> Result<()> {
    if run.agent != AgentKind::Conversation {
        return Ok(());
    }
    let message =
        format!("Run {} is your own conversation, so Perigee does not control it.", run.id);
    Err(Problem::new(Code::RunEnded, message, "Continue it in Antigravity."))
}
