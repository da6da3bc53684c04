//! When the tools of the IDE's agent ran in a run's latest turn, from its conversation on disk.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::conversation::{Follower, Kind, Status, Step, Update};
use perigee_checkpoints::ToolRun;
use perigee_ralph::run::{Sent, turns};

use crate::runs::cost;
use crate::{Perigee, Result};

/// An editor may save a file a moment after the step that edited it is done.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_secs(1);

/// Reads the calls. `None` if the conversation is not on disk or not understood, and the whole turn
/// then counts as one command. `told` is its id, if the panel names it.
pub fn read(perigee: &Perigee, run: &str, told: Option<&str>) -> Result<Option<Vec<ToolRun>>> {
    let sent = turns::all(perigee.store(), run)?;
    let steps = || {
        let (_, file, outline) = cost::conversation_of(&perigee.folders().home, run, &sent, told)?;
        let latest = Some(sent.last()?.sent);
        let is_prompt = |step: &&Step| {
            step.kind == Kind::User && Sent::of(step.text.trim_start(), run) == latest
        };
        let prompt = outline.steps.iter().find(is_prompt)?.index;
        if !outline.flaws.is_empty() || outline.unknown_steps.iter().any(|it| it.index > prompt) {
            return None;
        }
        let mut steps = Vec::new();
        for update in Follower::new(&file.path, prompt - 1).poll().ok()? {
            if let Update::Step { step, .. } = update {
                steps.push(*step);
            }
        }
        Some(steps)
    };
    Ok(steps().as_deref().and_then(tool_runs))
}

/// `steps` begin with the prompt. `None` if one that matters has no time.
fn tool_runs(steps: &[Step]) -> Option<Vec<ToolRun>> {
    let mut runs = Vec::new();
    for (at, step) in steps.iter().enumerate().filter(|(_, step)| step.kind == Kind::Tool) {
        let arguments = step.call.as_ref().map(|call| call.arguments.clone()).unwrap_or_default();
        let effect = FileEffect::of_tool(step.tool.as_deref().unwrap_or_default(), &arguments);
        let mut ended_at = None;
        if step.status.is_settled() && !effect.outlasts_call() {
            let next_answer = steps[at..].iter().find(|later| later.kind == Kind::Assistant);
            ended_at = step.ended_at.or(next_answer.and_then(|answer| answer.at));
        }
        if matches!(effect, FileEffect::Writes(_)) {
            ended_at = ended_at.map(|at: Timestamp| at.saturating_add(TIME_TO_SAVE).unwrap_or(at));
        }
        let (id, files) = (step.index.to_string(), effect.files());
        runs.push(ToolRun { id, started_at: step.at?, ended_at, files });
    }
    // Until the file has the turn's last answer, it may lack tools that have run.
    let last = steps.last()?;
    let is_whole = last.kind == Kind::Assistant && last.status == Status::Done;
    let files = is_whole.then(Vec::new);
    runs.push(ToolRun { id: "untold".into(), started_at: last.at?, ended_at: None, files });
    Some(runs)
}
