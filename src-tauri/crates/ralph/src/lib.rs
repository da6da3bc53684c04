//! The Ralph loop: its decisions, its checks and the approval policy.

pub mod approval;
#[cfg(test)]
mod fixtures;
pub mod locks;
mod rows;
pub mod turn;
pub mod words;

pub mod check;

pub mod checkpoint;

pub mod detect;

pub mod folder;

pub mod git;

pub mod worktree;

pub mod run;

pub mod policy;
