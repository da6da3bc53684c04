//! `ide apps`, `ide relaunch` and `ide keep-cdp`: opening and closing the debugging port.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use perigee_core::apps::{AppStatus, RelaunchPlan, RelaunchRequest, TraceMode};
use perigee_core::preferences::Notice;
use perigee_core::traces::Recording;
use perigee_core::{Code, Perigee, Problem, Result};
use serde_json::json;

use crate::output::Output;
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// List the installs of Antigravity, and their debugging ports
    #[command(after_help = "Example:\n  perigee ide apps --json")]
    Apps,
    /// Restart Antigravity, to open or close its debugging port (CDP) or to turn tracing on or off
    #[command(
        after_help = "Examples:\n  perigee ide relaunch\n  perigee ide relaunch --no-cdp\n  \
        perigee ide relaunch --trace"
    )]
    Relaunch(Relaunch),
    /// Make the IDE open a debugging port however it is started, or undo that
    #[command(after_help = "Example:\n  perigee ide keep-cdp on")]
    KeepCdp {
        #[arg(ignore_case = true)]
        state: Switch,
        #[command(flatten)]
        which: Which,
    },
}

#[derive(Args)]
pub struct Relaunch {
    /// The port to open, or one of the next three if it is taken [default: one that is open
    /// already, else antigravity.port in the settings, else 9000]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Start it without a debugging port
    #[arg(long, conflicts_with = "port")]
    no_cdp: bool,
    /// Record its model calls [default: as it runs now]
    #[arg(long)]
    trace: bool,
    /// Record the other Cloud Code calls too, not only model calls
    #[arg(long, requires = "trace")]
    verbose: bool,
    /// Stop recording its model calls
    #[arg(long, conflicts_with = "trace")]
    no_trace: bool,
    #[command(flatten)]
    which: Which,
    /// Do not ask for confirmation, even if an agent is busy
    #[arg(long, short)]
    yes: bool,
}

#[derive(Args)]
pub struct Which {
    /// The install's folder, .app or executable, if there are several
    #[arg(long, value_name = "PATH")]
    app: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

pub async fn run(perigee: &Perigee, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Apps => {
            let apps = perigee.apps().await?;
            output.result(&apps, || match &apps[..] {
                [] => "Antigravity was not found. Install it, or set antigravity.path.".into(),
                apps => apps.iter().map(describe).collect::<Vec<_>>().join("\n"),
            });
        }
        Command::Relaunch(options) => relaunch(perigee, options, output).await?,
        Command::KeepCdp { state, which } => {
            let on = state == Switch::On;
            perigee.set_keep_cdp(which.app.as_deref(), on)?;
            if on {
                give_notice(perigee, perigee.port_notice()?.as_deref(), output)?;
            }
            output.result(&json!({ "keep_cdp": on }), || {
                if on {
                    "From its next start, the IDE opens a debugging port by itself.".into()
                } else {
                    "From its next start, the IDE opens no debugging port by itself.".into()
                }
            });
        }
    }
    Ok(())
}

async fn relaunch(perigee: &Perigee, options: Relaunch, output: Output) -> Result<()> {
    let Relaunch { port, no_cdp, trace, verbose, no_trace, which, yes } = options;
    let mode = if verbose { TraceMode::Verbose } else { TraceMode::On };
    let trace = trace.then_some(mode).or(no_trace.then_some(TraceMode::Off));
    let mut request = RelaunchRequest { app: which.app, cdp: !no_cdp, port, trace };
    let plan = perigee.plan_relaunch(&request).await?;
    if !plan.needed {
        give_notice(perigee, plan.port_notice.as_deref(), output)?;
        output.result(&plan.app, || plan.summary.clone());
        return Ok(());
    }

    output.progress(&plan.summary);
    output.warnings(&plan.warnings);
    give_notice(perigee, plan.port_notice.as_deref(), output)?;
    if !yes {
        confirm(&plan)?;
    }
    // What was confirmed is this install, whichever is running by now.
    request.app = Some(plan.app.path);
    let app = perigee.relaunch(&request, |step| output.progress(step)).await?;
    output.result(&app, || describe(&app));
    Ok(())
}

/// In a script the command is its own confirmation, unless it would interrupt work.
fn confirm(plan: &RelaunchPlan) -> Result<()> {
    if terminal::is_interactive() {
        if !terminal::ask("Go on? [y/N]").is_some_and(|answer| terminal::is_yes(&answer)) {
            let fix = "Answer y, or add --yes.";
            return Err(Problem::new(Code::ConfirmationNeeded, "Nothing was changed.", fix));
        }
    } else if plan.busy {
        let fix = "Wait until that is over, or add --yes to interrupt it.";
        return Err(Problem::new(Code::AgentBusy, plan.warnings.join(" "), fix));
    }
    Ok(())
}

fn give_notice(perigee: &Perigee, notice: Option<&str>, output: Output) -> Result<()> {
    let Some(notice) = notice else { return Ok(()) };
    output.progress(notice);
    perigee.mark_notice_shown(Notice::OpenPort)
}

pub fn describe(app: &AppStatus) -> String {
    let state = match (app.running, app.port) {
        (false, _) => "not running".to_owned(),
        (true, None) => "running without a debugging port".to_owned(),
        (true, Some(port)) => format!("running with debugging port {port}"),
    };
    let kept = if app.keep_cdp == Some(true) { "; \"Keep CDP on\" is set" } else { "" };
    let recorder = app.recording.as_ref().map(recorder).unwrap_or_default();
    format!("{}: {state}{kept}\n  {}{recorder}", app.name, app.path.display())
}

fn recorder(recording: &Recording) -> String {
    let evidence = match (&recording.gap, recording.saw_model_call) {
        (Some(gap), _) => &gap.message,
        (None, true) => "`perigee trace list` shows its model calls.",
        (None, false) => {
            "No model call has come yet. If none does after a prompt, this version ignores \
             CLOUD_CODE_URL, a shell profile overrides it, or the window is a remote one."
        }
    };
    format!("\n  It is behind the recorder. {evidence}")
}
