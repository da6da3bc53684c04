//! What ran while the quota fell. Google does not say what a token costs, so no part of a fall is
//! priced: a step between two readings either had calls on this machine behind it, or had none.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::Client;
use perigee_antigravity::wire::Tokens;
use perigee_base::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::index::{OnProgress, SkippedConversations};
use crate::usage::{self, Call, each_call};
use crate::{Grouping, History, Tally, UsageRow};

/// How long a call may take to show in a reading.
const LAG: SignedDuration = SignedDuration::from_mins(5);

const NOTE: &str =
    "This is Perigee's estimate from this machine's files and readings, not Google's accounting.";

/// A value that a window had, from the first reading that showed it to the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuotaLevel {
    pub since: Timestamp,
    pub until: Timestamp,
    pub remaining: f64,
    pub resets_at: Option<Timestamp>,
}

pub struct DropQuestion<'a> {
    pub pool: &'a str,
    pub window: &'a str,
    /// The window's, if that is known.
    pub length: Option<SignedDuration>,
    pub since: Timestamp,
    pub until: Timestamp,
    /// In order, from the last one before `since`.
    pub levels: &'a [QuotaLevel],
    /// Whether a model draws on the pool, if that is known.
    pub is_on_pool: &'a dyn Fn(&str) -> Option<bool>,
    /// The products that are signed in to another account.
    pub other_clients: &'a [Client],
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct DropReport {
    pub pool: String,
    pub window: String,
    /// Earlier than was asked, if the first fall began with an earlier reading.
    #[ts(type = "string")]
    pub since: Timestamp,
    #[ts(type = "string")]
    pub until: Timestamp,
    /// The part of the whole quota that went, from 0 up. `None` without readings to compare.
    pub dropped: Option<f64>,
    /// The least share of `dropped` that this machine does not explain. `None` if nothing went.
    pub unexplained: Option<f64>,
    #[serde(rename = "falls")]
    pub drops: Vec<QuotaDrop>,
    /// With the most tokens first.
    pub conversations: Vec<UsageRow>,
    pub tokens: Tally,
    /// To be shown with the figures.
    pub note: String,
    #[serde(flatten)]
    pub skipped: SkippedConversations,
}

/// A step down between two readings.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "QuotaFall")]
pub struct QuotaDrop {
    #[ts(type = "string")]
    pub from: Timestamp,
    #[ts(type = "string")]
    pub to: Timestamp,
    pub dropped: f64,
    /// Whether any call on this machine can have had a part in it.
    pub explained: bool,
    /// Calls from here on may not have shown at `from`.
    #[serde(skip)]
    unpaid_since: Timestamp,
}

/// The calls of a conversation and its subagents.
#[derive(Default)]
struct Family {
    title: Option<String>,
    used_pool: bool,
    used_other: bool,
    /// The start, end and tokens of each call that may have drawn on the pool.
    calls: Vec<(Timestamp, Timestamp, Option<Tokens>)>,
}

impl History {
    pub fn explain_drop(
        &self,
        question: &DropQuestion,
        progress: OnProgress,
    ) -> Result<DropReport> {
        let (drops, until) = (
            quota_drops(question.levels, question.length, question.since, question.until),
            question.until,
        );
        let since =
            drops.iter().map(|quota_drop| quota_drop.from).fold(question.since, Timestamp::min);
        let earliest =
            drops.iter().map(|quota_drop| quota_drop.unpaid_since).fold(since, Timestamp::min);
        self.ask(progress, |index| {
            let mut families = BTreeMap::<String, Family>::new();
            each_call(&index.db, earliest, until, |call| {
                if !call.client.is_some_and(|client| question.other_clients.contains(&client)) {
                    let is_on_pool = call.model.and_then(question.is_on_pool);
                    families.entry(call.root.1.to_owned()).or_default().add(&call, is_on_pool);
                }
            })?;

            // A call that names no model is taken to use the pool that its conversation does.
            families.retain(|_, it| it.used_pool || !it.used_other);
            let (mut drops, mut conversations) = (drops.clone(), Vec::new());
            for &(at, ended_at, _) in families.values().flat_map(|family| &family.calls) {
                if ended_at >= since {
                    explain(&mut drops, at, ended_at);
                }
            }
            // An earlier call is shown only for a fall that no call of the period accounts for.
            let by_the_period = drops.clone();
            for (id, family) in families {
                let mut row =
                    UsageRow { key: Some(id), title: family.title, ..UsageRow::default() };
                for (at, ended_at, tokens) in family.calls {
                    let reached = &by_the_period[reach(&by_the_period, at, ended_at)];
                    if ended_at >= since || reached.iter().any(|quota_drop| !quota_drop.explained) {
                        explain(&mut drops, at, ended_at);
                        row.conversations = 1;
                        row.add(tokens);
                    }
                }
                conversations.extend((row.conversations > 0).then_some(row));
            }
            conversations.sort_by_key(|row| Reverse(row.tokens.total));

            let sum = |keep: fn(&QuotaDrop) -> bool| {
                drops.iter().filter(|it| keep(it)).fold(0.0, |sum, it| sum + it.dropped)
            };
            let (dropped, unexplained) = (sum(|_| true), sum(|quota_drop| !quota_drop.explained));
            let was_watched = !drops.is_empty() || was_steady(question.levels, since, until);
            Ok(DropReport {
                pool: question.pool.to_owned(),
                window: question.window.to_owned(),
                since,
                until,
                dropped: was_watched.then_some(dropped),
                unexplained: (dropped > 0.0).then(|| unexplained / dropped),
                tokens: index.total(&conversations, since),
                drops,
                conversations,
                note: NOTE.to_owned(),
                skipped: index.skipped.clone(),
            })
        })
    }
}

impl DropReport {
    pub fn to_csv(&self) -> String {
        usage::to_csv(Grouping::Conversation, &self.conversations)
    }
}

impl Family {
    fn add(&mut self, call: &Call, is_on_pool: Option<bool>) {
        self.title = call.root.2.map(str::to_owned);
        self.used_pool |= is_on_pool == Some(true);
        self.used_other |= is_on_pool == Some(false);
        if is_on_pool != Some(false) {
            self.calls.push((call.at, call.ended_at, call.tokens));
        }
    }
}

/// Those whose later reading is in the range.
fn quota_drops(
    levels: &[QuotaLevel],
    length: Option<SignedDuration>,
    since: Timestamp,
    until: Timestamp,
) -> Vec<QuotaDrop> {
    let quota_drop = |pair: &[QuotaLevel]| {
        let (before, after) = (pair[0], pair[1]);
        // What went just before a reset was never read, and stays unknown.
        let reset = before.resets_at.filter(|&reset| before.until < reset && reset <= after.since);
        // A window holds nothing older than its length, however long ago it was last read.
        let oldest = length.and_then(|length| after.since.checked_sub(length).ok());
        let reset = reset.max(oldest.filter(|&oldest| before.until < oldest));
        let (from, full) = reset.map_or((before.until, before.remaining), |reset| (reset, 1.0));
        let lagging = from.checked_sub(LAG).unwrap_or(from);
        QuotaDrop {
            from,
            to: after.since,
            dropped: full - after.remaining,
            explained: false,
            // Some sources round, so that calls add up unseen while the value stands still.
            unpaid_since: if reset.is_some() { lagging } else { lagging.min(before.since) },
        }
    };
    levels
        .windows(2)
        .map(quota_drop)
        .filter(|it| it.dropped > 0.0 && since < it.to && it.to <= until)
        .collect()
}

/// The falls in which a call can have had a part.
fn reach(drops: &[QuotaDrop], at: Timestamp, ended_at: Timestamp) -> Range<usize> {
    let first = drops.partition_point(|quota_drop| quota_drop.to < at);
    first
        ..first
            + drops[first..]
                .iter()
                .take_while(|quota_drop| quota_drop.unpaid_since <= ended_at)
                .count()
}

fn explain(drops: &mut [QuotaDrop], at: Timestamp, ended_at: Timestamp) {
    let reached = reach(drops, at, ended_at);
    for quota_drop in &mut drops[reached] {
        quota_drop.explained = true;
    }
}

/// Whether the range has two readings, or lies between two that were the same.
fn was_steady(levels: &[QuotaLevel], since: Timestamp, until: Timestamp) -> bool {
    let within = || levels.iter().filter(|level| level.until >= since && level.since <= until);
    within().count() > 1 || within().any(|level| level.since.max(since) < level.until.min(until))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(minute: i64) -> Timestamp {
        Timestamp::from_second(minute * 60).unwrap()
    }

    /// A level is its first and last minute, the percent left, and the minute of its reset. A fall
    /// is its percent, and whether the calls explain it.
    #[track_caller]
    fn check(levels: &[(i64, i64, u8, i64)], calls: &[i64], expected: &[(u8, bool)]) {
        let level = |&(since, until, left, reset): &(i64, i64, u8, i64)| QuotaLevel {
            since: minute(since),
            until: minute(until),
            remaining: f64::from(left) / 100.0,
            resets_at: Some(minute(reset)),
        };
        let levels: Vec<_> = levels.iter().map(level).collect();
        let mut drops =
            quota_drops(&levels, Some(SignedDuration::from_mins(300)), minute(10), minute(200));
        for &at in calls {
            explain(&mut drops, minute(at), minute(at));
        }
        let percent = |quota_drop: &QuotaDrop| {
            ((quota_drop.dropped * 100.0).round() as u8, quota_drop.explained)
        };
        assert_eq!(drops.iter().map(percent).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_step_with_no_call_behind_it_is_unexplained() {
        let levels = [(10, 10, 90, 300), (30, 60, 80, 300), (70, 70, 50, 300)];
        check(&levels, &[20], &[(10, true), (30, false)]);
        check(&levels, &[65], &[(10, false), (30, true)]);
        check(&levels, &[1, 71], &[(10, false), (30, false)]);
    }

    #[test]
    fn a_call_may_show_late_or_add_up_unseen() {
        check(&[(20, 20, 90, 300), (22, 22, 80, 300)], &[17], &[(10, true)]);
        check(&[(20, 100, 100, 300), (102, 102, 80, 300)], &[40], &[(20, true)]);
    }

    #[test]
    fn after_a_reset_the_fall_is_from_full_and_a_rise_is_none() {
        check(&[(20, 20, 10, 100), (120, 120, 70, 400)], &[30], &[(30, false)]);
        check(&[(20, 20, 10, 100), (120, 120, 70, 400)], &[110], &[(30, true)]);
        check(&[(20, 20, 10, 300), (30, 30, 60, 300)], &[25], &[]);
    }

    #[test]
    fn a_call_older_than_the_window_explains_none_of_it() {
        let levels = [(-900, -900, 90, -800), (100, 100, 70, 350)];
        check(&levels, &[-700], &[(30, false)]);
        check(&levels, &[60], &[(30, true)]);
    }

    #[test]
    fn only_falls_that_were_read_within_the_range_count() {
        let levels = [(0, 0, 95, 300), (10, 10, 90, 300), (200, 200, 70, 300), (201, 201, 5, 300)];
        check(&levels, &[], &[(20, false)]);
    }
}
