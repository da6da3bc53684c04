//! The Ralph loop: its decisions, its checks and the approval policy.

pub mod approval;
pub mod check;
pub mod checkpoint;
pub mod detect;
#[cfg(test)]
mod fixtures;
pub mod folder;
pub mod git;
pub mod locks;
pub mod policy;
mod rows;
pub mod run;
pub mod stuck;
pub mod tasks;
pub mod turn;
pub mod verify;
pub mod words;
pub mod worktree;
