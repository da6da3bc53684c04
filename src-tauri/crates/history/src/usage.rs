//! Where the tokens went.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use perigee_antigravity::quota::Client;
use perigee_antigravity::wire::Tokens;
use perigee_antigravity::wire::prices::Prices;
use perigee_base::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::api_price::ApiPriceSum;
use crate::index::{self, Index, OnProgress, SkippedConversations};
use crate::{ApiPrice, History, Period, Tally, Waste, list};

const MOST_WASTEFUL: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "UsageGrouping")]
pub enum Grouping {
    Day,
    Project,
    Model,
    Conversation,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "UsageReport")]
pub struct Usage {
    pub by: Grouping,
    #[serde(flatten)]
    pub period: Period,
    /// Days in their order; all else with the most tokens first.
    pub rows: Vec<UsageRow>,
    /// Also incomplete if conversations that could not be read may belong in it.
    pub tokens: Tally,
    /// What the same tokens would cost on the API.
    pub api_price: ApiPrice,
    /// Of the conversations with wastes, those that spent the most in the period.
    pub wasteful: Vec<WastefulConversation>,
    #[serde(flatten)]
    pub skipped: SkippedConversations,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct UsageRow {
    /// A local date, a folder, a model, or a conversation's id. `None` if that is unknown.
    pub key: Option<String>,
    /// A conversation's.
    pub title: Option<String>,
    /// Subagents count with the conversation that the user began.
    pub conversations: u64,
    /// Those that were measured.
    pub calls: u64,
    pub tokens: Tally,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "WastefulConversation")]
pub struct WastefulConversation {
    pub id: String,
    pub title: String,
    pub wastes: Vec<Waste>,
}

/// A model call, with what is known of its conversation.
pub struct Call<'a> {
    pub at: Timestamp,
    pub ended_at: Timestamp,
    pub model: Option<&'a str>,
    pub tokens: Option<Tokens>,
    pub conversation: i64,
    pub client: Option<Client>,
    pub workspace: Option<&'a str>,
    /// The key, id and title of the conversation that the user began.
    pub root: (i64, &'a str, Option<&'a str>),
}

/// Visits the calls that ran at some time from `from` to `to`. A fork copies its original's calls,
/// which are visited once.
pub fn each_call(
    db: &Connection,
    from: Timestamp,
    to: Timestamp,
    mut visit: impl FnMut(Call),
) -> rusqlite::Result<()> {
    let mut calls = db.prepare(
        "SELECT at, ended_at, model, input, cached, output, thinking, it.key, it.client,
             coalesce(root.workspace, it.workspace), root.key, root.id, root.title
         FROM calls CROSS JOIN conversations it ON it.key = conversation
         CROSS JOIN conversations root ON root.key = it.root
         WHERE ended_at >= ? AND at <= ? AND (response IS NULL OR NOT EXISTS (
             SELECT 1 FROM calls older WHERE older.response = calls.response
             AND (older.born, older.conversation) < (calls.born, calls.conversation)))",
    )?;
    let mut rows = calls.query((from.as_millisecond(), to.as_millisecond()))?;
    while let Some(row) = rows.next()? {
        let text = |column: usize| row.get_ref(column).and_then(|it| Ok(it.as_str_or_null()?));
        visit(Call {
            at: index::time(row, 0)?,
            ended_at: index::time(row, 1)?,
            model: text(2)?,
            tokens: index::tokens(row, 3)?,
            conversation: row.get(7)?,
            client: text(8)?.and_then(Client::from_folder),
            workspace: text(9)?,
            root: (row.get(10)?, text(11)?.unwrap_or_default(), text(12)?),
        });
    }
    Ok(())
}

impl UsageRow {
    pub(crate) fn add(&mut self, tokens: Option<Tokens>) {
        self.calls += u64::from(tokens.is_some());
        self.tokens += tokens.into();
    }
}

impl Index {
    /// The sum of the rows, allowing for the conversations that are in none.
    pub fn total(&self, rows: &[UsageRow], since: Timestamp) -> Tally {
        let is_since =
            |&time: &SystemTime| Timestamp::try_from(time).is_ok_and(|time| time >= since);
        let lacks = !self.saw_all || self.encrypted.values().any(is_since);
        rows.iter().map(|row| row.tokens).chain(lacks.then(|| None.into())).sum()
    }
}

impl History {
    /// A call belongs to the moment at which it began, and days are those of `zone`.
    pub fn usage(
        &self,
        by: Grouping,
        period: Period,
        zone: &TimeZone,
        progress: OnProgress,
    ) -> Result<Usage> {
        let (since, until) = period.ends();
        let prices = Prices::load(&self.folders);
        self.ask(progress, |index| {
            let mut price = ApiPriceSum::default();
            let mut groups = BTreeMap::<_, (UsageRow, HashSet<i64>)>::new();
            let mut spent = HashMap::<i64, Tally>::new();
            each_call(&index.db, since, until, |call| {
                if !(since..until).contains(&call.at) {
                    return;
                }
                let (root, id, title) = call.root;
                let key = match by {
                    Grouping::Day => Some(zone.to_datetime(call.at).date().to_string()),
                    Grouping::Project => call.workspace.map(str::to_owned),
                    Grouping::Model => call.model.map(str::to_owned),
                    Grouping::Conversation => Some(id.to_owned()),
                };
                let (row, roots) = groups.entry(key).or_default();
                if roots.insert(root) && by == Grouping::Conversation {
                    row.title = title.map(str::to_owned);
                }
                row.add(call.tokens);
                if let (Ok(prices), Some(tokens)) = (&prices, call.tokens) {
                    price.add(prices, call.model, call.at, tokens);
                }
                *spent.entry(call.conversation).or_default() += call.tokens.into();
            })?;
            let rows = groups.into_iter().map(|(key, (row, roots))| UsageRow {
                key,
                conversations: roots.len() as u64,
                ..row
            });
            let mut rows: Vec<_> = rows.collect();
            if by != Grouping::Day {
                rows.sort_by_key(|row| Reverse(row.tokens.total));
            }
            let (tokens, wasteful) = (index.total(&rows, since), wasteful(&index.db, &spent)?);
            let mut skipped = index.skipped.clone();
            if let Err(problem) = &prices {
                skipped.warnings.push(problem.message.clone());
            }
            Ok(Usage { by, period, rows, tokens, api_price: price.total, wasteful, skipped })
        })
    }
}

fn wasteful(
    db: &Connection,
    spent: &HashMap<i64, Tally>,
) -> rusqlite::Result<Vec<WastefulConversation>> {
    let mut keys = db
        .prepare("SELECT key FROM conversations WHERE wastes NOT NULL ORDER BY id")?
        .query_map([], |row| row.get(0))?
        .collect::<rusqlite::Result<Vec<i64>>>()?;
    keys.retain(|key| spent.contains_key(key));
    keys.sort_by_key(|key| Reverse(spent[key].total));
    let one = |&key| {
        let it = list::summary(db, key)?;
        Ok(WastefulConversation { id: it.id, title: it.title, wastes: it.wastes })
    };
    keys.iter().take(MOST_WASTEFUL).map(one).collect()
}

impl Usage {
    pub fn to_csv(&self) -> String {
        to_csv(self.by, &self.rows)
    }
}

/// An unknown figure is an empty cell.
pub fn to_csv(by: Grouping, rows: &[UsageRow]) -> String {
    let names: &[&str] = match by {
        Grouping::Day => &["day", "conversations"],
        Grouping::Project => &["project", "conversations"],
        Grouping::Model => &["model", "conversations"],
        Grouping::Conversation => &["conversation", "title"],
    };
    let figures = ["calls", "input", "cached", "output", "thinking", "total", "complete"];
    let header = names.iter().chain(&figures).map(|name| name.to_string()).collect();
    let record = |row: &UsageRow| -> Vec<_> {
        let second = match by {
            Grouping::Conversation => inert(&row.title),
            _ => row.conversations.to_string(),
        };
        let Tally { input, cached, output, thinking, total, complete } = row.tokens;
        let figures = [Some(row.calls), input, cached, output, thinking, total];
        let figures = figures.map(|figure| figure.map(|it| it.to_string()).unwrap_or_default());
        [inert(&row.key), second].into_iter().chain(figures).chain([complete.to_string()]).collect()
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    for record in [header].into_iter().chain(rows.iter().map(record)) {
        csv.write_record(record).expect("records of one length, written to memory");
    }
    String::from_utf8_lossy(&csv.into_inner().unwrap_or_default()).into_owned()
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
fn inert(text: &Option<String>) -> String {
    let text = text.as_deref().unwrap_or_default();
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}
