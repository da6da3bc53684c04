//! The tokens of a conversation together with its subagents.

use std::collections::BTreeMap;

use rusqlite::Connection;

use crate::{Tally, index};

/// The keys of conversation `?1` and of all its subagents.
pub const FAMILY: &str = "WITH RECURSIVE family (key) AS (
    VALUES (?1) UNION SELECT child.key FROM family JOIN conversations child ON child.parent = family.key)";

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
