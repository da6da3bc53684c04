//! A run of the loop: what was asked for, where it stands, and what comes next.

pub mod ledger;
mod model;
mod progress;
pub mod prompt;
mod spec;

pub use model::{IfPassing, Iteration, Outcome, Run, RunStatus, RunSummary, Until};
pub use progress::{Ending, Event, Progress, Step};
pub use spec::{Limits, RunSpec, RunWindow};
