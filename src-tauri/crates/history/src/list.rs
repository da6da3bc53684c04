//! The list of conversations.

use std::path::Path;

use jiff::Timestamp;
use perigee_antigravity::conversation::resume_command;
use perigee_antigravity::quota::Client;
use perigee_base::Result;
use rusqlite::Connection;
use serde::Serialize;
use ts_rs::TS;

use crate::filter::IsWanted;
use crate::index::{self, Index, OnProgress, SkippedConversations};
use crate::spending::{FAMILY, spending};
use crate::{ConversationFailure, ConversationFilter, History, Tally, Waste};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ConversationSummary")]
pub struct ConversationSummary {
    pub id: String,
    pub title: String,
    /// `None` for a file outside the products' folders.
    pub product: Option<Client>,
    pub workspace: Option<String>,
    /// The conversation whose subagent this is.
    pub parent: Option<String>,
    #[ts(type = "string")]
    pub started_at: Timestamp,
    #[ts(type = "string")]
    pub updated_at: Timestamp,
    pub prompts: u32,
    /// Its own and its subagents', the one with the most tokens first.
    pub models: Vec<String>,
    pub subagents: u32,
    /// With those of its subagents.
    pub tokens: Tally,
    pub wastes: Vec<Waste>,
    /// What went wrong in its last turn.
    pub failure: Option<ConversationFailure>,
    /// The command that goes on with it.
    pub resume: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ConversationList")]
pub struct ListedConversation {
    /// Those that the user began.
    pub conversations: Vec<ConversationSummary>,
    /// Before the limit.
    pub total: u32,
    #[serde(flatten)]
    pub skipped: SkippedConversations,
}

impl History {
    pub fn list(
        &self,
        filter: &ConversationFilter,
        progress: OnProgress,
    ) -> Result<ListedConversation> {
        self.ask(progress, |index| list(index, filter, &|_| true))
    }
}

pub fn list(
    index: &Index,
    filter: &ConversationFilter,
    is_wanted: IsWanted,
) -> rusqlite::Result<ListedConversation> {
    let keys = filter.keys(&index.db, None, is_wanted)?;
    let shown = keys.iter().take(filter.most()).map(|&key| summary(&index.db, key));
    Ok(ListedConversation {
        conversations: shown.collect::<rusqlite::Result<_>>()?,
        total: keys.len() as u32,
        skipped: index.skipped.clone(),
    })
}

pub fn summary(db: &Connection, key: i64) -> rusqlite::Result<ConversationSummary> {
    let spending = spending(db, key)?;
    db.prepare_cached(&format!(
        "{FAMILY} SELECT it.id, it.title, it.client, coalesce(it.workspace, root.workspace), parent.id,
             it.started_at, it.updated_at, it.prompts, (SELECT count(*) - 1 FROM family), it.wastes,
             it.file, it.failure
         FROM conversations it JOIN conversations root ON root.key = it.root
         LEFT JOIN conversations parent ON parent.key = it.parent WHERE it.key = ?1"
    ))?
    .query_row([key], |row| {
        let (id, parent): (String, Option<String>) = (row.get(0)?, row.get(4)?);
        let product = row.get_ref(2)?.as_str_or_null()?.and_then(Client::from_folder);
        let file = Path::new(row.get_ref(10)?.as_str_or_null()?.unwrap_or_default());
        let failure = row.get::<_, Option<u8>>(11)?.map(usize::from);
        Ok(ConversationSummary {
            resume: resume(product, &id, parent.as_deref(), file),
            id,
            title: row.get(1)?,
            product,
            workspace: row.get(3)?,
            parent,
            started_at: index::time(row, 5)?,
            updated_at: index::time(row, 6)?,
            prompts: row.get(7)?,
            models: spending.models(),
            subagents: row.get(8)?,
            tokens: spending.total(),
            wastes: wastes(row.get_ref(9)?.as_str_or_null()?),
            failure: failure.and_then(|place| ConversationFailure::ALL.get(place).copied()),
        })
    })
}

/// Says how to resume a conversation. A subagent is not resumed by itself.
pub fn resume(
    product: Option<Client>,
    id: &str,
    parent: Option<&str>,
    file: &Path,
) -> Option<String> {
    if parent.is_some() {
        return None;
    }
    resume_command(product?, id, file)
}

pub fn wastes(json: Option<&str>) -> Vec<Waste> {
    json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}
