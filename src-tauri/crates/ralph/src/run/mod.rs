//! A run of the loop: what was asked for, where it stands, and what comes next.

pub mod after_run;
mod agent_spec;
pub mod baselines;
mod budget;
mod budget_state;
mod clock;
pub mod conversations;
mod cost;
mod ending;
mod estimate;
mod evidence;
pub mod feed;
pub mod interruptions;
pub mod iterations;
pub mod ledger;
mod memory;
mod model;
mod notices;
mod position;
mod progress;
pub mod prompt;
mod request;
mod reserve;
pub mod review;
mod rounds;
mod secrets;
mod sent;
mod spec;
mod spending;
mod stored_checks;
pub mod terms;
#[cfg(test)]
mod tests;
pub mod turns;
pub mod unreadable;
mod verdict;

pub use after_run::{AfterRun, Recheck, RunCommit};
pub use agent_spec::{AgentKind, AgentSpec, RunWindow};
pub use budget::{BudgetInputs, Hold, lack_of_quota};
pub use budget_state::QuotaWait;
pub use cost::{Cost, Level, QuotaUse, Spent, calls_by_prompt, calls_by_turn};
pub use ending::Ending;
pub use estimate::{Estimate, Pricing, in_dollars};
pub use evidence::{Evidence, ListCheck, ProofMemory, Standing};
pub use model::{
    IfPassing, Iteration, Note, Outcome, Run, RunStatus, RunSummary, RunTask, Until, Work,
};
pub use progress::{Event, Progress, Step};
pub use request::RunRequest;
pub use rounds::{RoundLimits, TurnVerdict};
pub use sent::Sent;
pub use spec::{Budget, Limits, RunSpec, TaskList, WorktreeSpec};
pub use spending::{Spending, unknown_price_warning};
