//! `perigee trace install`, `uninstall` and `status`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::Timestamp;
use perigee_core::{Code, Perigee, Result, Shadow, ShadowRequest, ShadowState, ShadowStatus};
use serde_json::json;

use crate::output::Output;
use crate::{terminal, wording};

#[derive(Subcommand)]
pub enum Command {
    /// Trace the IDE, through a shadow copy of its extension
    #[command(after_help = "Examples:\n  perigee trace install\n  perigee trace install --verbose")]
    Install(Install),
    /// Stop tracing the IDE, and put its folders back as they were
    #[command(after_help = "Example:\n  perigee trace uninstall")]
    Uninstall,
    /// Show whether the IDE is being traced
    #[command(after_help = "Example:\n  perigee trace status --json")]
    Status,
}

#[derive(Args)]
pub struct Install {
    /// Record every channel of the language server, not only model calls
    #[arg(long)]
    verbose: bool,
    /// The IDE's folder, .app or executable [default: every IDE that is found]
    #[arg(long, value_name = "DIR")]
    app: Option<PathBuf>,
    /// Set the shadow of antigravity-trace aside, until the uninstall
    #[arg(long)]
    replace_original: bool,
}

pub fn run(command: Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    let status = match command {
        Command::Install(options) => install(&perigee, options)?,
        Command::Status => perigee.shadow_status()?,
        Command::Uninstall => {
            let removed = perigee.uninstall_shadow()?;
            output.result(&json!({ "installed": false, "removed": removed }), || match removed {
                true => "The shadow is removed. Reload Antigravity's open windows.".into(),
                false => "No shadow of Perigee's was installed.".into(),
            });
            return Ok(());
        }
    };
    output.result(&status, || {
        let mut parts: Vec<_> = status.shadows.iter().map(describe).collect();
        parts.push(match status.installed {
            true => format!("Traces are in {}.", perigee.folders().traces().display()),
            false => "The IDE is not traced. Turn that on with `perigee trace install`.".into(),
        });
        parts.join("\n")
    });
    Ok(())
}

fn install(perigee: &Perigee, options: Install) -> Result<ShadowStatus> {
    let Install { verbose, app, replace_original } = options;
    let request = ShadowRequest { app, verbose, replace_original };
    perigee.install_shadow(&request).or_else(|problem| {
        let question = format!("{} Set it aside until you uninstall? [y/N]", problem.message);
        let agreed = problem.code == Code::OriginalInstalled
            && terminal::is_interactive()
            && terminal::ask(&question).is_some_and(|answer| terminal::is_yes(&answer));
        match agreed {
            true => perigee.install_shadow(&ShadowRequest { replace_original: true, ..request }),
            false => Err(problem),
        }
    })
}

fn describe(shadow: &Shadow) -> String {
    let when = |time: Option<Timestamp>| match time {
        Some(time) => wording::local(time, "%F %T"),
        None => "never".to_owned(),
    };
    let mut lines = vec![format!("{}: {}", shadow.name, shadow.summary)];
    lines.push(format!("Folder     {}", shadow.folder.display()));
    if shadow.state != ShadowState::Original {
        let records = if shadow.verbose { "every channel" } else { "model calls" };
        lines.push(format!("Records    {records}"));
        lines.push(format!("Loaded     {}", when(shadow.loaded_at)));
        lines.push(format!("Last call  {}", when(shadow.last_call)));
    }
    lines.extend(shadow.gap.iter().map(|gap| format!("Gap        {gap}")));
    lines.extend(shadow.advice.clone());
    lines.join("\n  ")
}
