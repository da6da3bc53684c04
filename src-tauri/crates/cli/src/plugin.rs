//! `plugin install`, `uninstall` and `status`.

use clap::Subcommand;
use perigee_core::plugin::{PartState, PluginStatus};
use perigee_core::{Perigee, Result};
use serde::Serialize;

use crate::output::Output;
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Install the plugin, and a status line in agy that reports the quota. Your own status line
    /// still shows
    #[command(after_help = "Example:\n  perigee plugin install --remove-original")]
    Install {
        /// Remove antigravity-cli-check-usage-plugin without asking. `perigee plugin uninstall`
        /// restores it
        #[arg(long)]
        remove_original: bool,
    },
    /// Remove the plugin, and restore the settings and any plugin that it replaced
    #[command(after_help = "Example:\n  perigee plugin uninstall")]
    Uninstall,
    /// Show whether the plugin and its status line are installed
    #[command(after_help = "Example:\n  perigee plugin status --json")]
    Status,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    status: PluginStatus,
    notes: Vec<String>,
}

pub fn run(command: &Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    let notes = match *command {
        Command::Install { remove_original } => install(&perigee, remove_original)?,
        Command::Uninstall => perigee.uninstall_plugin().map(|()| Vec::new())?,
        Command::Status => Vec::new(),
    };
    let report = Report { status: perigee.plugin_status()?, notes };
    output.result(&report, || describe(&report));
    Ok(())
}

fn install(perigee: &Perigee, remove_original: bool) -> Result<Vec<String>> {
    let mut notes = perigee.install_plugin()?;
    let agrees = || {
        let question = "Perigee replaces antigravity-cli-check-usage-plugin. Remove it? [y/N]";
        terminal::is_interactive()
            && terminal::ask(question).is_some_and(|it| terminal::is_yes(&it))
    };
    if perigee.plugin_status()?.original.is_some() {
        notes.push(if remove_original || agrees() {
            perigee.remove_original_plugin()?;
            "The original plugin is removed. `perigee plugin uninstall` brings it back.".into()
        } else {
            "To remove the original plugin: perigee plugin install --remove-original".into()
        });
    }
    Ok(notes)
}

fn describe(Report { status, notes }: &Report) -> String {
    let word = |state| match state {
        PartState::On => "on",
        PartState::Off => "turned off in Antigravity",
        PartState::Outdated => "outdated; run `perigee plugin install`",
        PartState::Missing => "not installed",
        PartState::Unknown => "unknown",
    };
    let mut lines = vec![
        format!("Plugin:       {}", word(status.hook)),
        format!("Status line:  {}", word(status.status_line)),
    ];
    lines.extend(status.original.iter().map(|it| format!("Old plugin:   {}", it.folder.display())));
    lines.extend(status.problem.iter().map(ToString::to_string));
    [&lines[..], notes].concat().join("\n")
}
