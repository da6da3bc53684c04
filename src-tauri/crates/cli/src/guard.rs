//! `guard`: undo, a verified finish and a seat belt for the user's own conversations.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use perigee_core::guard::{CheckRequest, GuardStatus, GuardVerifyRequest, VerifiedProjectStatus};
use perigee_core::{Perigee, Result};
use serde::Serialize;
use serde_json::json;

use crate::output::Output;
use crate::signals::hung_up;
use crate::wording;

#[derive(Subcommand)]
pub enum Command {
    /// Make every turn of your own conversations undoable. Installs the plugin if needed
    #[command(after_help = "Example:\n  perigee guard on")]
    On,
    /// Stop taking checkpoints of your conversations and checking them
    #[command(after_help = "Example:\n  perigee guard off")]
    Off,
    /// Show which parts of the guard are on, and for which projects
    #[command(after_help = "Example:\n  perigee guard status")]
    Status,
    /// Run a project's check when the agent stops, and send new failures back to it
    #[command(after_help = "Examples:\n  perigee guard verify\n  \
        perigee guard verify --check 'npm test' --rounds 2\n  perigee guard verify --off")]
    Verify(Verify),
    /// Apply the approval policy to each tool call of your own conversations
    #[command(after_help = "Example:\n  perigee guard policy on")]
    Policy {
        #[arg(ignore_case = true)]
        state: Switch,
    },
    /// Check the turn at which an agent has stopped. The plugin runs this
    #[command(hide = true, after_help = "Example:\n  perigee guard check-turn 3f9a1c")]
    CheckTurn {
        run: String,
        #[arg(long, default_value = "")]
        model: String,
        #[arg(long)]
        last_round: bool,
    },
    /// Remove old checkpoints. The plugin runs this
    #[command(hide = true, after_help = "Example:\n  perigee guard tidy")]
    Tidy,
}

#[derive(Args)]
pub struct Verify {
    /// The project's folder
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// A command that must pass. Can be repeated [default: those of perigee.toml, or else the
    /// detected one]
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// How many times in one turn failures are sent back to the agent, from 0 to 10 [default: 3]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// Stop checking this project's turns
    #[arg(long, conflicts_with_all = ["check", "rounds"])]
    off: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    status: GuardStatus,
    notes: Vec<String>,
}

pub async fn run(command: Command, output: Output) -> Result<ExitCode> {
    let perigee = &Perigee::open()?;
    let notes = match command {
        Command::On => perigee.set_guard(true)?,
        Command::Off => perigee.set_guard(false)?,
        Command::Status => Vec::new(),
        Command::Policy { state } => perigee.set_guard_policy(state == Switch::On).await?,
        Command::Verify(options) => return verify(perigee, options, output).await,
        Command::CheckTurn { run, model, last_round } => {
            return perigee
                .check_guarded_turn(&CheckRequest { run, model, is_last_round: last_round })
                .await
                .map(|()| ExitCode::SUCCESS);
        }
        Command::Tidy => return perigee.tidy_guard().await.map(|()| ExitCode::SUCCESS),
    };
    let report = Report { status: perigee.guard_status()?, notes };
    output.result(&report, || describe(&report));
    Ok(ExitCode::SUCCESS)
}

async fn verify(perigee: &Perigee, options: Verify, output: Output) -> Result<ExitCode> {
    let Verify { dir, check, rounds, off } = options;
    if off {
        let stopped = perigee.stop_guard_verify(&dir).await?;
        output.result(&json!({ "dir": stopped }), || match &stopped {
            Some(dir) => format!("Turns in {} are no longer checked.", dir.display()),
            None => "Turns in this project were not being checked.".into(),
        });
        return Ok(ExitCode::SUCCESS);
    }
    let request = GuardVerifyRequest { dir, checks: check, rounds };
    let on_progress = |text: &str| output.progress(text);
    let hung_up = hung_up();
    // Dropping it ends the check.
    let begun = tokio::select! {
        begun = Box::pin(perigee.guard_verify(&request, &on_progress)) => begun?,
        _ = tokio::signal::ctrl_c() => return Ok(ExitCode::FAILURE),
        () = hung_up => return Ok(ExitCode::FAILURE),
    };
    output.result(&begun, || {
        let mut lines: Vec<_> = begun.first_checks.iter().map(wording::check).collect();
        lines.push(format!(
            "From now on, each turn that changes files is checked in {}",
            project(&begun.project)
        ));
        [lines, begun.notes.clone()].concat().join("\n")
    });
    Ok(ExitCode::SUCCESS)
}

fn project(project: &VerifiedProjectStatus) -> String {
    let rounds = match project.rounds {
        0 => "never sent back".to_owned(),
        1 => "sent back at most once".to_owned(),
        rounds => format!("sent back at most {rounds} times"),
    };
    let commands = project.commands.join("`, `");
    format!("{} with `{commands}`, and the agent is {rounds}.", project.dir.display())
}

fn describe(Report { status, notes }: &Report) -> String {
    let word = |on: bool| if on { "on" } else { "off" };
    let verifies = status.enabled && !status.verified.is_empty();
    let mut lines = vec![
        format!("Undo for every turn:  {}", word(status.enabled)),
        format!("Verified finish:      {}", word(verifies)),
    ];
    for verified in if verifies { &status.verified[..] } else { &[] } {
        lines.push(format!("  In {}", project(verified)));
        if let Some(commands) = &verified.changed_commands {
            lines.push(format!(
                "    Its perigee.toml now has other checks: `{}`. To agree to them, run `perigee guard verify` there.",
                commands.join("`, `")
            ));
        }
    }
    lines.push(format!("Seat belt:            {}", word(status.policy)));
    for folder in &status.skipped {
        lines.push(format!("The guard is off in {}. {}", folder.dir.display(), folder.reason));
    }
    if (status.enabled || status.policy) && !status.is_plugin_on {
        lines.push("The plugin is missing, outdated or turned off, so the guard does nothing. Run `perigee plugin install`.".into());
    } else if !status.enabled {
        lines.push("To be able to undo any turn, run `perigee guard on`.".into());
    } else if !verifies {
        lines.push("Undo a turn with `perigee loop undo --last`. To have a project's turns checked too, run `perigee guard verify` in it.".into());
    }
    [&lines[..], notes].concat().join("\n")
}
