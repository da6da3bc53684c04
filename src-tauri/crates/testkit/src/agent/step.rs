//! The things that a scripted agent can do in a turn.

use std::fs;
use std::future::pending;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::engine::{Engine, Runner};
use super::gate::Gate;
use crate::window::ActiveTurn;
use crate::window::state::{Item, fresh_number};
use crate::{Answer, PromptKind};

pub(crate) const QUOTA_ROW: &str =
    "Individual quota reached. Please upgrade your subscription to increase your limits.";

/// The panel shows the agent as busy from step to step, unless a step says otherwise.
#[derive(Clone)]
pub struct Step(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Think(String),
    Say(String),
    Write {
        file: String,
        contents: String,
    },
    Busy(Duration),
    LookIdle(Duration),
    Progress(Duration),
    Hang(String),
    Wait(Gate),
    Ask(PromptKind, String),
    PendingEdits,
    Fail(usize),
    QuotaRow(String),
    QuotaBanner,
    Background(String, Option<Duration>),
    BlockedSubagent(Gate),
    Engine(Runner),
    #[cfg(unix)]
    Agy(crate::agy::Act),
}

impl Step {
    pub fn think(text: &str) -> Self {
        Self(Kind::Think(text.into()))
    }

    /// Streams Markdown into the panel, in a few pieces.
    pub fn say(markdown: &str) -> Self {
        Self(Kind::Say(markdown.into()))
    }

    /// Really writes `file`, a path within the project.
    pub fn write(file: &str, contents: &str) -> Self {
        Self(Kind::Write { file: file.into(), contents: contents.into() })
    }

    /// Shows nothing new, apart from the panel's own timers.
    pub fn busy(time: Duration) -> Self {
        Self(Kind::Busy(time))
    }

    /// Shows no sign of being busy.
    pub fn look_idle(time: Duration) -> Self {
        Self(Kind::LookIdle(time))
    }

    /// Shows a new tool row five times a second.
    pub fn progress(time: Duration) -> Self {
        Self(Kind::Progress(time))
    }

    /// Shows `command` as running until the turn is stopped.
    pub fn hang(command: &str) -> Self {
        Self(Kind::Hang(command.into()))
    }

    /// Stays busy until the gate opens.
    pub fn wait(gate: &Gate) -> Self {
        Self(Kind::Wait(gate.clone()))
    }

    /// Waits for approval, and goes on whatever the answer. The command is never really run.
    pub fn ask_to_run(command: &str) -> Self {
        Self(Kind::Ask(PromptKind::Command, command.into()))
    }

    pub fn ask_to_read(path: &str) -> Self {
        Self(Kind::Ask(PromptKind::ReadFile, path.into()))
    }

    pub fn ask_to_write(path: &str) -> Self {
        Self(Kind::Ask(PromptKind::WriteFile, path.into()))
    }

    pub fn ask_to_open(url: &str) -> Self {
        Self(Kind::Ask(PromptKind::Url, url.into()))
    }

    /// An MCP tool, as `server/tool`.
    pub fn ask_to_call(tool: &str) -> Self {
        Self(Kind::Ask(PromptKind::Mcp, tool.into()))
    }

    /// Waits for an option to be chosen, or for Skip.
    pub fn question(text: &str) -> Self {
        Self(Kind::Ask(PromptKind::Question, text.into()))
    }

    /// Looks idle until Proceed is clicked. A new message ends the turn instead.
    pub fn plan(summary: &str) -> Self {
        Self(Kind::Ask(PromptKind::Plan, summary.into()))
    }

    /// Shows "Accept all" and goes on, where [`crate::Generation::holds_edits`].
    pub fn pending_edits() -> Self {
        Self(Kind::PendingEdits)
    }

    /// Fails `times` times, each time looking idle until Retry is clicked. Dismiss or a new
    /// message ends the turn instead.
    pub fn fail(times: usize) -> Self {
        Self(Kind::Fail(times))
    }

    /// Ends the turn with an error row that says it resets in, say, `"167h44m48s"`.
    pub fn quota_row(resets_in: &str) -> Self {
        Self(Kind::QuotaRow(resets_in.into()))
    }

    /// Ends the turn with a banner that offers paid credits.
    pub fn quota_banner() -> Self {
        Self(Kind::QuotaBanner)
    }

    /// Goes on, with "1 task running" shown for `time`.
    pub fn background(command: &str, time: Duration) -> Self {
        Self(Kind::Background(command.into(), Some(time)))
    }

    pub fn background_for_ever(command: &str) -> Self {
        Self(Kind::Background(command.into(), None))
    }

    /// Goes on, with "1 subagent blocked" shown until the gate opens.
    pub fn blocked_subagent(gate: &Gate) -> Self {
        Self(Kind::BlockedSubagent(gate.clone()))
    }

    /// Hands the turn's message to the real engine, and shows its steps.
    pub fn engine(engine: &Engine) -> Self {
        Self(Kind::Engine(engine.runner()))
    }

    /// Breaks if the turn ends here.
    pub(crate) async fn take(self, turn: &ActiveTurn) -> ControlFlow<()> {
        match self.0 {
            Kind::Think(text) => turn.add(Item::Thinking { text }),
            Kind::Say(text) => say(turn, &text).await,
            Kind::Write { file, contents } => write(turn, file, &contents).await,
            Kind::Busy(time) => sleep(time).await,
            Kind::LookIdle(time) => turn.look_idle(time).await,
            Kind::Progress(time) => progress(turn, time).await,
            Kind::Hang(command) => {
                turn.add(Item::Command { command, output: String::new(), exit_code: None });
                pending().await
            }
            Kind::Wait(gate) => gate.pass().await,
            Kind::Ask(kind, subject) => ask(turn, kind, &subject).await,
            Kind::PendingEdits => {
                if turn.options().generation.holds_edits() {
                    turn.show(PromptKind::Edits, "1 File With Changes");
                }
            }
            Kind::Fail(times) => return fail(turn, times).await,
            Kind::QuotaRow(time) => {
                turn.add(Item::Error { text: format!("{QUOTA_ROW} Resets in {time}.") });
                return Break(());
            }
            Kind::QuotaBanner => {
                turn.show(PromptKind::Quota, "Baseline model quota reached");
                return Break(());
            }
            Kind::Background(name, Some(time)) => turn.start_task(name, false, sleep(time)),
            Kind::Background(name, None) => turn.start_task(name, false, pending::<()>()),
            Kind::BlockedSubagent(gate) => turn.start_task("Researcher".into(), true, gate.pass()),
            Kind::Engine(runner) => return runner.run(turn).await,
            #[cfg(unix)]
            Kind::Agy(_) => panic!("only agy takes this step"),
        }
        Continue(())
    }
}

async fn say(turn: &ActiveTurn, text: &str) {
    let Some(index) = turn.change_items(|items| items.len()) else { return };
    for third in 1..=3 {
        let text = text[..text.ceil_char_boundary(text.len() * third / 3)].to_owned();
        turn.change_items(|items| {
            items.truncate(index);
            items.push(Item::Answer { text });
        });
        sleep(Duration::from_millis(20)).await;
    }
}

async fn write(turn: &ActiveTurn, file: String, contents: &str) {
    let path = turn.project().join(&file);
    // Under the turn's lock, so that nothing is written after a stop.
    turn.change_items(|items| {
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        items.push(match folder.and_then(|()| fs::write(&path, contents)) {
            Ok(()) => Item::Tool { verb: "Edited", subject: file },
            Err(error) => Item::Error { text: format!("Cannot write {file}: {error}") },
        });
    });
    turn.look_idle(turn.options().idle_between_tools).await;
}

async fn progress(turn: &ActiveTurn, time: Duration) {
    let started = Instant::now();
    while started.elapsed() < time {
        turn.add(Item::Tool { verb: "Analyzed", subject: format!("part-{}.sh", fresh_number()) });
        sleep(Duration::from_millis(200)).await;
    }
}

async fn ask(turn: &ActiveTurn, kind: PromptKind, subject: &str) {
    let answer = turn.ask(kind, subject).await;
    if let (PromptKind::Command, Some((Answer::Allowed | Answer::AlwaysAllowed, command))) =
        (kind, answer)
    {
        turn.add(Item::Command { command, output: String::new(), exit_code: Some(0) });
        turn.look_idle(turn.options().idle_between_tools).await;
    }
}

async fn fail(turn: &ActiveTurn, times: usize) -> ControlFlow<()> {
    for _ in 0..times {
        match turn.ask(PromptKind::Error, "Agent terminated due to error").await {
            // The model is called again before it can fail again.
            Some((Answer::Allowed, _)) => sleep(Duration::from_millis(300)).await,
            _ => return Break(()),
        }
    }
    Continue(())
}
