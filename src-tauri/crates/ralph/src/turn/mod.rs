//! One turn in the agent panel: deliver the prompt once, attend to the agent, and tell when it
//! has finished. Readings and the time go in, and orders come out; it does no I/O.

mod conversation;
mod deliver;
mod effects;
mod end;
mod headless;
mod request;
mod sending;
#[cfg(test)]
mod tests;
mod watch;
mod watch_state;

use std::path::PathBuf;
use std::time::Duration;

use perigee_antigravity::panel::{
    Action, PanelSnapshot, PanelState, SuspensionNotice, unknown_panel,
};
use perigee_antigravity::suspension;
use perigee_base::Problem;

use self::sending::SendingState;
use self::watch_state::WatchState;
use super::approval::{Acceptor, Reply, Ruling};
use super::run::{Limits, RunStatus};

pub use conversation::{ConversationState, Delivery};
pub use effects::{TurnEffects, TurnStep};
pub use end::{Failure, TurnEnd};
pub use headless::{HeadlessState, TurnVerdict};
pub use request::TurnRequest;

/// How long a restarted Antigravity gets to bring the run's conversation back.
const RESTORE_TIME: Duration = Duration::from_secs(10);

pub struct Turn {
    run: String,
    dir: PathBuf,
    window_title: String,
    marker: String,
    prompt: String,
    limits: Limits,
    acceptor: Acceptor,
    conversation: ConversationState,
    blind_since: Option<Duration>,
    astray_since: Option<Duration>,
    sending: SendingState,
    watch: WatchState,
}

impl Turn {
    /// Takes up a turn from wherever its delivery has got to.
    pub fn new(
        request: TurnRequest,
        window_title: &str,
        limits: Limits,
        mut acceptor: Acceptor,
    ) -> Self {
        acceptor.left_blocked = request.conversation.left_blocked;
        Self {
            run: request.run,
            dir: request.dir,
            window_title: window_title.to_owned(),
            marker: request.marker,
            prompt: request.prompt,
            limits,
            acceptor,
            conversation: request.conversation,
            blind_since: None,
            astray_since: None,
            sending: SendingState::default(),
            watch: WatchState::default(),
        }
    }

    /// What is known of the conversation. Save each change before the effects are applied.
    pub fn conversation(&self) -> &ConversationState {
        &self.conversation
    }

    /// What the agent has said so far in this turn.
    pub fn answer(&self) -> Option<&str> {
        if self.conversation.delivery != Delivery::Arrived {
            return None;
        }
        self.watch.last.answer.as_deref()
    }

    /// What the agent last thought in this turn, as far as the panel shows it.
    pub fn thought(&self) -> Option<&str> {
        if self.conversation.delivery != Delivery::Arrived {
            return None;
        }
        self.watch.thought.as_deref()
    }

    pub fn step(
        &mut self,
        sight: Result<&PanelSnapshot, &Problem>,
        reply: Option<&Reply>,
        now: Duration,
    ) -> TurnStep {
        let reading = match sight {
            Ok(reading) if reading.turn_state() != PanelState::Unknown => reading,
            Ok(_) => return self.blind(unknown_panel(&self.window_title), now),
            Err(problem) => return self.blind(problem.clone(), now),
        };
        self.blind_since = None;
        if reading.is_account_suspended() {
            return TurnStep::Fail(suspension::problem());
        }

        if !self.is_ours(reading) && !self.was_just_opened(reading, now) {
            let has_begun =
                self.conversation.known.is_some() || self.conversation.delivery != Delivery::NotYet;
            if self.conversation.restarted && has_begun {
                if now - *self.astray_since.get_or_insert(now) >= RESTORE_TIME {
                    return TurnStep::End(TurnEnd::new(None, Some(Failure::Lost), Vec::new()));
                }
                let why = "Antigravity has restarted. Waiting for the run's conversation.";
                return TurnEffects::new(RunStatus::Waiting, why).into();
            }
            self.conversation.restarted = false;
            if self.conversation.known.is_none() {
                return self.open(reading, reply, now);
            }
            self.watch.reset_timers();
            let why = "Another conversation is showing. Go back to this run's to let it go on.";
            return TurnEffects { approval: None, ..TurnEffects::new(RunStatus::Waiting, why) }
                .into();
        }
        self.conversation.learn(reading);
        self.confirm(reading);
        if self.has_met_suspension(reading) {
            return TurnStep::Fail(suspension::problem());
        }

        if let Some(effects) = self.attend(reading, reply, now) {
            effects.into()
        } else if self.conversation.delivery == Delivery::Arrived {
            self.settle(reading, now)
        } else {
            self.deliver(reading, reply, now)
        }
    }

    /// Notes that an action was not carried out, because the panel had changed.
    pub fn declined(&mut self, action: &Action) {
        if matches!(action, Action::Send(_)) {
            self.send_declined();
        }
    }

    /// Notes a ruling that took effect.
    pub fn carried_out(&mut self, ruling: &Ruling) {
        self.acceptor.carried_out(ruling);
        self.conversation.left_blocked = self.acceptor.left_blocked;
        self.note_ruling(ruling);
    }

    /// Notes that the run has found a new window in place of its own.
    pub fn window_was_replaced(&mut self) {
        self.conversation.restarted = true;
    }

    /// Stops the clocks, as for a pause.
    pub fn reset_timers(&mut self) {
        self.blind_since = None;
        self.watch.reset_timers();
        self.acceptor.forget_pending_approval();
    }

    pub fn is_ours(&self, reading: &PanelSnapshot) -> bool {
        self.conversation.is_showing(&self.run, reading, &self.watch.last)
    }

    /// Whether the agent has gone on since the turn seemed to end.
    pub fn has_resumed(&self, reading: &PanelSnapshot) -> bool {
        let has_new_answer = reading.answer.is_some() && reading.answer != self.watch.last.answer;
        self.is_ours(reading) && (is_active(reading) || has_new_answer)
    }

    /// For a reading of the run's conversation. Until the prompt has arrived, its latest turn is
    /// an older one, and the account may have been restored since.
    fn has_met_suspension(&self, reading: &PanelSnapshot) -> bool {
        match reading.suspension {
            Some(SuspensionNotice::Notice) => true,
            Some(SuspensionNotice::InTurn) => self.conversation.delivery == Delivery::Arrived,
            None => false,
        }
    }

    /// With no panel to read, nothing is known, and least of all that the turn is over.
    fn blind(&mut self, problem: Problem, now: Duration) -> TurnStep {
        self.watch.reset_timers();
        self.sending.reset_timers();
        if now - *self.blind_since.get_or_insert(now) >= self.limits.stall {
            return TurnStep::Fail(problem);
        }
        TurnEffects { approval: None, ..TurnEffects::about(RunStatus::Waiting, problem) }.into()
    }
}

/// Whether a turn is under way, be it working or waiting for a click.
pub fn is_active(reading: &PanelSnapshot) -> bool {
    use PanelState::{Approval, Busy, Plan, Question};
    matches!(reading.turn_state(), Busy | Approval | Question | Plan)
}
