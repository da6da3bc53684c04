//! One history of all conversations: a list, search, and where the tokens went.
//!
//! Every question first brings the index up to date. All that leaves this crate has its secrets
//! masked.

mod api_price;
mod browse;
mod entry;
mod failure;
mod filter;
mod index;
mod list;
mod markdown;
mod mask;
mod period;
mod quota_drops;
mod search;
mod show;
mod spending;
mod trigrams;
mod usage;
mod wastes;
pub mod words;

use perigee_base::Folders;

pub use api_price::ApiPrice;
pub use browse::Browsed;
pub use failure::ConversationFailure;
pub use filter::{ConversationFilter, ConversationOrder};
pub use index::{IndexProgress, OnProgress, SkippedConversations};
pub use list::{ConversationSummary, ListedConversation};
pub use perigee_antigravity::wire::Tally;
pub use period::{Period, parse_time};
pub use quota_drops::{DropQuestion, DropReport, QuotaDrop, QuotaLevel};
pub use search::{SearchHit, SearchResults, Snippet};
pub use show::{ChildConversation, ConversationDetails};
pub use usage::{Grouping, Usage, UsageRow, WastefulConversation};
pub use wastes::{Waste, WasteKind};

/// Answers questions about all conversations. Its methods block, the first time for as long as
/// reading every conversation takes.
pub struct History {
    folders: Folders,
}

impl History {
    pub fn new(folders: &Folders) -> Self {
        Self { folders: folders.clone() }
    }
}
