//! Antigravity's conversations on disk: where they are, and what they say.
//!
//! Nothing here writes, creates or locks a file of Antigravity's, and nothing masks secrets.

mod calls;
mod catalog;
mod database;
mod fields;
mod folders;
mod follow;
mod model;
mod proto;
mod read;
mod row;
mod snapshot;
mod tools;
mod transcript;
mod transcript_tail;
mod uri;
mod wal;

pub use catalog::{Listing, catalog, catalog_files, catalog_for};
pub use folders::{Location, Scan, cli_database, resume_command, scan};
pub(crate) use folders::{cli_databases, is_id};
pub use follow::{Follower, Update};
pub use model::{
    Change, Conversation, DiffLine, Edit, Failure, Image, Kind, ModelCall, Status, Step, Subagent,
    ToolAction, ToolUse, UnknownStep, Unreadable,
};
pub use read::{generated_images, outline, read};
pub use snapshot::DatabaseStamp;
pub(crate) use tools::describe;
pub use transcript_tail::{RowKind, TranscriptRow, TranscriptTail};
pub(crate) use uri::path as path_of_uri;

/// What a conversation's model calls carry in place of its id when they go with an API key: the
/// id's FNV-1a hash.
pub fn session_id(id: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    id.bytes().fold(0xcbf2_9ce4_8422_2325, step).cast_signed().to_string()
}
