//! The I/O around a turn of an agent that has no window.

use perigee_antigravity::wire::Tokens;
use perigee_ralph::run::{RunSpec, Spent, turns};
use perigee_ralph::turn::{Delivery, TurnEnd};

use super::{Flow, Runner};
use crate::{Code, Perigee, Problem, Result};

/// Checks the agent and the models before a run is recorded, and adds to `spec.warnings`.
pub async fn preflight(_perigee: &Perigee, _spec: &mut RunSpec) -> Result<()> {
    Err(unavailable())
}

fn unavailable() -> Problem {
    Problem::new(Code::Usage, "This build has no headless runs.", "Use --agent ide.")
}

impl Runner {
    /// `progress.thread.conversation` is the one to continue; `None` asks for a new one, which
    /// may have another `progress.model(..)`. If `progress.has_sent()`, a process before this one
    /// sent the prompt. `TurnEnd::new` reads DONE and BLOCKED, and `self.clock` leaves sleep out.
    pub(super) async fn headless_turn(&mut self) -> Flow<TurnEnd> {
        Err(unavailable().into())
    }

    /// Ends the agent, before the run's last checkpoint.
    pub(super) async fn end_headless(&mut self) {}
}

#[expect(dead_code)]
impl Runner {
    async fn about_to_send(&mut self) -> Result<()> {
        self.before_turn().await?;
        self.progress.thread.delivery = Delivery::Arrived;
        self.save()
    }

    fn set_conversation(&mut self, id: &str) -> Result<()> {
        self.progress.thread.conversation = Some(id.to_owned());
        self.save()
    }

    /// What the agent says that this turn alone cost. It counts if no conversation is on disk.
    fn set_tokens(&self, tokens: Tokens) -> Result<()> {
        let models = self.progress.model(&self.spec).map(str::to_owned).into_iter().collect();
        let spent = Spent { tokens: Some(tokens).into(), models };
        turns::set_spent(
            self.perigee.store(),
            &self.id,
            None,
            &[(self.progress.sent(), Some(spent))],
        )
    }
}
