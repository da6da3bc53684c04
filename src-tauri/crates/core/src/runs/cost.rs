//! Finds a run's conversations among Antigravity's, and counts their model calls by prompt.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use perigee_antigravity::conversation::{self, Conversation, Kind, Location, ModelCall};
use perigee_antigravity::wire::prices::Prices;
use perigee_ralph::run::ledger::{self, Record};
use perigee_ralph::run::turns::{self, SentTurn};
use perigee_ralph::run::{
    Cost, Pricing, Progress, RunSpec, Sent, Spending, Spent, calls_by_prompt, calls_by_turn,
    unknown_price_warning,
};

use crate::{Perigee, Result};

/// Some file systems keep times to two seconds.
const SLACK: Duration = Duration::from_secs(2);

/// A call, with the prompt that it answers and the id of the conversation or subagent that made it.
type Counted = (Sent, String, ModelCall);

impl Perigee {
    /// Each call of a run that is still on disk, with its iteration and its conversation's id.
    pub fn model_calls(&self, run: &str) -> Result<Vec<(u32, String, ModelCall)>> {
        let Record { summary, spec, progress, .. } = ledger::find(self.store(), run)?;
        let (home, run) = (&self.folders().home, summary.id);
        let cost: Cost = turns::all(self.store(), &run)?.into_iter().map(|turn| turn.cost).sum();
        let files = cost.conversations.iter().filter_map(|id| Location::of_id(home, id));
        let calls = files.flat_map(|file| {
            let Ok(read) = conversation::outline(&file.path) else { return Vec::new() };
            if spec.agent.is_conversation() {
                return calls_of_turns(home, &file.path, read, &progress);
            }
            calls(home, &file.path, calls_by_prompt(&read, &run), read)
        });
        let known = calls.filter(|(.., call)| *call != ModelCall::default());
        Ok(known.map(|(sent, id, call)| (sent.iteration, id, call)).collect())
    }

    /// The prices for a run that has a limit on cost. Fails if the user's own cannot be read.
    pub(crate) fn prices_for(&self, spec: &RunSpec) -> Result<Option<Prices>> {
        spec.budget.max_cost.map(|_| Prices::load(self.folders())).transpose()
    }

    /// Before a run begins, checks the prices, and warns of each of its models that has none.
    pub(crate) fn check_prices(&self, spec: &mut RunSpec) -> Result<()> {
        let Some((prices, max_cost)) = self.prices_for(spec)?.zip(spec.budget.max_cost) else {
            return Ok(());
        };
        for model in spec.model.iter().chain(&spec.fallback_model) {
            if prices.of(model, Timestamp::now()).is_none() {
                spec.warnings.push(unknown_price_warning(Some(model), max_cost));
            }
        }
        Ok(())
    }
}

/// What the run's prompts in one conversation have spent, by its file.
struct Measured {
    conversation: String,
    prompts: BTreeMap<Sent, Spent>,
}

/// Records the tokens of each prompt in the conversation that has the run's latest. That is `told`
/// where the agent or the panel names it, and is otherwise found by the prompt's marker.
pub fn measure(
    perigee: &Perigee,
    run: &str,
    told: Option<&str>,
    pricing: Option<&Pricing>,
) -> Result<()> {
    let store = perigee.store();
    let sent = turns::all(store, run)?;
    let Some(latest) = sent.last() else { return Ok(()) };
    let Some(measured) = measure_on_disk(&perigee.folders().home, run, &sent, told, pricing) else {
        return turns::set_spent(store, run, told, &[(latest.sent, None)]);
    };
    let has_tokens = |prompt: Sent| {
        sent.iter().any(|turn| turn.sent == prompt && turn.cost.tokens.total > Some(0))
    };
    let mut spent = Vec::new();
    for (prompt, on_disk) in measured.prompts {
        // What the agent has reported stays where the file has nothing.
        let replaces = on_disk.tokens.total > Some(0) || !has_tokens(prompt);
        spent.push((prompt, replaces.then_some(on_disk)));
    }
    turns::set_spent(store, run, Some(&measured.conversation), &spent)
}

/// What the run has spent, with the turn that is under way. That turn counts as its conversation
/// on disk has it, or else as the agent has `reported` it. Nothing is recorded.
pub fn so_far(
    perigee: &Perigee,
    run: &str,
    told: Option<&str>,
    reported: Option<Spent>,
    pricing: Option<&Pricing>,
) -> Result<Spending> {
    let mut sent = turns::all(perigee.store(), run)?;
    let measured = measure_on_disk(&perigee.folders().home, run, &sent, told, pricing);
    let Some(present) = sent.pop() else { return Ok(Spending::default()) };
    let on_disk = measured.and_then(|mut measured| measured.prompts.remove(&present.sent));
    let present = on_disk.filter(|spent| spent.tokens.total > Some(0)).or(reported);
    let earlier = sent.into_iter().map(|turn| turn.cost);
    let cost: Cost = earlier.chain([Cost::of_turn(None, present, None)]).sum();
    Ok(Spending::from(&cost))
}

/// `None` if no conversation on disk has the last of the prompts that were `sent`.
fn measure_on_disk(
    home: &Path,
    run: &str,
    sent: &[SentTurn],
    told: Option<&str>,
    pricing: Option<&Pricing>,
) -> Option<Measured> {
    let (conversation, file, read) = conversation_of(home, run, sent, told)?;
    let mut prompts: BTreeMap<Sent, Spent> =
        prompts_in(&read, run).map(|sent| (sent, Spent::default())).collect();
    let now = Timestamp::now();
    for (sent, _, call) in calls(home, &file.path, calls_by_prompt(&read, run), read) {
        let estimate = pricing.map(|pricing| pricing.of_call(&call, now));
        prompts.entry(sent).or_default().add(call.tokens.into(), call.model.as_ref(), estimate);
    }
    Some(Measured { conversation, prompts })
}

/// The id, file and outline of the conversation that has the last of the prompts that were `sent`.
pub(crate) fn conversation_of(
    home: &Path,
    run: &str,
    sent: &[SentTurn],
    told: Option<&str>,
) -> Option<(String, Location, Conversation)> {
    let latest = sent.last()?;
    let told = told.map(str::to_owned);
    let earlier = sent.iter().rev().find_map(|turn| turn.cost.conversations.first());
    let likely =
        told.iter().chain(earlier).filter_map(|id| Some((id.clone(), Location::of_id(home, id)?)));
    let since = SystemTime::try_from(latest.started_at - SLACK).unwrap_or(SystemTime::UNIX_EPOCH);
    let recent = std::iter::once_with(|| conversation::scan(home).databases).flatten();
    let recent = recent.filter(|(_, file)| file.stamp.modified() >= since);
    likely.chain(recent).find_map(|(id, file)| {
        let read = conversation::outline(&file.path).ok().filter(|read| read.parent.is_none())?;
        let has_latest = prompts_in(&read, run).any(|sent| sent == latest.sent);
        has_latest.then_some((id, file, read))
    })
}

fn prompts_in(read: &Conversation, run: &str) -> impl Iterator<Item = Sent> {
    let prompts = read.steps.iter().filter(|step| step.kind == Kind::User);
    prompts.filter_map(move |step| Sent::of(step.text.trim_start(), run))
}

/// Records the tokens of each iteration of a run that is the user's own conversation. They come
/// from its database, or else from `transcript`.
pub(crate) fn measure_conversation(perigee: &Perigee, run: &str, transcript: &Path) -> Result<()> {
    let (store, home) = (perigee.store(), &perigee.folders().home);
    let progress = ledger::find(store, run)?.progress;
    let database = progress.conversation.id.as_deref().and_then(|id| Location::of_id(home, id));
    let path = database.map_or_else(|| transcript.to_owned(), |file| file.path);
    let Ok(read) = conversation::outline(&path) else { return Ok(()) };
    let mut prompts = BTreeMap::<Sent, Spent>::new();
    for (sent, _, call) in calls_of_turns(home, &path, read, &progress) {
        prompts.entry(sent).or_default().add(call.tokens.into(), call.model.as_ref(), None);
    }
    let mut news = Vec::new();
    for turn in turns::all(store, run)? {
        let spent = prompts.remove(&turn.sent);
        // A compaction or a rewind may have taken calls out of the file.
        if spent.as_ref().is_some_and(|spent| spent.tokens.total > turn.cost.tokens.total) {
            news.push((turn.sent, spent));
        }
    }
    if news.is_empty() { Ok(()) } else { turns::set_spent(store, run, None, &news) }
}

fn calls_of_turns(
    home: &Path,
    path: &Path,
    read: Conversation,
    progress: &Progress,
) -> Vec<Counted> {
    let mut all = calls(home, path, calls_by_turn(&read, &progress.first_steps), read);
    all.retain(|(sent, ..)| sent.iteration > 0);
    all
}

/// With those of its subagents. An empty call stands for any that could not be read.
fn calls(
    home: &Path,
    path: &Path,
    prompt_of: Option<impl Fn(Option<i64>, Option<Timestamp>) -> Sent>,
    read: Conversation,
) -> Vec<Counted> {
    let Some(prompt_of) = prompt_of else { return Vec::new() };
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
