//! `loop start` and `loop resume`: giving a run its process.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use perigee_core::{
    Code, IfPassing, MAX_ITERATIONS, Perigee, Problem, Result, RunRequest, RunSummary, Until,
    process,
};

use crate::ide::Port;
use crate::output::Output;
use crate::{follow, terminal};

const LAUNCH_TIME: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Start {
    /// What the agent should do
    task: String,
    /// The project's folder
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// What ends the run [default: tests, or the --check command]
    #[arg(long, ignore_case = true)]
    until: Option<Condition>,
    /// The command that must succeed, in place of the detected one
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// From 1 to 100 [default: 10, or as in the settings]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_ITERATIONS)))]
    max_iterations: Option<u32>,
    /// What to do if the check passes before the first prompt [default: ask at a terminal, else go-on]
    #[arg(long, ignore_case = true)]
    if_passing: Option<Passing>,
    /// What does the work
    #[arg(long, value_parser = ["ide"], default_value = "ide")]
    agent: String,
    #[command(flatten)]
    port: Port,
    /// The window's id or title, if the project does not tell which
    #[arg(long, value_name = "ID")]
    window: Option<String>,
    /// Leave the run going in the background
    #[arg(long)]
    detach: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Condition {
    Tests,
    Build,
    Done,
}

#[derive(Clone, Copy, ValueEnum)]
enum Passing {
    Ask,
    GoOn,
    Stop,
}

pub async fn start(perigee: &Perigee, start: Start, output: Output) -> Result<ExitCode> {
    let until = match start.until {
        None if start.check.is_some() => Until::Custom,
        None | Some(Condition::Tests) => Until::Tests,
        Some(Condition::Build) => Until::Build,
        Some(Condition::Done) => Until::Done,
    };
    let if_passing = match start.if_passing {
        None if terminal::is_interactive() && !start.detach => IfPassing::Ask,
        None | Some(Passing::GoOn) => IfPassing::GoOn,
        Some(Passing::Ask) => IfPassing::Ask,
        Some(Passing::Stop) => IfPassing::Stop,
    };
    let Start { task, dir, check, max_iterations, port: Port { port }, window, detach, .. } = start;
    let request = RunRequest { task, dir, until, check, max_iterations, port, window, if_passing };
    let run = match perigee.create_run(request.clone()).await {
        Err(problem) if problem.code == Code::AmbiguousWindow && terminal::is_interactive() => {
            output.progress(&problem.message);
            let window = Some(pick_window(perigee, port, output).await?.ok_or(problem)?);
            perigee.create_run(RunRequest { window, ..request }).await?
        }
        created => created?,
    };
    if let Some(count @ 1..) = perigee.project(&run.dir).await?.uncommitted {
        let paths = if count == 1 { "path" } else { "paths" };
        output.progress(&format!(
            "warning: {count} uncommitted {paths} will be mixed with the agent's changes."
        ));
    }
    resume(perigee, &run.id, detach, output).await
}

async fn pick_window(
    perigee: &Perigee,
    port: Option<u16>,
    output: Output,
) -> Result<Option<String>> {
    let windows = perigee.windows(port).await?;
    for (number, window) in (1..).zip(&windows) {
        output.progress(&format!("  {number}. {}", window.title));
    }
    let number = terminal::ask("Which one?").and_then(|answer| answer.parse::<usize>().ok());
    Ok(number
        .and_then(|number| windows.get(number.checked_sub(1)?))
        .map(|window| window.id.clone()))
}

pub async fn resume(perigee: &Perigee, id: &str, detach: bool, output: Output) -> Result<ExitCode> {
    let id = &perigee.run_summary(id)?.id;
    if perigee.resume(id)? {
        if !detach {
            return follow::drive(perigee, id, output).await;
        }
        launch(perigee, id).await?;
    }
    let run: RunSummary = perigee.run_summary(id)?;
    output.result(&run, || {
        format!("Run {id} goes on in the background. See it with `perigee loop show {id}`.")
    });
    Ok(ExitCode::SUCCESS)
}

/// Starts a process that outlives this one and its group, and waits until it has the run.
async fn launch(perigee: &Perigee, id: &str) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        let fix = format!("Run `perigee loop resume {id}` in a terminal to see why.");
        Problem::new(Code::StartFailed, format!("The run's process did not start: {cause}."), fix)
    };
    let mut command = Command::new(std::env::current_exe().map_err(|e| failed(&e))?);
    command.args(["loop", "resume", id]);
    process::spawn_detached(command).map_err(|e| failed(&e))?;
    let began = Instant::now();
    while !perigee.is_driven(id) && perigee.run_summary(id)?.outcome.is_none() {
        if began.elapsed() > LAUNCH_TIME {
            return Err(failed(&"it never took the run up"));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}
