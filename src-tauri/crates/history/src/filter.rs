//! Which conversations a list or a search gives, and in which order.

use std::cmp::Reverse;

use rusqlite::{Connection, ToSql};
use serde::Deserialize;
use ts_rs::TS;

use crate::Period;
use crate::spending::spending;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, TS)]
pub struct ConversationFilter {
    /// The workspace's folder.
    pub project: Option<String>,
    /// Keeps those that were active at some time in it.
    pub period: Period,
    pub order: ConversationOrder,
    /// `None` for all.
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ConversationOrder {
    #[default]
    LastActive,
    MostTokens,
}

/// Says by its id whether a conversation is wanted.
pub type IsWanted<'a> = &'a dyn Fn(&str) -> bool;

impl ConversationFilter {
    pub fn most(&self) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit as usize)
    }

    /// Gives the keys of all that pass, in order. With `trigrams`, those are the conversations that
    /// may have them, subagents too. Without, they are those that the user began.
    pub(crate) fn keys(
        &self,
        db: &Connection,
        trigrams: Option<&str>,
        is_wanted: IsWanted,
    ) -> rusqlite::Result<Vec<i64>> {
        let (since, until) = self.period.ends();
        let (since, until) = (since.as_millisecond(), until.as_millisecond());
        let mut values: Vec<&dyn ToSql> = vec![&self.project, &since, &until];
        let source = match &trigrams {
            Some(trigrams) => {
                values.push(trigrams);
                "trigrams CROSS JOIN conversations it ON it.key = trigrams.rowid
                 WHERE trigrams MATCH ?4"
            }
            None => "conversations it WHERE it.parent IS NULL AND it.title NOT NULL",
        };
        let mut query = db.prepare_cached(&format!(
            "SELECT it.key, it.id FROM {source}
             AND (?1 IS NULL OR ?1 = coalesce(
                 it.workspace, (SELECT workspace FROM conversations WHERE key = it.root)))
             AND (it.updated_at >= ?2 AND it.updated_at < ?3 OR EXISTS (
                 SELECT 1 FROM calls WHERE conversation = it.key AND at >= ?2 AND at < ?3))
             ORDER BY it.updated_at DESC, it.id"
        ))?;
        let mut rows = query.query(&values[..])?;
        let mut keys = Vec::new();
        while let Some(row) = rows.next()? {
            if is_wanted(row.get_ref(1)?.as_str()?) {
                keys.push(row.get(0)?);
            }
        }
        match self.order {
            ConversationOrder::LastActive => Ok(keys),
            ConversationOrder::MostTokens => by_most_tokens(db, keys),
        }
    }
}

fn by_most_tokens(db: &Connection, keys: Vec<i64>) -> rusqlite::Result<Vec<i64>> {
    let mut counted = Vec::new();
    for key in keys {
        counted.push((spending(db, key)?.total().total, key));
    }
    counted.sort_by_key(|&(tokens, _)| Reverse(tokens));
    Ok(counted.into_iter().map(|(_, key)| key).collect())
}
