//! The steps of a turn in one project: its checkpoints, and its record as an iteration of a run.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use perigee_antigravity::conversation::TranscriptTail;
use perigee_antigravity::quota::Client;
use perigee_base::{Lock, locks};
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::run::ledger::{self, Record, RequestedState};
use perigee_ralph::run::{Outcome, TurnVerdict, conversations, iterations};
use perigee_ralph::turn::TurnEnd;

use super::journal::Journal;
use super::places;
use super::state::{Conversation, ProjectTurn, StoredVerdict, Turn};
use super::tool_runs::{ToolRuns, TurnEvidence};
use crate::runs::ConversationRun;
use crate::{Code, Perigee, Result};

/// How far before a turn the journal is searched for the start of a subagent.
const EARLIER_BYTES: u64 = 64 << 10;
/// Looks during a turn are this many times further apart than one takes, if that is noticeable.
const PAUSE_TO_LOOK: i32 = 10;
const QUICK_LOOK_SECONDS: f64 = 1.0;
const MOST_WARNINGS: usize = 20;

const UNKNOWN_PROMPT: &str = "A conversation in Antigravity";
pub const NO_STOP: &str = "The turn is still going on, or was stopped before its end.";

/// One project of a turn, with its run's lock.
pub struct TurnSteps<'a> {
    pub perigee: &'a Perigee,
    pub turn: &'a Turn,
    pub project: &'a mut ProjectTurn,
    pub checkpoints: Checkpoints,
    tail: &'a TranscriptTail,
    /// When the agent was last known to be at work.
    alive_at: Timestamp,
    _lock: Lock,
}

/// Takes a run's lock. A check that still holds it is stopped, since the agent has gone on.
pub async fn lock_run(perigee: &Perigee, run: &str) -> Result<Lock> {
    let stop_check = || ledger::request_state(perigee.store(), run, RequestedState::Cancel);
    let mut has_asked = false;
    let ask_once = || if std::mem::replace(&mut has_asked, true) { Ok(()) } else { stop_check() };
    places::wait_for_lock(perigee.folders(), &locks::run(run), ask_once).await
}

impl<'a> TurnSteps<'a> {
    /// `None` if the run or its checkpoints have been deleted, which ends the turn.
    pub async fn take_up(
        perigee: &'a Perigee,
        turn: &'a Turn,
        project: &'a mut ProjectTurn,
        tail: &'a TranscriptTail,
    ) -> Result<Option<Self>> {
        let _lock = lock_run(perigee, &project.run).await?;
        let is_deleted = ledger::find(perigee.store(), &project.run)
            .is_err_and(|it| it.code == Code::RunNotFound);
        let checkpoints = Checkpoints::existing(perigee.store(), &project.run, &project.dir)?;
        let (Some(checkpoints), false) = (checkpoints, is_deleted) else {
            project.is_open = false;
            return Ok(None);
        };
        // A check whose process was killed has left its span open.
        checkpoints.settle().await?;
        Ok(Some(Self {
            perigee,
            turn,
            project,
            checkpoints,
            tail,
            alive_at: turn.started_at,
            _lock,
        }))
    }

    pub fn tool_runs(&self) -> ToolRuns {
        let folders = self.perigee.folders();
        let journal = Journal::of(folders, &self.project.root);
        // One that is shorter than it was has been lost and begun anew.
        let start =
            Some(self.project.journal_start).filter(|&it| it <= journal.size()).unwrap_or(0);
        let earlier = journal.entries(start.saturating_sub(EARLIER_BYTES), start);
        let entries = journal.entries(start, u64::MAX);
        let mut parents: BTreeSet<_> =
            earlier.iter().chain(&entries).map(|it| it.conversation.as_str()).collect();
        parents.retain(|id| Conversation::exists(folders, id));
        let evidence = TurnEvidence {
            conversation: &self.turn.conversation,
            started_at: self.turn.started_at,
            first_step: self.turn.first_step,
            earlier: &earlier,
            entries: &entries,
            transcript: &self.tail.rows,
            parents: &parents,
            has_editor: matches!(self.turn.client, Some(Client::Ide | Client::App)),
        };
        evidence.tool_runs()
    }

    /// Tells the checkpoints of the tools that have run. Returns whether any may have written.
    pub fn note_tools(&mut self) -> Result<bool> {
        let ToolRuns { mut own, others, alive_at } = self.tool_runs();
        self.alive_at = alive_at;
        own.retain(|run| run.ended_at >= Some(self.project.since) || run.files == Some(Vec::new()));
        self.checkpoints.update_tools(&own, &others)
    }

    /// Looks at the files, so that what the agent has done by now stays apart from later edits.
    pub async fn look(&mut self) {
        let began = Timestamp::now();
        self.checkpoints.look_now().await;
        let took = Timestamp::now().duration_since(began);
        if took.as_secs_f64() > QUICK_LOOK_SECONDS {
            self.project.next_look_at = began.saturating_add(took * PAUSE_TO_LOOK).unwrap_or(began);
        }
    }

    /// Has the turn go on from now, as after a wake or when the agent is sent back.
    pub async fn reopen(&mut self) -> Result<()> {
        self.project.since = Timestamp::now();
        self.checkpoints.begin(self.project.iteration, Author::Agent).await?;
        self.project.is_open = true;
        self.note_tools().map(drop)
    }

    /// Has the turn go on from its last checkpoint, if the agent has worked since and no hook has
    /// opened a span for that. Returns whether one is open.
    pub fn reopen_if_agent_went_on(&mut self) -> Result<bool> {
        if self.checkpoints.open_span()?.is_some() {
            return Ok(true);
        }
        let since = self.project.since;
        let has_worked = self
            .tool_runs()
            .own
            .iter()
            .any(|run| run.ended_at > Some(since) && run.files != Some(Vec::new()));
        let latest = self.checkpoints.spans()?.pop().and_then(|span| span.after);
        let (Some(before), true) = (self.project.unchanged_files.clone().or(latest), has_worked)
        else {
            return Ok(false);
        };
        self.checkpoints.begin_since(self.project.iteration, &before, since)?;
        self.project.is_open = true;
        Ok(true)
    }

    /// Takes the checkpoint at the turn's end. Returns whether the run's record lacks anything.
    pub async fn close(&mut self) -> Result<bool> {
        self.note_tools()?;
        self.checkpoints.close().await?;
        self.project.is_open = false;
        self.project.since = Timestamp::now();
        self.project.unchanged_files = None;
        Ok(self.project.is_provisional || self.has_fresh_work().await?)
    }

    /// Whether the agent has changed anything since the turn was last opened.
    pub async fn has_fresh_work(&self) -> Result<bool> {
        self.checkpoints.has_fresh_work_in(self.project.iteration).await
    }

    pub fn is_recorded(&self) -> Result<bool> {
        Ok(ledger::find(self.perigee.store(), &self.project.run)?.progress.iteration
            >= self.project.iteration)
    }

    /// Leaves no trace in the run of a turn that has changed nothing.
    pub fn forget_if_unrecorded(&mut self) -> Result<()> {
        if !self.is_recorded()? {
            self.project.unchanged_files =
                self.checkpoints.spans()?.pop().and_then(|span| span.after);
            self.checkpoints.forget_turn(self.project.iteration)?;
        }
        Ok(())
    }

    /// Ends a turn whose Stop never came.
    pub async fn abandon(&mut self, unmeasured: &mut BTreeMap<String, Timestamp>) -> Result<()> {
        if self.close().await? {
            let verdict = TurnVerdict::not_checked("The turn was stopped before its end.");
            return self.record_unchecked(&verdict, unmeasured).await;
        }
        self.forget_if_unrecorded()
    }

    /// Makes the turn an iteration of its run, with the agent's reply and no verdict yet.
    pub fn record(&mut self, unmeasured: &mut BTreeMap<String, Timestamp>) -> Result<()> {
        let (store, run) = (self.perigee.store(), &self.project.run);
        let Record { summary, mut spec, mut progress, .. } = ledger::find(store, run)?;
        let prompt = if self.turn.prompt.is_empty() { UNKNOWN_PROMPT } else { &self.turn.prompt };
        if progress.iteration < self.project.iteration {
            let has_held = matches!(
                summary.outcome,
                Some(Outcome::Passed | Outcome::NeedsReview | Outcome::NotChecked)
            );
            if !has_held && !summary.out_of_date {
                spec.warnings.push(format!("Turn {}: {}", progress.iteration, summary.activity));
                spec.warnings.drain(..spec.warnings.len().saturating_sub(MOST_WARNINGS));
            }
            progress.begin_turn(&self.turn.conversation, self.turn.first_step);
        }
        if self.checkpoints.spans()?.last().is_some_and(|span| span.author != Author::Undo) {
            progress.after_run.forget_undos();
        }
        if progress.iteration == 1 {
            spec.task = prompt.to_owned();
        }
        let terms = self.project.terms.as_ref().and_then(|terms| terms.as_ref().ok());
        terms.cloned().unwrap_or_default().apply_to(&mut spec);
        spec.learn_secrets();
        let reply = self.tail.last_reply().filter(|reply| !reply.is_empty());
        progress.note_stop(TurnEnd::new(reply, None, Vec::new()));
        conversations::save_turn(store, run, &spec, &progress, prompt, self.turn.started_at)?;
        iterations::set_answer(store, run, progress.iteration, reply, None)?;
        self.project.is_provisional = self.project.is_open;
        unmeasured.insert(run.clone(), Timestamp::now());
        Ok(())
    }

    /// Records the turn and what it has changed, with a verdict that no check has given.
    pub async fn record_unchecked(
        &mut self,
        verdict: &TurnVerdict,
        unmeasured: &mut BTreeMap<String, Timestamp>,
    ) -> Result<()> {
        self.record(unmeasured)?;
        let ProjectTurn { run: id, iteration, terms, .. } = &*self.project;
        if terms.is_some() {
            let stored = StoredVerdict { headline: verdict.headline.clone(), send_back: None };
            stored.save(self.perigee.folders(), id)?;
        }
        let mut run = ConversationRun::open(self.perigee, id)?;
        run.record_work().await?;
        run.end(verdict)?;
        conversations::set_ended_at(self.perigee.store(), id, *iteration, self.alive_at)
    }
}
