//! A run of the loop: what was asked for, where it stands, and what comes next.

mod agent_spec;
mod budget;
mod clock;
mod cost;
mod ending;
mod estimate;
pub mod interruptions;
pub mod ledger;
mod model;
mod progress;
pub mod prompt;
mod reserve;
mod secrets;
mod spec;
mod spending;
#[cfg(test)]
mod tests;
pub mod turns;
pub mod unreadable;
mod verdict;

pub use agent_spec::{AgentKind, AgentSpec, RunWindow};
pub use budget::{BudgetInputs, Hold};
pub use cost::{Cost, Level, QuotaUse, Spent, calls_by_prompt};
pub use ending::Ending;
pub use estimate::{Estimate, Pricing, in_dollars};
pub use model::{
    IfPassing, Iteration, Note, Outcome, Run, RunStatus, RunSummary, RunTask, Until, Work,
};
pub use progress::{Event, Progress, Step};
pub use prompt::Sent;
pub use spec::{Budget, Limits, RunSpec, TaskList, WorktreeSpec};
pub use spending::{Spending, unknown_price_warning};
pub use verdict::Evidence;
