//! The bridge's way to quota and runs, which other crates provide.

use futures::future::BoxFuture;
use perigee_base::Result;

use super::chat::Chat;

/// What the bridge needs of Perigee's other jobs. Only the notes may block the thread.
pub trait BridgeServices: Send + Sync {
    /// The quota that is left, as Markdown.
    fn quota(&self) -> BoxFuture<'_, Result<String>>;
    /// A warning if the model's quota is low. It comes from the latest reading.
    fn low_quota(&self, model: Option<String>) -> BoxFuture<'_, Option<LowQuota>>;
    /// Reads the quota in the background, if the reading is stale.
    fn refresh_quota(&self);
    /// Remembers that Google has suspended the account.
    fn note_suspension(&self);
    /// Remembers that the model has answered, so the account is not suspended.
    fn note_answered_turn(&self);
    /// Starts a run, and tells of it until it ends.
    fn run_loop(&self, task: String, chat: Chat) -> BoxFuture<'_, Result<()>>;
}

pub struct LowQuota {
    /// A session is told once for each.
    pub key: String,
    pub title: String,
    pub detail: String,
}
