//! A list or a search, with what a caller needs to offer filters and to join other records to it.

use perigee_base::Result;
use rusqlite::Connection;

use crate::filter::IsWanted;
use crate::index::OnProgress;
use crate::search::SearchText;
use crate::{ConversationFilter, History, SearchHit, SearchResults, list};

pub struct Browsed {
    /// With no text to search for, they have no snippets.
    pub found: SearchResults,
    /// Those of all the conversations that the user began, whatever the filter.
    pub ids: Vec<String>,
    /// Every workspace, the last active first.
    pub projects: Vec<String>,
}

impl History {
    /// Searches for `text`, or lists the conversations if it is blank.
    pub fn browse(
        &self,
        text: &str,
        filter: &ConversationFilter,
        is_wanted: IsWanted,
        progress: OnProgress,
    ) -> Result<Browsed> {
        const BEGUN: &str = "FROM conversations WHERE parent IS NULL AND title NOT NULL";
        let search = if text.trim().is_empty() { None } else { Some(SearchText::new(text)?) };
        self.ask(progress, |index| {
            let found = match &search {
                Some(search) => search.find(index, filter, is_wanted)?,
                None => {
                    let listed = list::list(index, filter, is_wanted)?;
                    let as_hit = |summary| SearchHit { summary, snippets: Vec::new() };
                    SearchResults {
                        more: listed.conversations.len() < listed.total as usize,
                        conversations: listed.conversations.into_iter().map(as_hit).collect(),
                        skipped: listed.skipped,
                    }
                }
            };
            let projects = format!(
                "SELECT workspace {BEGUN} AND workspace NOT NULL
                 GROUP BY workspace ORDER BY max(updated_at) DESC"
            );
            Ok(Browsed {
                found,
                ids: texts(&index.db, &format!("SELECT id {BEGUN}"))?,
                projects: texts(&index.db, &projects)?,
            })
        })
    }
}

fn texts(db: &Connection, query: &str) -> rusqlite::Result<Vec<String>> {
    db.prepare(query)?.query_map([], |row| row.get(0))?.collect()
}
