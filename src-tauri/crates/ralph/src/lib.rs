//! The Ralph loop: its decisions, its checks and its approvals.

pub mod approval;
pub mod check;
pub mod detect;
#[cfg(test)]
mod fixtures;
pub mod project_file;
pub mod proof;
pub mod run;
pub mod ship;
pub mod stuck;
pub mod tasks;
pub mod turn;
pub mod worktree;
