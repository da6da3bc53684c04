//! Antigravity's conversations and their tokens, joined with traces and the quota's history.
//!
//! These calls block while the index is brought up to date, which can take long the first time.

mod rows;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
pub use perigee_antigravity::conversation::{Kind, Step};
use perigee_antigravity::quota::{Span, pools_of_model};
use perigee_base::{Code, Problem, Result};
pub use perigee_history::{
    ApiPrice, ConversationDetails, ConversationFailure, ConversationFilter, ConversationOrder,
    ConversationSummary, DropReport, Grouping, IndexProgress, ListedConversation, OnProgress,
    Period, SearchResults, SkippedConversations, Tally, Usage, UsageRow, parse_time, words,
};
use perigee_history::{DropQuestion, History, QuotaLevel};
use perigee_quota::LatestReadings;
use perigee_quota::history::{self, Series};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::rows::TracePlaces;
pub use self::rows::{ConversationQuery, ConversationRows};
use crate::Perigee;
use crate::traces::ListedTrace;

/// How far before a range its first reading's predecessor is looked for: past any window's reset.
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(8 * 24);

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Conversation {
    #[serde(flatten)]
    pub shown: ConversationDetails,
    /// Its model calls, if they were recorded.
    pub trace: Option<ListedTrace>,
}

/// A stretch of one line in the quota's chart.
#[derive(Clone, Debug, PartialEq, Deserialize, TS)]
pub struct DropRequest {
    /// A window's id, or a pool's for its shortest window.
    pub window: String,
    /// Needed only if several accounts have that window.
    pub account: Option<String>,
    /// By default the window's length, up to now.
    #[serde(flatten)]
    pub period: Period,
}

impl Perigee {
    pub fn conversations(
        &self,
        filter: &ConversationFilter,
        progress: OnProgress,
    ) -> Result<ListedConversation> {
        History::new(self.folders()).list(filter, progress)
    }

    pub fn search_conversations(
        &self,
        text: &str,
        filter: &ConversationFilter,
        progress: OnProgress,
    ) -> Result<SearchResults> {
        History::new(self.folders()).search(text, filter, progress)
    }

    /// `name` is an id, the start of one, or a file.
    pub fn conversation(&self, name: &str, progress: OnProgress) -> Result<Conversation> {
        let shown = History::new(self.folders()).show(name, progress)?;
        let traces = self.traces().list().map(|listing| listing.traces).unwrap_or_default();
        // A subagent's calls are in the trace of the conversation that started it.
        let ids = [Some(&shown.summary.id), shown.summary.parent.as_ref()];
        let trace = ids.into_iter().flatten().find_map(|id| trace_of(&traces, id));
        Ok(Conversation { trace: trace.cloned(), shown })
    }

    pub fn usage(&self, by: Grouping, period: Period, progress: OnProgress) -> Result<Usage> {
        History::new(self.folders()).usage(by, period, &TimeZone::system(), progress)
    }

    /// The conversations that ran while a window fell, and how much of the fall none explains.
    pub fn explain_drop(&self, request: &DropRequest, progress: OnProgress) -> Result<DropReport> {
        let ago = |time: Timestamp, length| time.checked_sub(length).unwrap_or(Timestamp::MIN);
        let until = request.period.until.unwrap_or_else(Timestamp::now);
        let from =
            ago(request.period.since.unwrap_or_else(|| ago(until, Span::Week.length())), LOOK_BACK);
        let all = history::between(self.store(), from, until)?;
        let series = choose(&all, request)?;
        let length = Span::of_bucket(&series.window).map(Span::length);
        let usual = length.unwrap_or(Span::FiveHours.length());
        let since = request.period.since.unwrap_or_else(|| ago(until, usual));
        Period::new(Some(since), Some(until))?;

        let level = |it: &history::Sample| QuotaLevel {
            since: it.since,
            until: it.until,
            remaining: it.remaining,
            resets_at: it.resets_at,
        };
        let has_pool =
            |pool: &&&str| all.iter().any(|it| it.account == series.account && it.pool == **pool);
        let is_on_pool = |model: &str| {
            let pools = pools_of_model(model);
            pools.iter().find(has_pool).or(pools.first()).map(|pool| *pool == series.pool)
        };
        // Without both emails, two readings may be of one account.
        let current = LatestReadings::stored(self.store())?;
        let others = current.readings.iter().filter(|reading| {
            series.account.contains('@')
                && reading.account.as_ref().is_some_and(|it| *it != series.account)
        });
        let question = DropQuestion {
            pool: &series.pool,
            window: &series.window,
            length,
            since,
            until,
            levels: &series.samples.iter().map(level).collect::<Vec<_>>(),
            is_on_pool: &is_on_pool,
            other_clients: &others.flat_map(|reading| reading.clients.clone()).collect::<Vec<_>>(),
        };
        History::new(self.folders()).explain_drop(&question, progress)
    }
}

pub(crate) fn trace_of<'a>(traces: &'a [ListedTrace], id: &str) -> Option<&'a ListedTrace> {
    TracePlaces::of(traces).find(id).map(|place| &traces[place])
}

fn choose<'a>(all: &'a [Series], request: &DropRequest) -> Result<&'a Series> {
    let is = |name: &str, typed: &str| name.eq_ignore_ascii_case(typed.trim());
    let listed = |mut names: Vec<&str>| {
        names.sort_unstable();
        names.dedup();
        names.join(", ")
    };
    let mut matches: Vec<_> = all
        .iter()
        .filter(|it| is(&it.window, &request.window) || is(&it.pool, &request.window))
        .filter(|it| request.account.as_ref().is_none_or(|account| is(&it.account, account)))
        .collect();
    matches.sort_by_key(|it| (!is(&it.window, &request.window), Span::of_bucket(&it.window)));
    let Some(first) = matches.first() else {
        let of = request.account.as_ref().map(|it| format!(" for {it}")).unwrap_or_default();
        let message =
            format!("Perigee has no readings of {:?}{of} from that time.", request.window);
        let fix = match listed(all.iter().map(|it| it.window.as_str()).collect()) {
            windows if windows.is_empty() => {
                "Keep the tray or `perigee quota --watch` running to record the quota.".into()
            }
            windows => format!("It has readings of: {windows}."),
        };
        return Err(Problem::new(Code::NoQuotaHistory, message, fix));
    };
    if matches.iter().any(|other| other.account != first.account) {
        let accounts = listed(matches.iter().map(|it| it.account.as_str()).collect());
        let message = format!("Several accounts have that quota: {accounts}.");
        return Err(Problem::new(Code::Usage, message, "Name one with --account."));
    }
    Ok(first)
}
