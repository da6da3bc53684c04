//! When the tools of the IDE's agent ran in a run's latest turn, from its conversation on disk.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::conversation::{Follower, Kind, Status, Step, Update};
use perigee_checkpoints::ToolRun;
use perigee_ralph::run::{Sent, turns};

use crate::runs::cost;
use crate::{Perigee, Result};

/// An editor may save a file a moment after the step that edited it is done.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_secs(1);
/// How often the conversation is read for the step of a request, which may reach the disk late.
const MOST_READS_FOR_A_REQUEST: u32 = 10;

/// Reads the calls. `None` if the conversation is not on disk or not understood, and the whole turn
/// then counts as one command. `told` is its id, if the panel names it.
pub fn read(perigee: &Perigee, run: &str, told: Option<&str>) -> Result<Option<Vec<ToolRun>>> {
    Ok(steps(perigee, run, told)?.and_then(|steps| ApprovalWaits::default().tool_runs(&steps)))
}

/// A run's latest turn in its conversation on disk.
pub(super) struct StoredTurn {
    /// Gives its steps, from its prompt on.
    pub follower: Follower,
    is_understood: bool,
}

pub(super) fn latest_turn(
    perigee: &Perigee,
    run: &str,
    told: Option<&str>,
) -> Result<Option<StoredTurn>> {
    let sent = turns::all(perigee.store(), run)?;
    let turn = || {
        let (_, file, outline) = cost::conversation_of(&perigee.folders().home, run, &sent, told)?;
        let latest = Some(sent.last()?.sent);
        let is_prompt = |step: &&Step| {
            step.kind == Kind::User && Sent::of(step.text.trim_start(), run) == latest
        };
        let prompt = outline.steps.iter().find(is_prompt)?.index;
        let is_understood =
            outline.flaws.is_empty() && outline.unknown_steps.iter().all(|it| it.index <= prompt);
        Some(StoredTurn { follower: Follower::new(&file.path, prompt - 1), is_understood })
    };
    Ok(turn())
}

/// The steps of the latest turn, from its prompt on.
pub(super) fn steps(perigee: &Perigee, run: &str, told: Option<&str>) -> Result<Option<Vec<Step>>> {
    let turn = latest_turn(perigee, run, told)?.filter(|turn| turn.is_understood);
    Ok(turn.and_then(|mut turn| changed_steps(&mut turn.follower)))
}

/// The steps that are new or have changed. `None` if the file cannot be read now.
pub(super) fn changed_steps(follower: &mut Follower) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for update in follower.poll().ok()? {
        if let Update::Step { step, .. } = update {
            steps.push(*step);
        }
    }
    Some(steps)
}

/// Until when the steps of one turn waited for approval. The conversation does not keep that.
#[derive(Default)]
pub(super) struct ApprovalWaits {
    /// By the step's index, the last moment at which the panel showed its first request.
    until: HashMap<i64, Timestamp>,
    shown: Option<ShownRequest>,
}

struct ShownRequest {
    key: String,
    step: Option<i64>,
    reads: u32,
}

impl ApprovalWaits {
    /// Notes which request the panel showed at `now` or later. Returns whether it is a new one.
    pub fn note_shown(&mut self, key: Option<&str>, now: Timestamp) -> bool {
        self.shown.take_if(|shown| Some(&*shown.key) != key);
        let Some(key) = key else { return false };
        let is_new = self.shown.is_none();
        let new = || ShownRequest { key: key.into(), step: None, reads: 0 };
        if let Some(step) = self.shown.get_or_insert_with(new).step {
            self.until.insert(step, now);
        }
        is_new
    }

    /// Whether the conversation is to be read for the step of the request that is shown.
    pub fn needs_steps(&self) -> bool {
        let is_open = |it: &ShownRequest| it.step.is_none() && it.reads < MOST_READS_FOR_A_REQUEST;
        self.shown.as_ref().is_some_and(is_open)
    }

    /// Finds the step of the request that is shown, in `steps` that were read after `now`.
    pub fn note_steps(&mut self, steps: &[Step], now: Timestamp) {
        let Some(shown) = &mut self.shown else { return };
        shown.reads += 1;
        // A step that asks a second time may have done something in between.
        let asks_first_time =
            |step: &&Step| step.status == Status::Waiting && !self.until.contains_key(&step.index);
        if let Some(step) = steps.iter().find(asks_first_time) {
            shown.step = Some(step.index);
            self.until.insert(step.index, now);
        }
    }

    /// When the tools of `steps` ran, which begin with the prompt. `None` if one has no time.
    pub fn tool_runs(&self, steps: &[Step]) -> Option<Vec<ToolRun>> {
        let mut runs = Vec::new();
        for (at, step) in steps.iter().enumerate().filter(|(_, step)| step.kind == Kind::Tool) {
            let arguments = step.call.as_ref().map(|it| it.arguments.clone()).unwrap_or_default();
            let effect = FileEffect::of_tool(step.tool.as_deref().unwrap_or_default(), &arguments);
            let mut ended_at = None;
            if step.status.is_settled() {
                let next_answer = steps[at..].iter().find(|later| later.kind == Kind::Assistant);
                ended_at = step.ended_at.or(next_answer.and_then(|answer| answer.at));
            }
            let mut started_at = step.at?;
            // Work that a step has started may ask on its behalf.
            if let Some(&until) = self.until.get(&step.index)
                && effect != FileEffect::UnknownUntilTurnEnds
                && ended_at.is_none_or(|ended_at| until <= ended_at)
            {
                started_at = started_at.max(until);
            }
            if matches!(effect, FileEffect::Writes(_)) {
                ended_at = ended_at.map(|at| at.saturating_add(TIME_TO_SAVE).unwrap_or(at));
            }
            let (id, files) = (step.index.to_string(), effect.files());
            if let (Some(started_at), true) = (ended_at, effect.outlasts_call()) {
                let id = format!("{id}/after");
                runs.push(ToolRun { id, started_at, ended_at: None, files: files.clone() });
            }
            runs.push(ToolRun { id, started_at, ended_at, files });
        }
        // Until the file has the turn's last answer, it may lack tools that have run. None runs
        // after a step that waits.
        let last = steps.last()?;
        let is_whole = last.kind == Kind::Assistant && last.status == Status::Done;
        let waited_until = self.until.get(&last.index).copied();
        let started_at = waited_until.unwrap_or(Timestamp::MIN).max(last.at?);
        let files = is_whole.then(Vec::new);
        runs.push(ToolRun { id: "untold".into(), started_at, ended_at: None, files });
        Some(runs)
    }
}
