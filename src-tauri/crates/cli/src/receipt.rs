//! `loop show`: a run's receipt as text for a terminal.

use perigee_core::runs::{AgentKind, FeedEntry, Iteration, Receipt, Run, excerpt, words};
use perigee_core::{Perigee, Result};
use serde::Serialize;

use crate::wording::{approval, check, condition, ending};
use crate::{feed, side_by_side};

/// How much of an answer, a check's output or a list of files is printed. `--json` has more.
const MOST_LINES: usize = 12;

/// A receipt with the feeds of all its iterations.
#[derive(Serialize)]
pub struct WithFeed<'a> {
    #[serde(flatten)]
    receipt: &'a Receipt,
    feed: Vec<FeedEntry>,
}

impl<'a> WithFeed<'a> {
    pub fn read(perigee: &Perigee, receipt: &'a Receipt) -> Result<Self> {
        let mut feed = Vec::new();
        for iteration in &receipt.run.history {
            feed.extend(perigee.feed(&receipt.run.summary.id, iteration.number, 0)?);
        }
        Ok(Self { receipt, feed })
    }
}

pub fn text(WithFeed { receipt, feed }: &WithFeed) -> String {
    let (run, summary) = (&receipt.run, &receipt.run.summary);
    let models = Some(run.cost.models.join(", ")).filter(|all| !all.is_empty());
    let facts = [
        ("Task", Some(excerpt(&summary.task, 300))),
        ("Project", Some(summary.dir.display().to_string())),
        ("Branch", summary.branch.clone()),
        ("Commit", summary.commit.clone()),
        ("PR", summary.pull_request.clone()),
        (
            if summary.agent == AgentKind::Ide { "Window" } else { "Agent" },
            Some(run.window.clone()),
        ),
        ("Sign-in", words::sign_in(summary)),
        ("Model", models.or(summary.model.clone())),
        ("Until", Some(condition(summary))),
        ("Time", Some(words::time(summary.started_at, summary.ended_at))),
        ("Tokens", Some(words::tokens_in_full(&run.cost))),
        ("Cost", words::dollars_in_full(run)),
        ("Quota", words::has_quota(summary).then(|| words::quota(&run.cost))),
    ];
    let mut text = format!("Run {}, {}\n\n", summary.id, ending(summary));
    text.extend(
        facts
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{:<8} {}\n", format!("{name}:"), value?))),
    );
    let tasks = summary.tasks.iter();
    text += &section(
        "Tasks",
        tasks.map(|it| format!("[{}] {}", if it.done { 'x' } else { ' ' }, it.title)),
    );
    if !run.first_checks.is_empty() {
        text += &section("Before the first prompt", run.first_checks.iter().map(check));
        text += &approvals(run, 0);
    }
    text.extend(run.history.iter().map(|one| iteration(run, one, feed)));
    text += &section("Checks after an undo", run.rechecks.iter().map(check));
    let waiting = run.notes.iter().filter(|note| note.iteration.is_none());
    text += &section("Notes for the next prompt", waiting.map(|note| excerpt(&note.text, 300)));
    text += &section("Changes to existing tests", receipt.test_changes());
    text += &side_by_side::texts(run.findings.iter().flatten());
    text += &section("Warnings", receipt.warnings());
    text + &section("To see more", commands(receipt))
}

fn iteration(run: &Run, iteration: &Iteration, feed: &[FeedEntry]) -> String {
    let Iteration { number, cost, work, .. } = iteration;
    let task = iteration.task.as_ref().map(|task| format!(": {task}")).unwrap_or_default();
    let prompts = (iteration.prompts > 1).then(|| format!(", {} prompts", iteration.prompts));
    let mut text = format!(
        "\nIteration {number}{task} ({}{})\n",
        words::time(iteration.started_at, iteration.ended_at),
        prompts.unwrap_or_default()
    );
    if run.summary.agent == AgentKind::Conversation {
        text += &format!("  Your prompt: {}\n", excerpt(&iteration.prompt, 300));
    }
    let notes = run.notes.iter().filter(|note| note.iteration == Some(*number));
    text.extend(notes.map(|note| format!("  Your note: {}\n", excerpt(&note.text, 300))));
    let entries = Vec::from_iter(feed.iter().filter(|entry| entry.iteration == *number));
    text += &feed::summary(&entries, MOST_LINES);
    text += &approvals(run, *number);
    text.extend(iteration.answer.iter().map(|answer| format!("  The agent:\n{}", tail(answer))));
    text.extend(
        iteration.note.iter().map(|note| format!("  For the next prompt:\n{}", tail(note))),
    );
    text += &format!("  Changes: {}\n", words::changes(work.as_ref()));
    let changes = work.iter().flat_map(|work| &work.changes).take(MOST_LINES);
    text.extend(
        changes.map(|change| format!("    {} {}\n", words::name(change.kind), change.path)),
    );
    text.extend(
        iteration
            .checks
            .iter()
            .map(|result| format!("  {}\n{}", check(result), tail(&result.output))),
    );
    if let Some(original) = work.as_ref().and_then(|work| work.original_check.as_ref()) {
        text += &format!("  With the tests as first written: {}\n", check(original));
        if !original.has_passed() {
            text += &tail(&original.output);
        }
    }
    text + &format!("  {}\n", words::spent(run, cost))
}

fn commands(receipt: &Receipt) -> Vec<String> {
    let (id, count) = (&receipt.run.summary.id, receipt.run.summary.iterations);
    let mut lines = Vec::new();
    if receipt.undoable && count > 0 {
        lines.push(format!("perigee loop diff {id} --stat"));
        lines.push(format!("perigee loop diff {id} {count}"));
    }
    for link in &receipt.links {
        lines.extend(link.on_disk.then(|| format!("perigee history show {}", link.conversation)));
        lines.extend(link.trace.iter().map(|file| format!("perigee trace open {file:?}")));
    }
    lines
}

pub fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let list: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if list.is_empty() { list } else { format!("\n{title}\n{list}") }
}

fn approvals(run: &Run, number: u32) -> String {
    let within = run.approvals.iter().filter(|one| one.iteration == Some(number));
    within.map(|one| format!("  {}\n", approval(one))).collect()
}

pub fn tail(text: &str) -> String {
    let skipped = text.lines().count().saturating_sub(MOST_LINES);
    let gap = (skipped > 0).then(|| format!("    … {skipped} more lines in --json\n"));
    gap.into_iter().chain(text.lines().skip(skipped).map(|line| format!("    {line}\n"))).collect()
}
