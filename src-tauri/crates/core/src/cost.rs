//! Finds a run's conversations among Antigravity's, and counts their model calls by prompt.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use perigee_antigravity::conversation::{self, Conversation, Kind, Location, ModelCall};
use perigee_ralph::run::{Cost, Sent, Spent, calls_by_prompt, turns};

use crate::{Perigee, Result};

/// Some file systems keep times to two seconds.
const SLACK: Duration = Duration::from_secs(2);

/// A call, with the prompt that it answers and the id of the conversation or subagent that made it.
type Counted = (Sent, String, ModelCall);

impl Perigee {
    /// Each call of a run that is still on disk, with its iteration and its conversation's id.
    pub fn model_calls(&self, run: &str) -> Result<Vec<(u32, String, ModelCall)>> {
        let (home, run) = (&self.folders().home, self.run_summary(run)?.id);
        let cost: Cost = turns::all(self.store(), &run)?.into_iter().map(|turn| turn.cost).sum();
        let files = cost.conversations.iter().filter_map(|id| Location::of_id(home, id));
        let calls = files.flat_map(|file| {
            let read = conversation::outline(&file.path);
            read.map(|read| calls(home, &file.path, read, &run)).unwrap_or_default()
        });
        let known = calls.filter(|(.., call)| *call != ModelCall::default());
        Ok(known.map(|(sent, id, call)| (sent.iteration, id, call)).collect())
    }
}

/// Records the tokens of each prompt in the conversation that has the run's latest. That is `told`
/// where the agent or the panel names it, and is otherwise found by the prompt's marker.
pub fn measure(perigee: &Perigee, run: &str, told: Option<String>) -> Result<()> {
    let (store, home) = (perigee.store(), &perigee.folders().home);
    let sent = turns::all(store, run)?;
    let Some(latest) = sent.last() else { return Ok(()) };
    let earlier = sent.iter().rev().find_map(|turn| turn.cost.conversations.first());
    let likely =
        told.iter().chain(earlier).filter_map(|id| Some((id.clone(), Location::of_id(home, id)?)));
    let since = SystemTime::try_from(latest.started_at - SLACK).unwrap_or(SystemTime::UNIX_EPOCH);
    let recent = std::iter::once_with(|| conversation::scan(home).databases).flatten();
    let recent = recent.filter(|(_, file)| file.stamp.modified() >= since);

    let prompts_in = |read: &Conversation| -> BTreeMap<Sent, Spent> {
        let prompts = read.steps.iter().filter(|step| step.kind == Kind::User);
        let ours = prompts.filter_map(|step| Sent::of(step.text.trim_start(), run));
        ours.map(|sent| (sent, Spent::default())).collect()
    };
    let found = likely.chain(recent).find_map(|(id, file)| {
        let read = conversation::outline(&file.path).ok().filter(|read| read.parent.is_none())?;
        let prompts = prompts_in(&read);
        prompts.contains_key(&latest.sent).then_some((id, file, read, prompts))
    });
    let Some((id, file, read, mut prompts)) = found else {
        return turns::set_spent(store, run, told.as_deref(), &[(latest.sent, None)]);
    };
    for (sent, _, call) in calls(home, &file.path, read, run) {
        prompts.entry(sent).or_default().add(call.tokens.into(), call.model.as_ref());
    }
    let spent: Vec<_> = prompts.into_iter().map(|(sent, spent)| (sent, Some(spent))).collect();
    turns::set_spent(store, run, Some(&id), &spent)
}

/// With those of its subagents. An empty call stands for any that could not be read.
fn calls(home: &Path, path: &Path, read: Conversation, run: &str) -> Vec<Counted> {
    let Some(prompt_of) = calls_by_prompt(&read, run) else { return Vec::new() };
    let (mut all, mut seen) = (Vec::new(), HashSet::from([read.id.clone()]));
    let mut waiting = vec![(None, path.to_owned(), read)];
    while let Some((started_by, path, read)) = waiting.pop() {
        let prompt = |step, at| started_by.unwrap_or_else(|| prompt_of(step, at));
        for (step, child) in read.subagents().filter(|(_, child)| seen.insert(child.id.clone())) {
            let sent = prompt(Some(step.index), None);
            let file = Location::of_subagent(home, &path, &child.id, child.log.as_deref());
            match file.and_then(|file| Some((conversation::outline(&file.path).ok()?, file.path))) {
                Some((child, path)) => waiting.push((Some(sent), path, child)),
                None => all.push((sent, child.id.clone(), ModelCall::default())),
            }
        }
        let lost = (!read.flaws.is_empty()).then(ModelCall::default);
        let own = read.calls.into_iter().chain(lost);
        all.extend(own.map(|call| (prompt(call.step, call.at), read.id.clone(), call)));
    }
    all
}
