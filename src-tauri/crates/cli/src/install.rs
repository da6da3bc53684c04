//! `setup login`, `setup path` and `completions`.

use clap::{Args, Subcommand, ValueEnum};
use clap_complete::Shell;
use perigee_core::install::{Setup, SetupState};
use perigee_core::{Perigee, Result};
use serde_json::json;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Start the tray at login. Without on or off, show the current state
    #[command(after_help = "Example:\n  perigee setup login on")]
    Login { switch: Option<Switch> },
    /// Put this command on PATH. Without on or off, show the current state
    #[command(after_help = "Example:\n  perigee setup path on")]
    Path {
        switch: Option<Switch>,
        /// Rename another program called `perigee`, and restore it when this is turned off
        #[arg(long)]
        replace: bool,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Args)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    let setup = match command {
        Command::Login { switch } => {
            if switch == Some(Switch::On) {
                announce(&perigee.login_item(), output);
            }
            switch.map_or(Ok(()), |switch| perigee.set_start_at_login(switch == Switch::On))?;
            perigee.login_item()
        }
        Command::Path { switch: Some(Switch::On), replace } => {
            announce(&perigee.cli_on_path().await, output);
            perigee.put_cli_on_path(replace).await?
        }
        Command::Path { switch, .. } => {
            switch.map_or(Ok(()), |_| perigee.take_cli_off_path())?;
            perigee.cli_on_path().await
        }
    };
    output.result(&setup, || describe(&setup));
    Ok(())
}

/// Says what is about to change.
pub fn announce(setup: &Setup, output: Output) {
    if matches!(setup.state, SetupState::Off | SetupState::Taken) {
        output.progress(&setup.summary);
    }
}

pub fn describe(setup: &Setup) -> String {
    match (setup.state, &setup.problem) {
        (_, Some(problem)) => problem.to_string(),
        (SetupState::Off, _) => format!("Off. What turning it on does:\n  {}", setup.summary),
        _ => setup.summary.clone(),
    }
}

pub fn completions(options: &Completions, mut command: clap::Command, output: Output) {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, "perigee", &mut script);
    let script = String::from_utf8_lossy(&script);
    let value = json!({ "shell": options.shell.to_string(), "script": script });
    output.result(&value, || script.to_string());
}
