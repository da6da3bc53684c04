//! The `perigee` command: a thin shell over `perigee_core`, with no GTK or WebKit.

mod account_risk;
mod acp;
mod amounts;
mod commit;
mod doctor;
mod editors;
mod export;
mod feed;
mod follow;
mod guard;
mod history;
mod hook;
mod ide;
mod install;
mod output;
mod plugin;
mod project;
mod quota;
mod receipt;
mod relaunch;
mod resume;
mod review;
mod run_list;
mod runs;
mod side_by_side;
mod signals;
mod start;
mod status;
mod table;
mod terminal;
mod trace;
mod undo;
mod uninstall;
mod usage;
mod verify;
mod watch;
mod wording;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use output::Output;
use perigee_core::{Code, Perigee, Problem, Result};
use tokio::runtime::{Builder, Runtime};

/// Keeps Google Antigravity's agent working until the tests pass.
#[derive(Parser)]
#[command(
    name = "perigee",
    version,
    after_help = "Example:\n  perigee loop start \"Make the tests pass\""
)]
struct Cli {
    /// Print the result or the error as JSON on stdout
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a perigee.toml with the project's checks, for the team to share
    #[command(after_help = "Examples:\n  perigee init\n  perigee init --check 'make test'")]
    Init(project::Init),
    /// Run the agent in a loop until the check passes, then review, undo or commit its work
    #[command(subcommand, after_help = "Example:\n  perigee loop start \"Make the tests pass\"")]
    Loop(runs::Command),
    /// Show active runs, requests that wait for your answer, and the quota
    #[command(after_help = "Example:\n  perigee status")]
    Status,
    /// Make each turn of your own conversations undoable, and run the check when the agent stops
    #[command(subcommand, after_help = "Examples:\n  perigee guard on\n  perigee guard verify")]
    Guard(guard::Command),
    /// Verify that a working tree or branch passes its tests without weakening them
    #[command(
        after_help = "Examples:\n  perigee verify\n  perigee verify --base origin/main --markdown"
    )]
    Verify(verify::Options),
    /// Show Antigravity's windows, auto-accept in them, or relaunch it with a debugging port
    #[command(subcommand, after_help = "Example:\n  perigee ide status")]
    Ide(ide::Command),
    /// Record model calls, and read the traces
    #[command(subcommand, after_help = "Example:\n  perigee trace list")]
    Trace(trace::Command),
    /// List, search and show Antigravity's conversations
    #[command(subcommand, after_help = "Example:\n  perigee history search \"leap year\"")]
    History(history::Command),
    /// Show token usage by day, model, project or conversation
    #[command(after_help = "Examples:\n  perigee usage --by project --since 7d\n  \
        perigee usage --drop gemini-5h --since 2h")]
    Usage(usage::Command),
    /// Install or remove the plugin, which warns before quota runs out and which the guard needs
    #[command(subcommand, after_help = "Example:\n  perigee plugin install")]
    Plugin(plugin::Command),
    #[command(hide = true)]
    Hook(hook::Hook),
    #[command(hide = true)]
    Statusline(hook::Statusline),
    /// Show how much quota is left
    #[command(after_help = "Example:\n  perigee quota --watch --json")]
    Quota(quota::Options),
    /// Use agy from Zed or another editor that supports the Agent Client Protocol (ACP)
    #[command(after_help = "Examples:\n  perigee acp setup zed\n  perigee acp --skip-narration")]
    Acp(acp::Options),
    /// List agy's models
    #[command(after_help = "Example:\n  perigee models")]
    Models(acp::Models),
    /// Start the tray at login, or put the `perigee` command on PATH
    #[command(subcommand, after_help = "Example:\n  perigee setup login on")]
    Setup(install::Command),
    /// Print a tab completion script for your shell
    #[command(after_help = "Example:\n  perigee completions zsh")]
    Completions(install::Completions),
    /// Undo every change that Perigee made outside its own folders
    #[command(after_help = "Examples:\n  perigee uninstall --dry-run\n  perigee uninstall --yes")]
    Uninstall(uninstall::Options),
    /// Show a project's test and build commands
    #[command(after_help = "Example:\n  perigee detect ~/src/shop --json")]
    Detect(project::Detect),
    /// Test whether auto-accept would allow a command
    #[command(subcommand, after_help = "Example:\n  perigee policy check 'git push --force'")]
    Policy(project::Policy),
    /// Find problems with your setup, and show how to fix them
    #[command(
        after_help = "Examples:\n  perigee doctor --fix\n  perigee doctor --report report.txt"
    )]
    Doctor(doctor::Options),
    /// Send finished runs to an OpenTelemetry collector
    #[command(after_help = "Example:\n  perigee export --otlp http://localhost:4318")]
    Export(export::Options),
}

/// `viewer` is the page with which trace files begin.
pub fn main(viewer: &'static str) -> ExitCode {
    perigee_core::traces::enter_shim(viewer);
    if let Some(code) = hook::quick_path() {
        return code;
    }
    let cli = match Cli::try_parse_from(acp::arguments()) {
        Ok(cli) => cli,
        Err(error) => return wrong_usage(&error),
    };
    let output = Output::new(cli.json);
    if matches!(cli.command, Command::Acp(_)) {
        perigee_system::heap::share_between_threads();
    }
    let runtime = runtime_for(&cli.command);
    let result = runtime.and_then(|runtime| {
        let result = runtime.block_on(run(cli.command, output, viewer));
        runtime.block_on(perigee_core::end_all_agents());
        // A question that was left unanswered must not hold up the exit.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|problem| output.problem(&problem))
}

/// Makes the runtime. Runs and auto-accept get a worker, so that their other tasks go on while one
/// waits for the store. The rest stay on one thread, which starts sooner and takes less memory.
fn runtime_for(command: &Command) -> Result<Runtime> {
    let mut builder = match command {
        Command::Loop(_) | Command::Ide(_) => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    builder.worker_threads(1).enable_all().build().map_err(|error| {
        let message = format!("Could not start: {error}.");
        Problem::new(Code::Io, message, "Close some programs and try again.")
    })
}

async fn run(command: Command, output: Output, viewer: &'static str) -> Result<ExitCode> {
    match command {
        Command::Loop(command) => {
            tell_of_lost_runs(&command, output).await?;
            return runs::run(command, output).await;
        }
        Command::Verify(options) => return verify::run(options, output).await,
        Command::Trace(command) => return trace::run(command, output, viewer).await,
        Command::Status => status::run(output).await?,
        Command::Guard(command) => return guard::run(command, output).await,
        Command::Ide(command) => ide::run(command, output).await?,
        Command::History(command) => history::run(command, output)?,
        Command::Usage(command) => usage::run(command, output)?,
        Command::Plugin(command) => plugin::run(&command, output)?,
        Command::Hook(options) => return Ok(hook::run(options)),
        Command::Statusline(options) => return Ok(hook::status_line(options, output)),
        Command::Quota(options) => return quota::run(&options, output).await,
        Command::Doctor(options) => return doctor::run(&options, output).await,
        Command::Export(options) => export::run(options, output)?,
        Command::Acp(options) => return acp::run(options, output, viewer).await,
        Command::Models(options) => acp::models(options, output).await?,
        Command::Setup(command) => install::run(command, output).await?,
        Command::Completions(options) => install::completions(&options, Cli::command(), output),
        Command::Uninstall(options) => return uninstall::run(&options, output).await,
        Command::Init(init) => project::init(init, output).await?,
        Command::Detect(detect) => project::detect(&detect, output).await?,
        Command::Policy(policy) => project::policy(&policy, output)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A killed run has no process left to tell of it, and an unreadable one is in no list.
async fn tell_of_lost_runs(command: &runs::Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    perigee.announce_interrupted_runs().await;
    perigee.record_unfinished_turns().await;
    if matches!(command, runs::Command::List(_)) {
        for sentence in perigee.unreadable_runs()? {
            output.progress(&format!("warning: {sentence}"));
        }
    }
    Ok(())
}

fn wrong_usage(error: &clap::Error) -> ExitCode {
    let wants_json =
        std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    if !wants_json || !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = perigee_core::runs::excerpt(cause, 500);
    Output::new(true).problem(&Problem::new(Code::Usage, message, "Add --help to see the usage."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn check(command: &clap::Command) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> =
                help.lines().map(str::trim).filter(|line| line.starts_with("perigee ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                // Every second piece is within quotes, and so one word.
                let pieces = example.split(['"', '\'']).enumerate();
                let words = pieces.flat_map(|(at, piece)| {
                    if at % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
                });
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
            for subcommand in command.get_subcommands() {
                check(subcommand);
            }
        }
        check(&Cli::command());
    }
}
