//! What a run learns of the user's account: that it is suspended, or that it works again.

use perigee_base::settings::SignIn;
use perigee_ralph::run::{AgentSpec, Ending};
use perigee_ralph::turn::TurnEnd;

use super::active_run::ActiveRun;

pub fn note_suspension(run: &ActiveRun, ending: &Ending) {
    if let Some(problem) = &ending.problem
        && run.spec.agent.sign_in() == SignIn::Account
    {
        run.perigee.note_if_suspension(problem);
    }
}

pub fn note_answer(run: &ActiveRun, end: &TurnEnd) {
    let agent = &run.spec.agent;
    let is_on_account =
        !matches!(agent, AgentSpec::Command(_)) && agent.sign_in() == SignIn::Account;
    if is_on_account && end.failure.is_none() {
        run.perigee.note_answered_turn(agent.client());
    }
}
