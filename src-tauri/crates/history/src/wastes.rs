//! The usual ways in which a conversation spends more than it needs to.

use std::collections::BTreeMap;
use std::fmt;

use perigee_antigravity::conversation::{Conversation, Status, Step, ToolAction};
use perigee_antigravity::wire::Tokens;
use perigee_base::redact::secrets;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::{count, counted, headline};

const HUGE_CONTEXT: u64 = 100_000;
/// Smaller requests are often not cached at all, and cost little.
const WORTH_CACHING: u64 = 20_000;
const MISSES_IN_A_ROW: usize = 3;
/// With no edit between them, and in all.
const REPEATS_IN_VAIN: u64 = 5;
const REPEATS: u64 = 10;
const MOST_REPEATS_SHOWN: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Waste {
    pub kind: WasteKind,
    /// The index of the step at which it began.
    pub step: Option<i64>,
    /// How many calls, commands or reads.
    pub times: u64,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WasteKind {
    HugeContext,
    CacheCollapse,
    RepeatedCommand,
    RepeatedRead,
}

impl fmt::Display for Waste {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// A step's index, and the tokens of the call that wrote it.
type Call = (Option<i64>, Tokens);

pub fn find(conversation: &Conversation) -> Vec<Waste> {
    let calls = conversation.calls.iter().filter_map(|call| Some((call.step, call.tokens?)));
    let calls: Vec<_> = calls.filter(|call| context(call) >= WORTH_CACHING).collect();
    let costly = huge_context(&calls).into_iter().chain(cache_collapse(&calls));
    costly.chain(repeats(&conversation.steps)).collect()
}

fn context((_, tokens): &Call) -> u64 {
    tokens.input + tokens.cached
}

fn huge_context(calls: &[Call]) -> Option<Waste> {
    let huge: Vec<_> = calls.iter().filter(|call| context(call) >= HUGE_CONTEXT).collect();
    let (peak, times) = (huge.iter().map(|call| context(call)).max()?, huge.len() as u64);
    let message = format!(
        "The context grew to {} tokens, and {} sent {} or more. A new conversation starts small.",
        count(peak),
        counted(times, "call"),
        count(HUGE_CONTEXT),
    );
    Some(Waste { kind: WasteKind::HugeContext, step: huge[0].0, times, message })
}

fn cache_collapse(calls: &[Call]) -> Option<Waste> {
    let missed = |call: &Call| call.1.cached * 5 < context(call);
    // The first call fills the cache.
    let runs = calls.get(1..)?.chunk_by(|a, b| missed(a) == missed(b));
    let misses: Vec<_> =
        runs.filter(|run| missed(&run[0]) && run.len() >= MISSES_IN_A_ROW).flatten().collect();
    let (step, times) = (misses.first()?.0, misses.len() as u64);
    let message = format!(
        "Less than a fifth of the context came from the cache in {times} calls, which sent {} \
         tokens uncached.",
        count(misses.iter().map(|call| call.1.input).sum()),
    );
    Some(Waste { kind: WasteKind::CacheCollapse, step, times, message })
}

struct Repeat<'a> {
    first: i64,
    action: ToolAction,
    subject: &'a str,
    /// For each time, how many edits had been made before it.
    edits: Vec<u64>,
}

fn repeats(steps: &[Step]) -> Vec<Waste> {
    let (mut all, mut edits) = (BTreeMap::new(), 0);
    for (step, call) in steps.iter().filter_map(|step| Some((step, step.call.as_ref()?))) {
        edits += u64::from(call.action == ToolAction::Edit && step.status == Status::Done);
        let Some(subject) = call.subject.as_deref() else { continue };
        let same = match call.action {
            ToolAction::Run => subject.to_owned(),
            // Reading a long file piece by piece repeats nothing.
            ToolAction::Read => format!("{subject}\0{}", call.arguments),
            _ => continue,
        };
        let new = Repeat { first: step.index, action: call.action, subject, edits: Vec::new() };
        all.entry(same).or_insert(new).edits.push(edits);
    }
    let mut wastes: Vec<_> = all.values().filter_map(Repeat::waste).collect();
    wastes.sort_by_key(|waste| std::cmp::Reverse(waste.times));
    wastes.truncate(MOST_REPEATS_SHOWN);
    wastes
}

impl Repeat<'_> {
    fn waste(&self) -> Option<Waste> {
        let times = self.edits.len() as u64;
        let in_vain = self.edits.chunk_by(|a, b| a == b).map(<[_]>::len).max()? as u64;
        (times >= REPEATS || in_vain >= REPEATS_IN_VAIN).then(|| {
            let subject = headline(&secrets(self.subject));
            let (kind, message) = match self.action {
                ToolAction::Run => {
                    (WasteKind::RepeatedCommand, format!("`{subject}` ran {times} times."))
                }
                _ => (WasteKind::RepeatedRead, format!("{subject} was read {times} times.")),
            };
            Waste { kind, step: Some(self.first), times, message }
        })
    }
}
