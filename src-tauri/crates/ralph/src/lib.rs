//! The Ralph loop: its decisions, its checks and the approval policy.

pub mod approval;

pub mod check;

pub mod run;

pub mod policy;
