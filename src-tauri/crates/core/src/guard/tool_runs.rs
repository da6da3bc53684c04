//! When a turn's tools ran, from the project's journal and the transcript. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::conversation::{RowKind, TranscriptRow};
use perigee_antigravity::hooks::AgentActivity;
use perigee_checkpoints::ToolRun;

use super::journal::{Entry, Happening, SubagentLink, ToolCall};

/// What a tool that is stopped needs to finish a write, and an editor to save an edit.
const GRACE: SignedDuration = SignedDuration::from_secs(1);
/// How long before its end another conversation's command is taken to have written.
const QUICK_COMMAND: SignedDuration = SignedDuration::from_secs(2);
/// A hook is heard no sooner than this after its tool has ended.
const HOOK_START: SignedDuration = SignedDuration::from_millis(2);

/// All that is known of one turn in one project.
pub struct TurnEvidence<'a> {
    pub conversation: &'a str,
    pub started_at: Timestamp,
    pub first_step: u32,
    /// Some of the journal from before the turn, which may say whose a subagent is.
    pub earlier: &'a [Entry],
    /// The journal from the turn's start.
    pub entries: &'a [Entry],
    pub transcript: &'a [TranscriptRow],
    /// The conversations in the journal that users talk to. The rest are subagents.
    pub parents: &'a BTreeSet<&'a str>,
    /// Whether an editor saves the agent's edits, which it does a moment after the tool has ended.
    pub has_editor: bool,
}

pub struct ToolRuns {
    /// With those of its subagents.
    pub own: Vec<ToolRun>,
    /// Those of other conversations that may have written.
    pub others: Vec<ToolRun>,
    /// When the agent was last known to be at work.
    pub alive_at: Timestamp,
}

impl TurnEvidence<'_> {
    pub fn tool_runs(&self) -> ToolRuns {
        let all: BTreeSet<&str> = self.entries.iter().map(|it| it.conversation.as_str()).collect();
        let (own, others): (Vec<&str>, Vec<&str>) =
            all.into_iter().partition(|id| self.parent_of(id) == self.conversation);
        let (alive_at, until) = self.last_sign_of_life(&own);
        let hears_subagents = own.iter().any(|id| *id != self.conversation);

        let mut runs = ToolRuns { own: self.unheard_calls(until), others: Vec::new(), alive_at };
        runs.own.extend(self.implied_calls());
        for id in own {
            runs.own.extend(self.heard_calls(id, until, hears_subagents));
        }
        for id in others {
            runs.others.extend(
                self.heard_calls(id, self.started_at, true).into_iter().filter_map(as_others),
            );
        }
        if !self.entries_of(self.conversation).any(|it| it.what == Happening::TurnStarted) {
            // The journal was lost, so anything may have run.
            runs.own.push(ToolRun {
                id: "unknown".into(),
                started_at: self.started_at,
                ended_at: Some(until),
                files: None,
            });
        }
        runs
    }

    fn entries_of<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| entry.conversation == id)
    }

    /// The user's conversation that `id` is, or is a subagent of: the one that it reports to, or
    /// else the one that started a subagent closest to its first sign.
    fn parent_of<'a>(&'a self, id: &'a str) -> &'a str {
        if id == self.conversation || self.parents.contains(id) {
            return id;
        }
        let all = || self.earlier.iter().chain(self.entries);
        for entry in all().filter(|entry| entry.conversation == id) {
            if let Some(SubagentLink::WritesTo(recipient)) = link_of(entry)
                && self.parents.contains(recipient.as_str())
            {
                return recipient;
            }
        }
        let appeared_at =
            all().find(|entry| entry.conversation == id).map_or(self.started_at, |it| it.at);
        let starts = all().filter(|entry| {
            link_of(entry) == Some(&SubagentLink::Starts)
                && self.parents.contains(entry.conversation.as_str())
        });
        let closest = starts.min_by_key(|entry| entry.at.duration_since(appeared_at).abs());
        closest.map_or(self.conversation, |entry| &entry.conversation)
    }

    /// When the agent was last seen at work, and until when a tool that was not seen to end may
    /// have run. After Esc nothing says so, apart from the status line.
    fn last_sign_of_life(&self, own: &[&str]) -> (Timestamp, Timestamp) {
        let mut alive_at = self.started_at;
        let (mut idle_at, mut is_asking) = (None, false);
        for entry in self.entries.iter().filter(|entry| own.contains(&entry.conversation.as_str()))
        {
            match entry.what {
                // A tool whose request was declined has never run.
                Happening::Activity(AgentActivity::Idle) if is_asking => {}
                Happening::Activity(AgentActivity::Idle) => idle_at = idle_at.or(Some(entry.at)),
                Happening::Activity(AgentActivity::Asking) => is_asking = true,
                _ => (alive_at, idle_at, is_asking) = (entry.at, None, false),
            }
        }
        if let Some(idle_at) = idle_at {
            return (idle_at, idle_at);
        }
        let written_at = self.rows().filter_map(|row| row.at).max();
        // A row's time has lost its fraction of a second.
        let latest = written_at.map_or(alive_at, |at| after_grace(at).max(alive_at));
        (alive_at, after_grace(latest))
    }

    /// The transcript's rows of this turn.
    fn rows(&self) -> impl Iterator<Item = &TranscriptRow> {
        let first_step = i64::from(self.first_step);
        let is_prompt = |row: &TranscriptRow| matches!(row.kind, RowKind::Prompt(_));
        let prompt =
            self.transcript.iter().rposition(|row| is_prompt(row) && row.step < first_step);
        let rows = self.transcript[prompt.map_or(0, |at| at + 1)..].iter();
        rows.take_while(move |row| !is_prompt(row)).filter(move |row| row.step >= first_step)
    }

    /// The earliest time at which the tool of a step can have begun: that of the model call before.
    fn model_call_before(&self, id: &str, step: Option<i64>, heard_at: Timestamp) -> Timestamp {
        let is_before = |entry: &&Entry| match entry.what {
            Happening::ModelCall(steps) => {
                entry.at <= heard_at && step.is_none_or(|step| i64::from(steps) <= step)
            }
            _ => false,
        };
        self.entries_of(id).filter(is_before).last().map_or(self.started_at, |entry| entry.at)
    }

    /// The calls of one conversation that hooks told of. One with no end runs `until` then.
    fn heard_calls(&self, id: &str, until: Timestamp, hears_subagents: bool) -> Vec<ToolRun> {
        let mut runs: Vec<ToolRun> = Vec::new();
        let mut unended = BTreeMap::new();
        for (place, entry) in self.entries_of(id).enumerate() {
            let (Happening::ToolStarted(call) | Happening::ToolEnded(call)) = &entry.what else {
                continue;
            };
            // What a subagent does is known exactly if its own calls are heard.
            let effect = if call.link.is_some() && hears_subagents {
                &FileEffect::Nothing
            } else {
                &call.effect
            };
            let run = ToolRun {
                id: format!("{id}/{place}"),
                started_at: entry.at,
                ended_at: Some(until),
                files: effect.files(),
            };
            if matches!(entry.what, Happening::ToolStarted(_)) {
                unended.insert(call.step, runs.len());
                runs.push(run);
                continue;
            }
            let ended_at = match effect {
                FileEffect::Writes(_) if self.has_editor => after_grace(entry.at),
                _ if effect.outlasts_call() => until.max(entry.at),
                _ => entry.at,
            };
            match unended.remove(&call.step) {
                Some(at) => runs[at].ended_at = Some(ended_at),
                None => {
                    let started_at = self.model_call_before(id, call.step.map(i64::from), entry.at);
                    runs.push(ToolRun { started_at, ended_at: Some(ended_at), ..run });
                }
            }
        }
        runs
    }

    /// The calls that the transcript has and no hook has told of, as one that was stopped with Esc
    /// or still runs. A call that was heard is given no files, which takes an earlier guess back.
    fn unheard_calls(&self, until: Timestamp) -> Vec<ToolRun> {
        let steps = self.entries_of(self.conversation).filter_map(|entry| call_of(entry)?.step);
        let heard: BTreeSet<i64> = steps.map(i64::from).collect();
        let replies: BTreeMap<i64, &[FileEffect]> = (self.rows())
            .filter_map(|row| match &row.kind {
                RowKind::Reply { tools, .. } => Some((row.step, &tools[..])),
                _ => None,
            })
            .collect();
        let mut runs = Vec::new();
        for (&reply, tools) in &replies {
            let first = reply.saturating_add(1);
            let next_reply = replies.range(first..).next().map_or(i64::MAX, |(&step, _)| step);
            let are_all_heard = heard.range(first..next_reply).count() >= tools.len();
            for (place, effect) in (0..).zip(tools.iter()) {
                let step = first.saturating_add(place);
                let is_heard = are_all_heard || heard.contains(&step);
                runs.push(ToolRun {
                    id: format!("unheard/{step}"),
                    started_at: self.model_call_before(
                        self.conversation,
                        Some(reply),
                        Timestamp::MAX,
                    ),
                    ended_at: Some(if is_heard { self.started_at } else { until }),
                    files: if is_heard { Some(Vec::new()) } else { effect.files() },
                });
            }
        }
        runs
    }

    /// The calls of which there is no sign but that the model was called again without a Stop, as
    /// where no hook follows a tool and the transcript cannot be read. A stretch that something
    /// else explains is given no files, which takes an earlier guess back.
    fn implied_calls(&self) -> Vec<ToolRun> {
        let is_reply = |row: &&TranscriptRow| matches!(row.kind, RowKind::Reply { .. });
        let replies: BTreeSet<i64> = self.rows().filter(is_reply).map(|row| row.step).collect();
        let mut runs = Vec::new();
        let mut unexplained: Option<(Timestamp, i64)> = None;
        for entry in self.entries_of(self.conversation) {
            let steps = match entry.what {
                Happening::ModelCall(steps) => i64::from(steps),
                Happening::Activity(AgentActivity::Working | AgentActivity::Asking) => continue,
                _ => {
                    unexplained = None;
                    continue;
                }
            };
            // A reply and its tool are two steps.
            if let Some((started_at, first)) = unexplained.replace((entry.at, steps))
                && steps >= first + 2
            {
                let is_in_transcript = replies.range(first..steps).next().is_some();
                runs.push(ToolRun {
                    id: format!("implied/{first}"),
                    started_at,
                    ended_at: Some(if is_in_transcript { started_at } else { entry.at }),
                    files: is_in_transcript.then(Vec::new),
                });
            }
        }
        runs
    }
}

/// The part of another conversation's call in which a change is probably that call's. When a
/// command began is seldom known, but most are quick.
fn as_others(run: ToolRun) -> Option<ToolRun> {
    match &run.files {
        Some(files) => (!files.is_empty()).then_some(run),
        None => {
            let ended_at = run.ended_at?.checked_sub(HOOK_START).ok()?;
            let started_at = run.started_at.max(ended_at.checked_sub(QUICK_COMMAND).ok()?);
            Some(ToolRun { started_at, ended_at: Some(ended_at), ..run })
        }
    }
}

pub fn call_of(entry: &Entry) -> Option<&ToolCall> {
    match &entry.what {
        Happening::ToolStarted(call) | Happening::ToolEnded(call) => Some(call),
        _ => None,
    }
}

fn link_of(entry: &Entry) -> Option<&SubagentLink> {
    call_of(entry)?.link.as_ref()
}

fn after_grace(time: Timestamp) -> Timestamp {
    time.saturating_add(GRACE).unwrap_or(time)
}
