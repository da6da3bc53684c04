//! The I/O around a turn of an agent that has no window.

mod requests;
mod tools;

use std::collections::VecDeque;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use perigee_acp::agent::{Agent, AgentRequest, Event};
use perigee_ralph::run::turns;
use perigee_ralph::turn::{Delivery, Failure, Headless, TurnEnd, Verdict};
use tokio::time::{Instant, interval};

use super::limits::stopped_turn;
use super::tool_log::ToolLog;
use super::{Flow, Runner, TICK};
use crate::{Code, Result, RunStatus};

const BETWEEN_ANSWER_SAVES: Duration = Duration::from_millis(500);

pub(super) struct Attended {
    agent: Agent,
    /// Kept through the check, in case the agent goes on.
    pub turn: Option<Headless>,
    asks: VecDeque<AgentRequest>,
    /// How many notes the run had when the waiting question was put to the user.
    notes_before_question: Option<usize>,
    conversation: Option<String>,
}

impl Attended {
    /// Returns whether the agent has replied.
    fn take(&mut self, event: Event, now: Duration) -> bool {
        let Some(turn) = &mut self.turn else { return false };
        turn.hear(now);
        turn.set_background(self.agent.background());
        match event {
            Event::Conversation(id) => self.conversation = Some(id),
            Event::Text { delta, opens } => turn.say(&delta, opens),
            Event::Tool { id, title, is_running, .. } => turn.tool(id, &title, is_running),
            Event::Asks(request) => self.asks.push_back(request),
            Event::Stirs => {}
            Event::Ended(ending) => {
                turn.reply(ending);
                return true;
            }
        }
        false
    }
}

impl Runner {
    pub(super) async fn headless_turn(&mut self) -> Flow<TurnEnd> {
        let mut attended = match self.agent.take() {
            Some(attended) => attended,
            // An earlier process sent the prompt, and its agent died with it.
            None if self.progress.has_sent() => return Ok(failed(Failure::Interrupted)),
            None => {
                let agent = Agent::new(self.perigee.agent_setting(&self.spec).await?);
                Attended {
                    agent,
                    turn: None,
                    asks: VecDeque::new(),
                    notes_before_question: None,
                    conversation: None,
                }
            }
        };
        let end = async {
            if attended.turn.is_none()
                && let Some(failure) = self.send(&mut attended).await?
            {
                return Ok(failed(failure));
            }
            self.attend_headless(&mut attended).await
        };
        let end = end.await;
        self.agent = Some(attended);
        end
    }

    async fn send(&mut self, attended: &mut Attended) -> Flow<Option<Failure>> {
        self.report(RunStatus::Running, "Starting the agent.", None)?;
        let model = self.progress.model(&self.spec).map(str::to_owned);
        let known = self.progress.thread.conversation.clone();
        let opened =
            match self.heeding(attended.agent.open(known.as_deref(), model.as_deref())).await? {
                Ok(Some(opened)) => opened,
                Ok(None) => return Ok(Some(Failure::Lost)),
                Err(problem) if matches!(problem.code, Code::AgyFailed | Code::AgentError) => {
                    return Ok(Some(Failure::Error(problem.message)));
                }
                Err(problem) => return Err(problem.into()),
            };
        opened.warning.into_iter().for_each(|warning| self.warn(warning));

        self.before_turn().await?;
        self.beat();
        self.tools = Some(ToolLog::new(!attended.agent.speaks_acp(), Timestamp::now()));
        self.record_tools(&[])?;
        let (prompt, unsent) =
            (self.progress.prompt(&self.id, &self.spec), self.progress.thread.clone());
        self.progress.thread.conversation = opened.conversation.or(known.clone());
        self.progress.thread.delivery = Delivery::Arrived;
        self.save().inspect_err(|_| self.progress.thread = unsent)?;
        self.heeding(attended.agent.send(prompt, known.as_deref(), model.as_deref())).await??;
        attended.asks.clear();
        attended.turn = Some(Headless::new(self.limits, self.clock.now()));
        Ok(None)
    }

    async fn attend_headless(&mut self, attended: &mut Attended) -> Flow<TurnEnd> {
        let (mut desk, mut acceptor, mut ticks) = (self.desk()?, self.acceptor(), interval(TICK));
        let (mut saved_answer, mut saved_at, mut has_replied) = (0, Instant::now(), false);
        // A turn that has just replied is left to end by itself.
        let mut settled_at = Duration::ZERO;
        loop {
            tokio::select! {
                event = attended.agent.next(), if !has_replied || attended.agent.may_go_on() => {
                    let is_urgent = matches!(event, Event::Asks(_) | Event::Conversation(_) | Event::Ended(_));
                    if matches!(event, Event::Ended(_)) {
                        settled_at = self.clock.now() + self.limits.settle + TICK * 2;
                    }
                    self.note_tool(&event);
                    has_replied |= attended.take(event, self.clock.now());
                    if !is_urgent {
                        continue;
                    }
                }
                _ = ticks.tick() => self.tick(),
            }
            if let Some(conversation) = &attended.conversation {
                self.progress.thread.conversation = Some(conversation.clone());
                self.save()?;
                attended.conversation = None;
            }
            let is_held = match self.is_paused()? {
                true => {
                    acceptor.forget_ask();
                    desk.show(None).map(|()| !attended.asks.is_empty())?
                }
                false => self.rule(attended, &mut acceptor, &mut desk)?,
            };
            self.note_waiting_tools(&attended.asks);
            let Attended { agent, turn: Some(turn), .. } = attended else { continue };
            let tokens = agent.tokens().unwrap_or_else(|| turn.least_tokens());
            if self.clock.now() >= settled_at
                && let Some(overrun) = self.overrun(Some(tokens)).await?
            {
                desk.show(None)?;
                self.set_answer(turn.answer(), &[])?;
                self.set_tokens(agent)?;
                agent.stop();
                return Ok(stopped_turn(overrun));
            }
            if is_held {
                turn.excuse(self.clock.now());
                continue;
            }
            match turn.verdict(agent.may_go_on(), self.clock.now()) {
                Verdict::Working(activity) => self.report(RunStatus::Running, &activity, None)?,
                Verdict::Failed(problem) => return Err(problem.into()),
                Verdict::Over { end, stop } => {
                    self.set_answer(turn.answer(), &end.notes)?;
                    self.set_tokens(agent)?;
                    if stop || !agent.may_go_on() {
                        agent.stop();
                    }
                    return Ok(end);
                }
            }
            let length = turn.answer().map_or(0, str::len);
            if length != saved_answer && saved_at.elapsed() >= BETWEEN_ANSWER_SAVES {
                self.set_answer(turn.answer(), &[])?;
                (saved_answer, saved_at) = (length, Instant::now());
            }
        }
    }

    /// Whether the agent has gone on while the check ran.
    pub(super) fn headless_has_resumed(&mut self) -> bool {
        let Some(attended) =
            self.agent.as_mut().filter(|it| it.turn.is_some() && it.agent.may_go_on())
        else {
            return false;
        };
        let Some(event) = attended.agent.next().now_or_never() else { return false };
        self.note_tool(&event);
        if let Some(attended) = &mut self.agent {
            attended.take(event, self.clock.now());
        }
        true
    }

    /// What the agent says that the turn cost. It counts if no conversation is on disk.
    fn set_tokens(&self, agent: &Agent) -> Result<()> {
        let spent = agent.tokens().map(|tokens| self.spent_as_reported(tokens));
        turns::set_spent(self.perigee.store(), &self.id, None, &[(self.progress.sent(), spent)])
    }
}

fn failed(failure: Failure) -> TurnEnd {
    TurnEnd::new(None, Some(failure), Vec::new())
}
