//! A run of the loop: what was asked for, where it stands, and what comes next.

mod model;

pub use model::{IfPassing, Iteration, Outcome, Run, RunStatus, RunSummary, Until};
