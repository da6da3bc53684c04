//! Asking the user, once, whether loops may run on their Google sign-in.

use clap::Args;
use perigee_core::{Code, Perigee, Result};

use crate::output::Output;
use crate::terminal;

const QUESTION: &str = "Run loops on your Google sign-in, at the risk of a suspension? [y/N]";
const REMEMBERED: &str = "You have accepted this risk, and will not be asked again. To take that \
    back, set loop.accept_account_risk to false.";

#[derive(Args, Clone, Copy)]
pub struct Agreement {
    /// Accept, for this and later runs, that Google may suspend an account that loops run on
    #[arg(long, help_heading = "Agent")]
    accept_account_risk: bool,
}

impl Agreement {
    /// Does `job`. If that is refused for the account's risk and the user accepts it, does it again.
    pub async fn around<T>(
        self,
        perigee: &Perigee,
        output: Output,
        job: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let mut refusal = match job().await {
            Err(problem) if problem.code == Code::AccountRisk => problem,
            done => return done,
        };
        if !self.accept_account_risk && !terminal::is_interactive() {
            return Err(refusal);
        }
        output.progress(&refusal.message);
        let says_yes = || terminal::ask(QUESTION).is_some_and(|answer| terminal::is_yes(&answer));
        if !self.accept_account_risk && !says_yes() {
            refusal.message = "Nothing was sent to the agent.".into();
            return Err(refusal);
        }
        perigee.accept_account_risk()?;
        output.progress(REMEMBERED);
        job().await
    }
}
