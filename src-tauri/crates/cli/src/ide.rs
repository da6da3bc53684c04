//! `ide`: Antigravity's windows and auto-accept.

use std::time::Duration;

use clap::{Args, Subcommand};
use perigee_core::{Perigee, Problem, Result};
use serde_json::json;

use crate::follow::Decisions;
use crate::output::Output;
use crate::{relaunch, terminal, wording};

#[derive(Subcommand)]
pub enum Command {
    /// List Antigravity's windows, and what the agent is doing in each
    #[command(after_help = "Example:\n  perigee ide status --json")]
    Status(Port),
    /// Auto-accept the requests that the approval policy allows, in all windows, until Ctrl-C
    #[command(after_help = "Example:\n  perigee ide accept --once")]
    Accept {
        #[command(flatten)]
        port: Port,
        /// Handle the requests that are pending now, then exit
        #[arg(long)]
        once: bool,
    },
    #[command(flatten)]
    App(relaunch::Command),
}

#[derive(Args)]
pub struct Port {
    /// Antigravity's debugging port, if it is not found by itself
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub port: Option<u16>,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    match command {
        Command::App(command) => relaunch::run(&perigee, command, output).await?,
        Command::Status(Port { port }) => {
            let windows = perigee.windows(port).await?;
            output.result(&json!({ "windows": windows }), || match &windows[..] {
                [] => "The port is open, but no window of Antigravity is behind it.".into(),
                windows => windows.iter().map(wording::window).collect::<Vec<_>>().join("\n"),
            });
        }
        Command::Accept { port: Port { port }, once: true } => {
            let decisions = perigee.accept_once(port).await?;
            output.result(&json!({ "decisions": decisions }), || match &decisions[..] {
                [] => "No request is waiting for approval, apart from any that a run or the tray \
                    handles."
                    .into(),
                decisions => decisions.iter().map(wording::approval).collect::<Vec<_>>().join("\n"),
            });
        }
        Command::Accept { port: Port { port }, once: false } => {
            accept(&perigee, port, output).await?
        }
    }
    Ok(())
}

/// Lists the windows at the terminal, and returns the id of the one that the user picks.
pub async fn pick_window(
    perigee: &Perigee,
    port: Option<u16>,
    output: Output,
) -> Result<Option<String>> {
    let windows = perigee.windows(port).await?;
    for (number, window) in (1..).zip(&windows) {
        let mut line = format!("  {number}. {}", window.title);
        if let Some(folders) = wording::folders(window) {
            line += &format!(", with {folders} open");
        }
        if let Some(remote) = &window.remote {
            line += &format!(" (on {remote})");
        }
        output.progress(&line);
    }
    let answer = terminal::ask("Type the number of the window to use, or press Enter to cancel:");
    let number = answer.and_then(|answer| answer.parse::<usize>().ok());
    let picked = number.and_then(|number| windows.get(number.checked_sub(1)?));
    Ok(picked.map(|window| window.id.clone()))
}

async fn accept(perigee: &Perigee, port: Option<u16>, output: Output) -> Result<()> {
    // What is wrong from the start is an error. Later on it is waited out.
    perigee.settings()?;
    perigee.windows(port).await?;
    output.progress(
        "Auto-accepting the requests that the approval policy allows. Press Ctrl-C to stop.",
    );
    let on_problem = |problem: Option<&Problem>| {
        output.progress(&problem.map_or("Connected again.".into(), Problem::to_string));
    };
    let mut decisions = Decisions::from_now(perigee, None)?;
    let report = async {
        loop {
            tokio::time::sleep(Duration::from_millis(300)).await;
            match decisions.news(perigee) {
                Ok(news) => {
                    for approval in &news {
                        output.progress(&wording::approval(approval));
                    }
                }
                Err(problem) => break problem,
            }
        }
    };
    tokio::select! {
        () = perigee.auto_accept(port, on_problem) => {}
        problem = report => return Err(problem),
        _ = tokio::signal::ctrl_c() => {}
    }
    output.result(&json!({ "stopped": true }), || "Stopped.".into());
    Ok(())
}
