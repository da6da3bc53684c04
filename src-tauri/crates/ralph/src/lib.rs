//! The Ralph loop: its decisions, its checks and the approval policy.

pub mod approval;

pub mod check;

pub mod detect;

mod folder;

pub mod git;

pub mod run;

pub mod policy;
