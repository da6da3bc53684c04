//! What a run learns of the user's account: that it is suspended, or that it works again.

use perigee_antigravity::quota::Client;
use perigee_ralph::run::Ending;
use perigee_ralph::turn::TurnEnd;

use super::Runner;
use crate::{AgentSpec, SignIn};

impl Runner {
    pub(super) fn note_suspension(&self, ending: &Ending) {
        if let Some(problem) = &ending.problem
            && self.spec.sign_in == SignIn::Account
        {
            self.perigee.note_if_suspension(problem);
        }
    }

    pub(super) fn note_answer(&self, end: &TurnEnd) {
        let is_antigravity = !matches!(self.spec.agent, AgentSpec::Command(_));
        if end.failure.is_some() || !is_antigravity || self.spec.sign_in != SignIn::Account {
            return;
        }
        let client = if self.spec.is_headless() {
            Client::Cli
        } else if self.spec.window.standalone {
            Client::App
        } else {
            Client::Ide
        };
        self.perigee.note_answered_turn(client);
    }
}
