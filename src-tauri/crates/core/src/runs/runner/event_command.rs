//! The user's command that is told when a run needs them, and when it ends.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;
use perigee_base::process::{self, Changes, Tree};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::task::JoinHandle;

use crate::runs::sign_in::withheld_variables;
use crate::runs::{RunSummary, excerpt};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct EventCommand {
    command: String,
    /// It runs here and not in the project, whose files the agent writes.
    home: PathBuf,
    /// Each waits for the one before, so that they arrive in order.
    latest: Option<JoinHandle<()>>,
}

impl EventCommand {
    pub fn new(command: &str, home: &Path) -> Self {
        Self { command: command.trim().to_owned(), home: home.to_owned(), latest: None }
    }

    /// Never holds the run up, and never fails it.
    pub fn tell(&mut self, event: &str, run: &RunSummary) {
        if self.command.is_empty() {
            return;
        }
        let line = json!({
            "event": event,
            "at": Timestamp::now(),
            "id": run.id,
            "status": run.status,
            "outcome": run.outcome,
            "message": run.activity,
            "fix": run.problem.as_ref().map(|problem| &problem.fix),
            "task": excerpt(&run.task, 200),
            "dir": run.dir.to_string_lossy(),
            "iterations": run.iterations,
        });
        let (command, home, before) = (self.command.clone(), self.home.clone(), self.latest.take());
        let variables = withheld_variables(run.sign_in);
        self.latest = Some(tokio::spawn(async move {
            if let Some(before) = before {
                let _ = before.await;
            }
            let told = tokio::time::timeout(
                TIME_LIMIT,
                run_with(&command, &home, &variables, format!("{line}\n")),
            );
            if let Err(error) = told.await.unwrap_or_else(|late| Err(late.into())) {
                tracing::warn!("The command in loop.on_event failed: {error}");
            }
        }));
    }

    pub async fn finish(&mut self) {
        if let Some(latest) = self.latest.take() {
            let _ = latest.await;
        }
    }
}

async fn run_with(command: &str, dir: &Path, variables: &Changes, input: String) -> io::Result<()> {
    let mut shell = process::shell(command);
    shell.current_dir(dir).env("PATH", process::login_path().await);
    process::set_variables(shell.as_std_mut(), variables);
    shell.stdout(Stdio::null()).stderr(Stdio::null());
    let mut tree = Tree::spawn_with_input(shell)?;
    if let Some(mut stdin) = tree.stdin() {
        // A command need not read it.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    let status = tree.wait().await?;
    if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) }
}
