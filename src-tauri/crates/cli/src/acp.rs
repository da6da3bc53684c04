//! `acp`, and `models`.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use perigee_core::bridge::{BridgeRequest, BridgeSession};
use perigee_core::{Perigee, Result};

use crate::output::Output;
use crate::start::SignInChoice;
use crate::{editors, signals, terminal};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    /// Leave out the parts of an answer that only say "I will …"
    #[arg(long, visible_alias = "skip-naration")]
    skip_narration: bool,
    /// Record the model calls
    #[arg(long)]
    trace: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Args)]
pub struct Models {
    /// How agy signs in [default: account, or as in the settings]
    #[arg(long, value_name = "WAY", ignore_case = true)]
    sign_in: Option<SignInChoice>,
}

#[derive(Subcommand)]
enum Command {
    /// Set up an editor to use agy through Perigee
    #[command(subcommand, after_help = "Example:\n  perigee acp setup zed")]
    Setup(editors::Host),
    /// List the sessions that editors have open
    #[command(after_help = "Example:\n  perigee acp sessions")]
    Sessions,
}

/// The command line. Under the name `agy-acp` the program is the bridge.
pub fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    let name = words.first().and_then(|first| Path::new(first).file_stem());
    if name.is_some_and(|name| name.eq_ignore_ascii_case("agy-acp")) {
        words.splice(..1, ["perigee".into(), "acp".into()]);
    }
    words
}

pub async fn run(options: Options, output: Output, viewer: &'static str) -> Result<ExitCode> {
    match options.command {
        Some(Command::Setup(host)) => editors::run(&host, output).await?,
        Some(Command::Sessions) => {
            let sessions = Perigee::open()?.bridge_sessions()?;
            output.result(&sessions, || {
                if sessions.is_empty() {
                    "No editor has a session open. `perigee acp setup` connects one.".into()
                } else {
                    sessions.iter().map(session).collect()
                }
            });
        }
        None => {
            let tell = |text: &str| Output::new(false).progress(&format!("perigee: {text}"));
            if terminal::is_interactive() {
                tell(
                    "Waiting for ACP messages from an editor. To connect one, run `perigee acp \
                     setup`.",
                );
            }
            let hung_up = signals::hung_up();
            let until = async {
                tokio::select! { () = hung_up => {}, Ok(()) = tokio::signal::ctrl_c() => {} }
            };
            let request =
                BridgeRequest { skip_narration: options.skip_narration, trace: options.trace };
            // Stdout is the editor's, with or without --json.
            if let Err(problem) =
                perigee_core::bridge::serve_editor(request, viewer, tell, until).await
            {
                return Ok(Output::new(false).problem(&problem));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn session(session: &BridgeSession) -> String {
    format!(
        "{}  {}  {}  {}\n",
        if session.busy { "working" } else { "idle   " },
        session.editor.as_deref().unwrap_or("An editor"),
        session.dir.display(),
        session.title.as_deref().unwrap_or("(no prompt yet)"),
    )
}

pub async fn models(options: Models, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    let agy = match options.sign_in {
        Some(choice) => perigee.agy_signed_in_with(choice.into()).await?,
        None => perigee.agy().await?,
    };
    let models = agy.models;
    let width = models.iter().map(|model| model.id.chars().count()).max().unwrap_or(0);
    output.result(&models, || {
        models.iter().map(|it| format!("{:width$}  {}\n", it.id, it.label)).collect()
    });
    Ok(())
}
