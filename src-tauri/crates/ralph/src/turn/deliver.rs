//! Getting the prompt into the run's own conversation, exactly once.

use std::time::Duration;

use perigee_antigravity::panel::{Action, Generation, PanelSnapshot, PanelState, names_project};
use perigee_base::{Code, Problem, redact};

use super::sending::{MAX_TRIES, NextTry, REACTION};
use super::{Delivery, Failure, Turn, TurnEffects, TurnEnd, TurnStep};
use crate::approval::{
    ApprovalEffects, ApprovalKind, ApprovalSubject, Decider, PendingApproval, Reply, Ruling,
};
use crate::run::{RunStatus, Sent};

/// How long a prompt may stay in the editor before its click counts as lost.
const STILL_UNSENT: Duration = Duration::from_secs(10);
/// How long a prompt may be in neither editor nor conversation before it counts as lost.
const VANISHED: Duration = Duration::from_secs(20);

const SENDING: &str = "Sending the prompt.";

impl Turn {
    /// Before the run has a conversation: gets an empty one in the right project, then delivers.
    pub(super) fn open(
        &mut self,
        reading: &PanelSnapshot,
        reply: Option<&Reply>,
        now: Duration,
    ) -> TurnStep {
        let place = &reading.place;
        if self.conversation.delivery != Delivery::NotYet {
            return if place.blank && !reading.working {
                self.deliver(reading, reply, now)
            } else {
                waiting(
                    "The prompt was sent, but its conversation is not showing. Open it to let the run go on.",
                )
            };
        }
        match reading.turn_state() {
            PanelState::Approval | PanelState::Question => {
                self.sending.other_active_at = Some(now);
                return waiting(
                    "The agent waits for an answer in another conversation. The run starts when it is free.",
                );
            }
            // A plan that was never answered can stay for ever.
            state if state == PanelState::Busy || reading.working => {
                self.sending.other_active_at = Some(now)
            }
            _ => {}
        }
        if self.sending.other_active_at.is_some_and(|at| now - at < self.limits.settle) {
            return waiting(
                "The agent is busy in another conversation. The run starts when it is free.",
            );
        }
        if reading.draft.is_some() && !(place.blank && self.holds_prompt(reading)) {
            return self.make_room(reading, now);
        }

        let is_our_project =
            |name: &String| !place.project_has_namesake && names_project(name, &self.dir);
        let in_project = place.project.as_ref().map(is_our_project);
        let may_have_better = reading.generation == Some(Generation::C) && in_project != Some(true);
        if !place.blank
            || (may_have_better && self.sending.opening.count == 0 && reading.draft.is_none())
        {
            let project = self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let action = match self.sending.opening.next(now) {
                NextTry::Now => Some(Action::NewConversation { project }),
                NextTry::Wait => None,
                NextTry::GiveUp => {
                    return needs_you(
                        "Perigee could not open a new conversation.",
                        "Open one in that window.",
                    );
                }
            };
            return TurnEffects::doing("Opening a new conversation.", action).into();
        }
        if let (Some(false), false, Some(project)) =
            (in_project, self.sending.any_project, &place.project)
        {
            let subject = format!("Start in the project \"{project}\"");
            let reason = format!(
                "That may not be {}. Choose the project in Antigravity, or approve to start in this one.",
                self.dir.display()
            );
            let (next, allowed) = ask(subject, reason, reply);
            self.sending.any_project = allowed;
            return next;
        }
        self.deliver(reading, reply, now)
    }

    /// A long first turn can push its own prompt out of view before it is seen.
    pub(super) fn was_just_opened(&self, reading: &PanelSnapshot, now: Duration) -> bool {
        self.conversation.known.is_none()
            && self.sending.clicked_at.is_some_and(|at| now - at < REACTION)
            && !reading.place.blank
            && reading.place.messages.is_empty()
    }

    /// Looks in our conversation for proof that the prompt has arrived.
    pub(super) fn confirm(&mut self, reading: &PanelSnapshot) {
        let place = &reading.place;
        let is_shown = place.messages.iter().any(|message| message.starts_with(&self.marker));
        let is_answered = match &self.conversation.delivery {
            Delivery::Clicked { progress }
                if !place.opener_shown && !self.holds_prompt(reading) =>
            {
                reading.working || (!reading.progress.is_empty() && reading.progress != *progress)
            }
            _ => false,
        };
        if self.conversation.delivery != Delivery::Arrived && (is_shown || is_answered) {
            self.conversation.delivery = Delivery::Arrived;
            self.watch.begin();
        }
    }

    pub(super) fn deliver(
        &mut self,
        reading: &PanelSnapshot,
        reply: Option<&Reply>,
        now: Duration,
    ) -> TurnStep {
        if self.conversation.delivery != Delivery::NotYet {
            let waited = now - *self.sending.clicked_at.get_or_insert(now);
            if waited < if self.holds_prompt(reading) { STILL_UNSENT } else { VANISHED } {
                return TurnEffects::doing(SENDING, None).into();
            }
            if !self.holds_prompt(reading) && !reading.place.opener_shown {
                let reason = "The prompt may have gone to a conversation that is not showing. \
                              Open that one, or approve to send the prompt again.";
                let (next, allowed) = ask("Send the prompt again".into(), reason.into(), reply);
                if allowed {
                    self.conversation.delivery = Delivery::NotYet;
                }
                return next;
            }
            self.conversation.delivery = Delivery::NotYet;
        }
        if let Some(trouble) = reading.trouble.as_ref().filter(|t| t.quota && !reading.ready) {
            let failure = Failure::Quota(redact::secrets(&trouble.text));
            return TurnStep::End(TurnEnd::new(None, Some(failure), Vec::new()));
        }
        if self.sending.clicks >= MAX_TRIES {
            return undelivered("Clicking Send has no effect.");
        }
        if self.watch.was_active_within(self.limits.settle, now) {
            return TurnEffects::doing(SENDING, None).into();
        }
        if self.holds_prompt(reading) {
            return self.send(reading, now);
        }
        self.sending.held_since = None;
        if reading.draft.is_some() {
            return self.make_room(reading, now);
        }
        match self.sending.pasting.next(now) {
            NextTry::Now => {
                TurnEffects::doing(SENDING, Some(Action::Paste(self.prompt.clone()))).into()
            }
            NextTry::Wait => TurnEffects::doing(SENDING, None).into(),
            NextTry::GiveUp => {
                undelivered("The agent panel's message box does not accept the prompt.")
            }
        }
    }

    /// A run that ended between pasting and sending has left a prompt that is out of date by now.
    fn make_room(&mut self, reading: &PanelSnapshot, now: Duration) -> TurnStep {
        let left = reading.draft.as_deref().and_then(|draft| Sent::of(draft, &self.run));
        let left = left.map(|sent| sent.marker(&self.run)).filter(|left| *left != self.marker);
        match left.map(|left| (left, self.sending.discarding.next(now))) {
            Some((left, NextTry::Now)) => {
                TurnEffects::doing(SENDING, Some(Action::Discard(left))).into()
            }
            Some((_, NextTry::Wait)) => TurnEffects::doing(SENDING, None).into(),
            _ => waiting(
                "The agent panel's message box holds your draft. Send or clear it to let the run \
                 go on.",
            ),
        }
    }

    fn send(&mut self, reading: &PanelSnapshot, now: Duration) -> TurnStep {
        self.conversation.delivery = Delivery::Clicked { progress: reading.progress.clone() };
        self.sending.clicks += 1;
        self.sending.clicked_at = Some(now);
        let action = Some(Action::Send(self.prompt.clone()));
        if now - *self.sending.held_since.get_or_insert(now) < STILL_UNSENT * MAX_TRIES {
            return TurnEffects::doing(SENDING, action).into();
        }
        let problem = Problem::new(
            Code::PromptNotDelivered,
            "The prompt in the message box was changed, or Send is disabled.",
            "Send it yourself, or clear the message box for another try.",
        );
        TurnEffects { action, ..TurnEffects::about(RunStatus::NeedsYou, problem) }.into()
    }

    pub(super) fn send_declined(&mut self) {
        self.conversation.delivery = Delivery::NotYet;
        self.sending.clicks = self.sending.clicks.saturating_sub(1);
        self.sending.clicked_at = None;
    }

    fn holds_prompt(&self, reading: &PanelSnapshot) -> bool {
        reading.draft.as_ref().is_some_and(|draft| draft.starts_with(&self.marker))
    }
}

/// Puts a doubt to a person, and returns whether they have said to go on. A no ends the run.
fn ask(subject: String, reason: String, reply: Option<&Reply>) -> (TurnStep, bool) {
    let about =
        ApprovalSubject { key: subject.clone(), kind: ApprovalKind::Other, subject, reason };
    let allow = reply.filter(|reply| reply.key == about.key).map(|reply| reply.allow);
    if allow == Some(false) {
        return (undelivered(&format!("You answered no to: {}.", about.subject)), false);
    }
    let ruling = allow.map(|allow| Ruling {
        about: about.clone(),
        allow,
        by: Decider::Person,
        action: None,
    });
    let effects =
        TurnEffects::new(RunStatus::NeedsYou, format!("{}? {}", about.subject, about.reason));
    let ask = Some(PendingApproval { about, answerable: true, patience: None, rule: None });
    (
        TurnEffects { approval: Some(ApprovalEffects { ruling, ask }), ..effects }.into(),
        allow.is_some(),
    )
}

fn waiting(why: &str) -> TurnStep {
    TurnEffects::new(RunStatus::Waiting, why).into()
}

fn needs_you(message: &str, fix: &str) -> TurnStep {
    TurnEffects::about(RunStatus::NeedsYou, Problem::new(Code::PromptNotDelivered, message, fix))
        .into()
}

fn undelivered(cause: &str) -> TurnStep {
    TurnStep::Fail(Problem::new(
        Code::PromptNotDelivered,
        format!("The prompt could not be sent. {cause}"),
        "Check that you can send a message in that window yourself, then start the run again.",
    ))
}
