//! One tool call of the stand-in.

use serde_json::Value;

/// A step's status in the database.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Running = 2,
    Done = 3,
    Denied = 6,
    Generating = 8,
}

#[derive(Clone)]
pub(super) struct Tool {
    pub index: u32,
    pub id: String,
    pub name: &'static str,
    pub arguments: Value,
    pub subject: String,
    pub status: Status,
    pub output: String,
    pub exit_code: Option<u64>,
}
