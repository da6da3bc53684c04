//! The list of conversations.

use std::collections::BTreeMap;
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
use crate::{ConversationFailure, ConversationFilter, History, Tally, Waste};

/// The keys of conversation `?1` and of all its subagents.
pub const FAMILY: &str = "WITH RECURSIVE family (key) AS (
    VALUES (?1) UNION SELECT child.key FROM family JOIN conversations child ON child.parent = family.key)";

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

/// Tokens by model.
#[derive(Default)]
pub struct TokensByModel(BTreeMap<Option<String>, Tally>);

impl TokensByModel {
    pub fn add(&mut self, model: Option<String>, tokens: Tally) {
        *self.0.entry(model).or_default() += tokens;
    }

    pub fn total(&self) -> Tally {
        self.0.values().copied().sum()
    }

    pub fn models(&self) -> Vec<String> {
        let mut models: Vec<_> = self.0.iter().collect();
        models.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.total));
        models.into_iter().filter_map(|(model, _)| model.clone()).collect()
    }
}

/// Counts the tokens of a conversation and its subagents.
pub fn spending(db: &Connection, key: i64) -> rusqlite::Result<TokensByModel> {
    let mut spending = TokensByModel::default();
    let mut calls = db.prepare_cached(&format!(
        "{FAMILY} SELECT model, input, cached, output, thinking
         FROM family CROSS JOIN calls ON conversation = family.key"
    ))?;
    let mut rows = calls.query([key])?;
    while let Some(row) = rows.next()? {
        spending.add(row.get(0)?, index::tokens(row, 1)?.into());
    }
    Ok(spending)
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
