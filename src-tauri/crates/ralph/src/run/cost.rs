//! What turns cost: tokens from their conversations, and quota from readings around them.

use std::collections::BTreeMap;
use std::iter::Sum;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::conversation::{Conversation, Kind};
use perigee_antigravity::quota::{QuotaReading, Span};
use perigee_antigravity::wire::Tally;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::estimate::add_new;
use super::{Estimate, Sent};

/// An older reading would charge a turn with what came before it.
const FRESH: SignedDuration = SignedDuration::from_mins(20);
/// A reset that has moved by more belongs to another cycle.
const SAME_RESET: SignedDuration = SignedDuration::from_mins(5);

/// What was not measured is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "RunCost")]
pub struct Cost {
    pub tokens: Tally,
    /// Those tokens in US dollars. Only a run with a limit on cost has it.
    pub estimate: Option<Estimate>,
    pub models: Vec<String>,
    /// Antigravity's ids.
    pub conversations: Vec<String>,
    /// Each window that fell. It includes what else used the account meanwhile.
    pub quota: Option<Vec<QuotaUse>>,
    /// If not, more quota may have been used than `quota` says.
    pub quota_complete: bool,
}

/// The model calls of one turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub tokens: Tally,
    pub models: Vec<String>,
    #[serde(default)]
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct QuotaUse {
    pub pool: String,
    pub window: String,
    /// A fraction of the whole window.
    pub used: f64,
}

/// One window of quota, as a prompt goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    window: String,
    remaining: f64,
    resets_at: Option<Timestamp>,
}

impl Level {
    pub(super) fn all(reading: Option<&QuotaReading>, now: Timestamp) -> Vec<Self> {
        let windows = reading.into_iter().flat_map(QuotaReading::windows).map(|(_, window)| window);
        let fresh = windows.filter(|window| now.duration_since(window.read_at) < FRESH);
        let level = |window: &perigee_antigravity::quota::QuotaWindow| {
            let (remaining, resets_at) = (window.remaining?, window.resets_at);
            Some(Self { window: window.id.clone(), remaining, resets_at })
        };
        fresh.filter_map(level).collect()
    }
}

impl QuotaUse {
    /// The quota that a turn used.
    ///
    /// `None` unless `after` was read once the turn had `ended`, and no window reset on the way.
    pub fn between(before: &[Level], after: &QuotaReading, ended: Timestamp) -> Option<Vec<Self>> {
        let mut uses = Vec::new();
        let mut is_measured = false;
        for (pool, window) in after.windows().filter(|(_, window)| window.read_at >= ended) {
            let level = before.iter().find(|level| level.window == window.id);
            let Some((level, left)) = level.zip(window.remaining) else { continue };
            // An untouched window has not begun, so its reset slides.
            let has_reset = level.remaining < 1.0
                && level
                    .resets_at
                    .zip(window.resets_at)
                    .is_some_and(|(old, new)| new.duration_since(old) > SAME_RESET);
            if has_reset || left > level.remaining + 1e-6 {
                return None;
            }
            is_measured = true;
            let used = level.remaining - left;
            if used > 1e-6 {
                uses.push(Self { pool: pool.id.clone(), window: window.id.clone(), used });
            }
        }
        is_measured.then_some(uses)
    }

    pub fn span(&self) -> Option<Span> {
        Span::of_bucket(&self.window)
    }
}

impl Spent {
    pub fn add(&mut self, tokens: Tally, model: Option<&String>, estimate: Option<Estimate>) {
        self.tokens += tokens;
        add_estimate(&mut self.estimate, estimate);
        add_new(&mut self.models, model.cloned());
    }
}

impl Cost {
    pub fn of_turn(
        conversation: Option<String>,
        spent: Option<Spent>,
        quota: Option<Vec<QuotaUse>>,
    ) -> Self {
        let Spent { tokens, models, estimate } =
            spent.unwrap_or(Spent { tokens: None.into(), ..Spent::default() });
        let conversations = conversation.into_iter().collect();
        Self { tokens, estimate, models, conversations, quota_complete: quota.is_some(), quota }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum =
            Self { quota_complete: true, ..Self::of_turn(None, Some(Spent::default()), None) };
        for cost in all {
            sum.tokens += cost.tokens;
            add_estimate(&mut sum.estimate, cost.estimate);
            add_new(&mut sum.models, cost.models);
            add_new(&mut sum.conversations, cost.conversations);
            sum.quota_complete &= cost.quota_complete;
            let Some(uses) = cost.quota else { continue };
            let total = sum.quota.get_or_insert_default();
            for one in uses {
                match total.iter_mut().find(|known| known.window == one.window) {
                    Some(known) => known.used += one.used,
                    None => total.push(one),
                }
            }
        }
        sum
    }
}

fn add_estimate(sum: &mut Option<Estimate>, more: Option<Estimate>) {
    if let Some(more) = more {
        *sum.get_or_insert_default() += more;
    }
}

/// Tells which of the run's prompts a call of `conversation` answers, by the index of its step or
/// else by its time. `None` if the conversation has none of them.
pub fn calls_by_prompt(
    conversation: &Conversation,
    run: &str,
) -> Option<impl Fn(Option<i64>, Option<Timestamp>) -> Sent + use<>> {
    let prompts = conversation.steps.iter().filter(|step| step.kind == Kind::User);
    let prompts: Vec<_> = prompts
        .filter_map(|step| Some((Sent::of(step.text.trim_start(), run)?, step.index, step.at)))
        .collect();
    by_latest_prompt(prompts)
}

/// The same for the user's own conversation, whose iterations began with these steps. A call in a
/// turn that is no iteration is given iteration 0.
pub fn calls_by_turn(
    conversation: &Conversation,
    first_steps: &BTreeMap<u32, u32>,
) -> Option<impl Fn(Option<i64>, Option<Timestamp>) -> Sent + use<>> {
    let prompts = conversation.steps.iter().filter(|step| step.kind == Kind::User);
    let mut prompts: Vec<_> = prompts.map(|step| (Sent::default(), step.index, step.at)).collect();
    for (&iteration, &first_step) in first_steps {
        if let Some((sent, ..)) = prompts.iter_mut().rfind(|it| it.1 < i64::from(first_step)) {
            sent.iteration = iteration;
        }
    }
    by_latest_prompt(prompts)
}

/// `prompts` are in order, each with the index of its step and its time.
fn by_latest_prompt(
    prompts: Vec<(Sent, i64, Option<Timestamp>)>,
) -> Option<impl Fn(Option<i64>, Option<Timestamp>) -> Sent + use<>> {
    let first = prompts.first()?.0;
    Some(move |step: Option<i64>, time: Option<Timestamp>| {
        let before = prompts.partition_point(|&(_, index, at)| match (step, time) {
            (Some(step), _) => index <= step,
            (None, Some(time)) => at.is_none_or(|at| at <= time),
            (None, None) => true,
        });
        before.checked_sub(1).map_or(first, |last| prompts[last].0)
    })
}
