//! Finds the record that each delta was made against, which the original does not name: the last
//! one with the same label, endpoint and system prompt, of which it writes only the beginning.

use std::collections::HashMap;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use perigee_antigravity::wire;
use serde_json::Value;

use super::clock::StartTimes;
use super::delta::{self, Fit, SYSTEM_PROMPT};
use super::unescape;
use crate::file::entry::{Entry, Form};
use crate::file::record::{REQUEST, RESPONSE};

const LOST: &str = "antigravity-trace lost a call before this one, so part of it may be missing.";
const DAMAGED: &str = "An earlier line is damaged, so part of this call may be missing.";
const GUESSED: &str = "antigravity-trace did not say which earlier call this one builds on, so \
                       its history and system prompt may be another conversation's.";
const UNORDERED: &str = "antigravity-trace did not say where new items go, so the order of a list \
                         may be wrong.";
const DISCARDED: &str = "antigravity-trace discarded most of this request.";

/// The endpoint of whose requests only added and removed keys were kept.
const WORDY: &str = "UpdateCascadeTrajectorySummaries";

/// A delta is tried against this many of the latest system prompts.
const MAX_THREADS: usize = 256;

pub struct Replay {
    clock: Option<StartTimes>,
    /// By label and endpoint. The one used last comes last.
    threads: HashMap<(String, String), Vec<DeltaBase>>,
    damaged_lines: usize,
}

/// The last record with some system prompt, or with none.
#[derive(Default)]
struct DeltaBase {
    place: usize,
    /// The request and the response, expanded.
    bodies: [Option<Value>; 2],
    /// Later deltas inherit it.
    doubt: Option<&'static str>,
    damaged_lines: usize,
}

impl Replay {
    pub fn new(begun: Option<DateTime>) -> Self {
        let clock = begun.and_then(|begun| StartTimes::new(begun, TimeZone::system()));
        Self { clock, threads: HashMap::new(), damaged_lines: 0 }
    }

    pub fn note_damage(&mut self) {
        self.damaged_lines += 1;
    }

    /// Completes the entry at `place`, and returns its request and response, expanded.
    pub fn add(
        &mut self,
        entry: &mut Entry,
        place: usize,
        bodies: [Option<Value>; 2],
    ) -> &[Option<Value>; 2] {
        let head = &mut entry.head;
        head.endpoint = unescape(&head.endpoint);
        head.started = self.clock.as_mut().and_then(|clock| clock.started(head));
        let threads = self.threads.entry((head.label.clone(), head.endpoint.clone())).or_default();
        let request = bodies[0].as_ref().unwrap_or(&Value::Null);
        let (found, is_guess) = base_of(request, threads);
        let mut thread = found.map(|found| threads.remove(found)).unwrap_or_default();

        let has_own_history = request["*request"].get("*contents").is_some();
        let mut doubts = vec![
            if has_own_history { None } else { thread.doubt },
            (thread.damaged_lines < self.damaged_lines && !has_own_history).then_some(DAMAGED),
            is_guess.then_some(GUESSED),
        ];
        let mut has_delta = false;
        for ((body, last), field) in
            bodies.into_iter().zip(&mut thread.bodies).zip([REQUEST, RESPONSE])
        {
            match (body, &mut entry.fields[field]) {
                (Some(body), Some(stored)) if delta::is_delta(&body, last.as_ref()) => {
                    stored.form = last.as_ref().map_or(Form::Orphan, |_| Form::Delta(thread.place));
                    doubts.push(
                        match last.as_ref().map_or(Fit::Wrong, |last| delta::fit(last, &body)) {
                            Fit::Wrong => Some(LOST),
                            Fit::Unordered => Some(UNORDERED),
                            Fit::Exact => None,
                        },
                    );
                    delta::apply(last.get_or_insert_default(), &body);
                    has_delta = true;
                }
                (whole, _) => *last = whole,
            }
        }
        thread.doubt = if has_delta { doubts.into_iter().flatten().next() } else { None };
        thread.place = place;
        thread.damaged_lines = self.damaged_lines;
        head.incomplete =
            head.endpoint.contains(WORDY).then_some(DISCARDED).or(thread.doubt).map(Into::into);

        threads.drain(..threads.len().saturating_sub(MAX_THREADS));
        &threads.push_mut(thread).bodies
    }
}

/// The thread that a request as written goes on with, and whether another is as likely.
fn base_of(request: &Value, threads: &[DeltaBase]) -> (Option<usize>, bool) {
    if request["request"].get("systemInstruction").is_some() {
        return (None, false);
    }
    let inner = &request["*request"];
    let cascade = |request: &Value| {
        let id = request.get("*requestId").unwrap_or(&request["requestId"]);
        id.as_str().and_then(wire::cascade).map(str::to_owned)
    };
    let candidates = threads.iter().enumerate().filter_map(|(at, thread)| {
        let [before, answer] =
            thread.bodies.each_ref().map(|it| it.as_ref().unwrap_or(&Value::Null));
        let signs = || {
            let fits = delta::fit(before, request) != Fit::Wrong;
            (
                cascade(before) == cascade(request),
                fits,
                wire::repeats(&inner["contents+"][0], answer),
            )
        };
        let prompt = before["request"].get("systemInstruction");
        begins_alike(prompt, inner.get(SYSTEM_PROMPT)).then(|| (signs(), at))
    });
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort();
    match candidates[..] {
        [.., (second, _), (best, at)] => (Some(at), second == best),
        [(_, at)] => (Some(at), false),
        [] => (None, false),
    }
}

fn begins_alike(whole: Option<&Value>, written: Option<&Value>) -> bool {
    let (Some(whole), Some(written)) = (whole, written) else { return whole == written };
    let [whole, written] = [whole, written].map(|it| it["parts"][0]["text"].as_str().unwrap_or(""));
    whole.starts_with(written.strip_suffix("...").unwrap_or(written))
}
