//! Saves what a driver reports of a turn, and brings it the user's answers.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use perigee_base::{Result, redact};
use perigee_ralph::approval::{ApprovalKind, PendingApproval};
use perigee_ralph::run::ledger::{self, RequestedState};
use perigee_ralph::run::{AgentSpec, RunWindow, feed, iterations, turns};
use perigee_ralph::turn::{ConversationState, Delivery, TurnEnd};

use super::active_run::ActiveRun;
use super::file_evidence::FileEvidence;
use super::new_terms;
use crate::approvals::queue::ApprovalQueue;
use crate::runs::agent::{AgentEvent, EventSink, UserInput};

const BETWEEN_ANSWER_SAVES: Duration = Duration::from_millis(500);

/// What is known of the turn at hand. It is kept through the check, in case the agent goes on.
#[derive(Default)]
pub struct CurrentTurn {
    /// Whether the driver has been told of it.
    pub has_begun: bool,
    pub end: Option<TurnEnd>,
    approvals: Option<ApprovalQueue>,
    /// The key of the question that waits, and how many notes the run had when it was asked.
    question: Option<(String, usize)>,
    answer: Option<String>,
    has_unsaved_answer: bool,
    answer_saved_at: Option<Instant>,
}

pub struct TurnRecorder<'a> {
    pub run: &'a mut ActiveRun,
    pub files: &'a mut FileEvidence,
    pub turn: &'a mut CurrentTurn,
}

#[async_trait]
impl EventSink for TurnRecorder<'_> {
    async fn report(&mut self, event: AgentEvent<'_>) -> Result<()> {
        match event {
            AgentEvent::Conversation(conversation) => self.save_conversation(conversation).await?,
            AgentEvent::WindowReplaced(window) => self.claim_window(window)?,
            AgentEvent::Text(answer) => self.note_answer(answer)?,
            AgentEvent::Feed(news) => {
                let turn = self.run.progress.sent();
                let recorded = feed::record(self.run.store(), &self.run.id, turn, news);
                self.run.warn_if_failed(recorded, "Some of what the agent did is not in the feed");
            }
            AgentEvent::ToolCalls(calls) => self.files.record_tools(self.run, calls).await?,
            AgentEvent::PermissionAsked(calls) => {
                new_terms::take_saved_rules(self.run)?;
                self.files.look_before_permission(self.run, calls).await;
            }
            AgentEvent::ApprovalRequest(request) => self.show_request(request)?,
            AgentEvent::Ruling(ruling) => self.approvals()?.record(ruling)?,
            AgentEvent::Status { status, activity, problem } => {
                self.run.show_status(status, activity, problem)?;
            }
            AgentEvent::Warning(warning) => self.run.warn(warning.to_owned()),
            AgentEvent::TurnEnded(end) => self.turn.end = Some(end),
        }
        Ok(())
    }

    async fn prepare_to_send(&mut self, conversation: &ConversationState) -> Result<bool> {
        let is_first_try = !self.run.progress.has_sent();
        if is_first_try {
            self.files.begin_turn(self.run).await?;
        }
        // The checkpoint may have taken long.
        if ledger::requested_state(self.run.store(), &self.run.id)? != RequestedState::Run {
            if is_first_try {
                self.files.close_span_if_watching().await?;
            }
            return Ok(false);
        }
        self.write_conversation(conversation)?;
        // After a kill, a turn with no beat has no last seconds that count as the agent's.
        self.files.note_agent_alive(self.run);
        Ok(true)
    }
}

impl TurnRecorder<'_> {
    /// Reads what the user has answered. While the run is paused, nothing is put to them.
    pub fn user_input(&mut self, is_paused: bool) -> Result<UserInput> {
        if is_paused {
            self.show_request(None)?;
            return Ok(UserInput { is_paused, reply: None, note: None });
        }
        let mut note = None;
        if let Some((_, earlier_notes)) = self.turn.question {
            let notes = turns::notes(self.run.store(), &self.run.id)?;
            note = notes.into_iter().nth(earlier_notes).map(|note| note.text);
        }
        let reply = self.approvals()?.reply()?;
        if reply.is_some() {
            new_terms::take_saved_rules(self.run)?;
        }
        Ok(UserInput { is_paused, reply, note })
    }

    /// Withdraws any request, and saves the whole answer with anything unusual about the turn.
    pub fn close(&mut self, notes: &[String]) -> Result<()> {
        self.turn.approvals = None;
        self.turn.question = None;
        self.save_answer(self.turn.answer.clone(), notes)
    }

    fn approvals(&mut self) -> Result<&mut ApprovalQueue> {
        let queue = match self.turn.approvals.take() {
            Some(queue) => queue,
            None => self.run.approval_queue()?,
        };
        Ok(self.turn.approvals.insert(queue))
    }

    fn show_request(&mut self, request: Option<&PendingApproval>) -> Result<()> {
        let question = request.filter(|request| request.about.kind == ApprovalKind::Question);
        let key = question.map(|question| &question.about.key);
        self.turn.question.take_if(|(waiting, _)| Some(&*waiting) != key);
        if let (None, Some(key)) = (&self.turn.question, key) {
            let earlier_notes = turns::notes(self.run.store(), &self.run.id)?.len();
            self.turn.question = Some((key.clone(), earlier_notes));
        }
        self.approvals()?.show(request)
    }

    async fn save_conversation(&mut self, conversation: &ConversationState) -> Result<()> {
        if self.run.progress.conversation == *conversation {
            return Ok(());
        }
        // In a panel, the user may have sent the prompt themselves.
        if !self.run.progress.has_sent() && conversation.delivery != Delivery::NotYet {
            self.files.begin_turn(self.run).await?;
        }
        self.write_conversation(conversation)
    }

    fn write_conversation(&mut self, conversation: &ConversationState) -> Result<()> {
        if !self.run.progress.has_sent() && conversation.delivery != Delivery::NotYet {
            turns::begin(self.run.store(), &self.run.id, self.run.progress.sent())?;
        }
        let saved = std::mem::replace(&mut self.run.progress.conversation, conversation.clone());
        // The driver does not act on what could not be saved.
        self.run.save().inspect_err(|_| self.run.progress.conversation = saved)
    }

    fn claim_window(&mut self, replacement: &RunWindow) -> Result<()> {
        let mut spec = self.run.spec.clone();
        if let AgentSpec::Ide { window, .. } = &mut spec.agent {
            window.clone_from(replacement);
        }
        ledger::claim(self.run.store(), &self.run.id, &spec)?;
        self.run.spec = spec;
        Ok(())
    }

    fn note_answer(&mut self, answer: &str) -> Result<()> {
        if self.turn.answer.as_deref() != Some(answer) {
            self.turn.answer = Some(answer.to_owned());
            self.turn.has_unsaved_answer = true;
        }
        let saved_at = *self.turn.answer_saved_at.get_or_insert_with(Instant::now);
        if self.turn.has_unsaved_answer && saved_at.elapsed() >= BETWEEN_ANSWER_SAVES {
            self.save_answer(Some(redact::secrets_of_unfinished(answer)), &[])?;
        }
        Ok(())
    }

    fn save_answer(&mut self, answer: Option<String>, notes: &[String]) -> Result<()> {
        let note = Some(notes.join("\n")).filter(|note| !note.is_empty());
        let answer = answer.as_deref();
        let iteration = self.run.progress.iteration;
        iterations::set_answer(self.run.store(), &self.run.id, iteration, answer, note.as_deref())?;
        self.turn.has_unsaved_answer = false;
        self.turn.answer_saved_at = Some(Instant::now());
        Ok(())
    }
}
