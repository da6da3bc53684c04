//! Conversations and traces as one list.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use perigee_antigravity::conversation::session_id;
use perigee_history::{
    ConversationFilter, ConversationOrder, History, OnProgress, SearchHit, SkippedConversations,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::traces::ListedTrace;
use crate::{Perigee, Result};

#[derive(Clone, Debug, Deserialize, TS)]
pub struct ConversationQuery {
    /// What to search for. It may be blank.
    pub text: String,
    pub traced_only: bool,
    pub filter: ConversationFilter,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ConversationRows {
    pub rows: Vec<ConversationRow>,
    /// Whether the limit left any out.
    pub more: bool,
    /// The folders that can be filtered by.
    pub projects: Vec<String>,
    #[serde(flatten)]
    pub skipped: SkippedConversations,
}

/// A conversation, its trace, or both.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ConversationRow {
    pub conversation: Option<SearchHit>,
    pub trace: Option<ListedTrace>,
}

impl Perigee {
    /// Lists each conversation with its trace, and among them the traces that belong to none.
    pub fn conversation_rows(
        &self,
        query: &ConversationQuery,
        progress: OnProgress,
    ) -> Result<ConversationRows> {
        let (traces, unlisted) = match self.traces().list() {
            Ok(listing) => (listing.traces, None),
            Err(problem) => (Vec::new(), Some(problem.message)),
        };
        let places = TracePlaces::of(&traces);
        let is_wanted = |id: &str| !query.traced_only || places.find(id).is_some();
        let browsed = History::new(self.folders()).browse(
            &query.text,
            &query.filter,
            &is_wanted,
            progress,
        )?;

        let taken: HashSet<usize> = browsed.ids.iter().filter_map(|id| places.find(id)).collect();
        let mut lone_traces = Vec::new();
        for (place, trace) in traces.iter().enumerate() {
            if !taken.contains(&place) && query.keeps_lone(trace) {
                lone_traces
                    .push(ConversationRow { conversation: None, trace: Some(trace.clone()) });
            }
        }
        let mut conversations = Vec::new();
        for hit in browsed.found.conversations {
            let trace = places.find(&hit.summary.id).map(|place| traces[place].clone());
            conversations.push(ConversationRow { conversation: Some(hit), trace });
        }

        let mut rows = merge(conversations, lone_traces, query.filter.order);
        let more = browsed.found.more || rows.len() > query.filter.most();
        rows.truncate(query.filter.most());
        let mut skipped = browsed.found.skipped;
        skipped.warnings.extend(unlisted);
        Ok(ConversationRows { rows, more, projects: browsed.projects, skipped })
    }
}

/// Where in a list of traces each conversation's is.
pub(super) struct TracePlaces<'a>(HashMap<&'a str, usize>);

impl<'a> TracePlaces<'a> {
    pub(super) fn of(traces: &'a [ListedTrace]) -> Self {
        let mut places = HashMap::new();
        for (place, trace) in traces.iter().enumerate() {
            if let Some(name) = &trace.conversation {
                places.entry(name.as_str()).or_insert(place);
            }
        }
        Self(places)
    }

    pub(super) fn find(&self, id: &str) -> Option<usize> {
        self.0.get(id).or_else(|| self.0.get(session_id(id).as_str())).copied()
    }
}

impl ConversationQuery {
    /// Says whether a trace with no conversation is listed. Its project is not known.
    fn keeps_lone(&self, trace: &ListedTrace) -> bool {
        let period = self.filter.period;
        let ends_too_soon = period.since.is_some() && trace.last_call_at < period.since;
        let starts_too_late = period.until.is_some() && trace.started_at >= period.until;
        let names = format!("{} {}", trace.title, trace.models.join(" ")).to_lowercase();
        let has_words = self.text.to_lowercase().split_whitespace().all(|it| names.contains(it));
        self.filter.project.is_none() && !ends_too_soon && !starts_too_late && has_words
    }
}

impl ConversationRow {
    /// Gives the figure that rows are ordered by, the highest first.
    fn rank(&self, order: ConversationOrder) -> Option<i128> {
        if let Some(SearchHit { summary, .. }) = &self.conversation {
            return match order {
                ConversationOrder::LastActive => Some(summary.updated_at.as_nanosecond()),
                ConversationOrder::MostTokens => summary.tokens.total.map(i128::from),
            };
        }
        let trace = self.trace.as_ref()?;
        match order {
            ConversationOrder::LastActive => trace.last_call_at.map(|at| at.as_nanosecond()),
            ConversationOrder::MostTokens => {
                trace.tokens.map(|tokens| i128::from(tokens.input + tokens.cached + tokens.output))
            }
        }
    }
}

/// Puts the traces among the conversations, which keep their order.
fn merge(
    conversations: Vec<ConversationRow>,
    mut traces: Vec<ConversationRow>,
    order: ConversationOrder,
) -> Vec<ConversationRow> {
    traces.sort_by_key(|trace| Reverse(trace.rank(order)));
    let mut traces = traces.into_iter().peekable();
    let mut rows = Vec::new();
    for conversation in conversations {
        while let Some(trace) = traces.next_if(|it| it.rank(order) > conversation.rank(order)) {
            rows.push(trace);
        }
        rows.push(conversation);
    }
    rows.extend(traces);
    rows
}
