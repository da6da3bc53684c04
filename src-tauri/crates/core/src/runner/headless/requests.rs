//! Answers what an agent with no window asks for: permissions and questions.

use perigee_acp::agent::{AgentRequest, Permission, Question};
use perigee_ralph::approval::{Acceptor, ApprovalKind, Asked, Decider, Matter, Moves, Ruling};
use perigee_ralph::run::turns;

use super::Attended;
use crate::desk::Desk;
use crate::runner::Runner;
use crate::{Result, RunStatus};

impl Runner {
    /// Answers the agent's requests in their order. Returns whether one waits for a person.
    pub(super) fn rule(
        &mut self,
        attended: &mut Attended,
        acceptor: &mut Acceptor,
        desk: &mut Desk,
    ) -> Result<bool> {
        attended.asks.retain(|_| attended.agent.may_go_on());
        while let Some(request) = attended.asks.front().cloned() {
            let (moves, answer) = match &request {
                AgentRequest::Permission(permission) => {
                    (self.decide_permission(permission, acceptor, desk)?, None)
                }
                AgentRequest::Question(question) => {
                    let answer = self.note_since_question(attended)?;
                    (self.decide_question(question, answer.is_some(), acceptor, desk)?, answer)
                }
            };
            desk.show(moves.ask.as_ref())?;
            let Some(ruling) = moves.ruling else {
                let subject = moves.ask.map(|ask| crate::excerpt(&ask.matter.subject, 200));
                let verb = match request {
                    AgentRequest::Permission(_) => "asks for",
                    AgentRequest::Question(_) => "asks",
                };
                let activity = format!("The agent {verb}: {}", subject.unwrap_or_default());
                self.report(RunStatus::NeedsYou, &activity, None)?;
                return Ok(true);
            };
            desk.record(&ruling)?;
            acceptor.carried_out(&ruling);
            if let Some(turn) = &mut attended.turn {
                turn.note_ruling(&ruling);
            }
            match &request {
                AgentRequest::Permission(it) => attended.agent.answer(it, ruling.allow),
                AgentRequest::Question(it) => attended.agent.answer_question(it, answer.as_deref()),
            }
            attended.asks.pop_front();
            attended.notes_before_question = None;
        }
        attended.notes_before_question = None;
        desk.show(None)?;
        Ok(false)
    }

    fn decide_permission(
        &self,
        permission: &Permission,
        acceptor: &mut Acceptor,
        desk: &mut Desk,
    ) -> Result<Moves> {
        let asked = Asked {
            key: permission.key(),
            requests: permission.requests.clone(),
            can_allow: permission.can_allow(),
        };
        Ok(acceptor.decide(&asked, desk.reply()?.as_ref(), self.clock.now()))
    }

    fn decide_question(
        &self,
        question: &Question,
        is_answered: bool,
        acceptor: &mut Acceptor,
        desk: &mut Desk,
    ) -> Result<Moves> {
        let id = &self.id;
        let matter = Matter {
            key: question.key(),
            kind: ApprovalKind::Question,
            subject: question.text(),
            reason: format!("Answer it with a note to the run: `perigee loop note {id} ANSWER`."),
        };
        let reply = desk.reply()?;
        let mut moves = acceptor.wait_for_answer(matter.clone(), reply.as_ref(), self.clock.now());
        if is_answered {
            moves.ruling = Some(Ruling { matter, allow: true, by: Decider::Person, action: None });
        }
        Ok(moves)
    }

    /// The first note that the user has written since the waiting question was put to them.
    fn note_since_question(&self, attended: &mut Attended) -> Result<Option<String>> {
        let notes = turns::notes(self.perigee.store(), &self.id)?;
        let earlier = *attended.notes_before_question.get_or_insert(notes.len());
        Ok(notes.into_iter().nth(earlier).map(|note| note.text))
    }
}
