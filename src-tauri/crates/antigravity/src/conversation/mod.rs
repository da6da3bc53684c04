//! Antigravity's conversations on disk: where they are, and what they say.
//!
//! Nothing here writes, creates or locks a file of Antigravity's, and nothing masks secrets.

mod calls;
mod catalog;
mod database;
mod folders;
mod follow;
mod model;
mod row;
mod snapshot;
mod tools;
mod transcript;
mod uri;
mod wal;

mod proto {
    include!(concat!(env!("OUT_DIR"), "/perigee.conversation.rs"));
}

use std::path::Path;

pub use catalog::{Listing, catalog, catalog_files, catalog_for};
pub use folders::{Location, Scan, cli_database, resume_command, scan};
pub(crate) use folders::{cli_databases, is_id};
pub use follow::{Follower, Update};
pub use model::{
    Change, Conversation, DiffLine, Edit, Failure, Image, Kind, ModelCall, Status, Step, Subagent,
    ToolAction, ToolUse, UnknownStep, Unreadable,
};
pub use snapshot::Stamp;
pub(crate) use tools::describe;

/// Reads a database, or a `.jsonl` transcript, as far as it goes.
pub fn read(path: &Path) -> Result<Conversation, Unreadable> {
    if transcript::is_one(path) { transcript::read(path) } else { database::read(path, |_| {}) }
}

/// Enough to count a conversation's calls, in little memory however long it is: of its steps' text
/// only the start of each prompt, and of its tool calls only those that started subagents.
pub fn outline(path: &Path) -> Result<Conversation, Unreadable> {
    let thin = |step: &mut Step| {
        let kept = if step.kind == Kind::User { 200 } else { 0 };
        step.text = step.text.trim_start().chars().take(kept).collect();
        step.call.take_if(|call| call.subagents.is_empty());
        step.images = Vec::new();
    };
    if transcript::is_one(path) { transcript::read(path) } else { database::read(path, thin) }
}

/// What a conversation's model calls carry in place of its id when they go with an API key: the
/// id's FNV-1a hash.
pub fn session_id(id: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    id.bytes().fold(0xcbf2_9ce4_8422_2325, step).cast_signed().to_string()
}
