//! `perigee trace install`, `uninstall` and `status`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::Timestamp;
use perigee_core::apps::{AppStatus, RelaunchPlan, RelaunchRequest};
use perigee_core::traces::{Shadow, ShadowRequest, ShadowState, ShadowStatus};
use perigee_core::{Code, Perigee, Problem, Result};
use serde_json::json;

use crate::output::Output;
use crate::{relaunch, terminal, wording};

const NO_SHADOW: &str =
    "From version 2.6 the IDE can be traced only by starting it behind the recorder.";

#[derive(Subcommand)]
pub enum Command {
    /// Record the IDE's model calls. Installs a copy of its extension (the shadow extension), or
    /// relaunches IDE 2.6 or later
    #[command(after_help = "Examples:\n  perigee trace install\n  perigee trace install --verbose")]
    Install(Install),
    /// Stop tracing the IDE, and put its folders back as they were
    #[command(after_help = "Example:\n  perigee trace uninstall")]
    Uninstall {
        /// Relaunch an IDE that is behind the recorder without asking, even if an agent is busy
        #[arg(long, short)]
        yes: bool,
    },
    /// Show whether the IDE is being traced
    #[command(after_help = "Example:\n  perigee trace status --json")]
    Status,
}

#[derive(Args)]
pub struct Install {
    /// Record every channel of the language server, or from IDE 2.6 every Cloud Code call
    #[arg(long)]
    verbose: bool,
    /// The IDE's folder, .app or executable [default: every IDE that is found]
    #[arg(long, value_name = "DIR")]
    app: Option<PathBuf>,
    /// Disable antigravity-trace's extension until `perigee trace uninstall`
    #[arg(long)]
    replace_original: bool,
    /// Relaunch IDE 2.6 or later without asking, even if an agent is busy
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    match command {
        Command::Install(options) => install(&perigee, options, output).await?,
        Command::Uninstall { yes } => return uninstall(&perigee, yes, output).await,
        Command::Status => {}
    }
    let status = perigee.ide_tracing().await?;
    output.result(&status, || describe_all(&perigee, &status.shadow, &status.editors));
    Ok(())
}

async fn install(perigee: &Perigee, options: Install, output: Output) -> Result<()> {
    let Install { verbose, app, replace_original, yes } = options;
    let request = ShadowRequest { app, verbose, replace_original };
    let plan = perigee.prepare_ide_tracing(&request).await?;
    if plan.retired_shadow {
        output.progress("Removed the shadow extension that was left from an older version.");
    }
    let relaunch = needed_relaunch(perigee, plan.relaunch).await?;
    if let Some((_, relaunch_plan)) = &relaunch {
        output.progress(NO_SHADOW);
        if !agrees_to(relaunch_plan, yes, output) {
            return Err(Problem::new(
                Code::ConfirmationNeeded,
                format!("The IDE is not traced yet. {NO_SHADOW}"),
                "Answer y at a terminal, or add --yes to let Perigee quit it and start it again.",
            ));
        }
    }
    if plan.takes_shadow {
        install_shadow(perigee, request)?;
    }
    if let Some((request, _)) = relaunch {
        perigee.relaunch(&request, |step| output.progress(step)).await?;
    }
    Ok(())
}

async fn uninstall(perigee: &Perigee, yes: bool, output: Output) -> Result<()> {
    let removed = perigee.uninstall_shadow()?;
    let mut lines = Vec::new();
    if removed {
        lines
            .push("The shadow extension is removed. Reload Antigravity's open windows.".to_owned());
    }
    let request = perigee.relaunch_to_stop_tracing().await;
    if let Some((request, plan)) = needed_relaunch(perigee, request).await?
        && (yes || terminal::is_interactive())
        && agrees_to(&plan, yes, output)
    {
        let app = perigee.relaunch(&request, |step| output.progress(step)).await?;
        lines.push(format!("{} is no longer behind the recorder.", app.name));
    }
    let mut recorded = perigee.ide_tracing().await?.editors;
    recorded.retain(|editor| editor.recording.is_some());
    for editor in &recorded {
        lines.push(format!(
            "{} is still behind the recorder. Quit it, or run `perigee ide relaunch --no-trace`.",
            editor.name
        ));
    }
    if lines.is_empty() {
        lines.push("Perigee's shadow extension was not installed.".to_owned());
    }
    let result =
        json!({ "installed": false, "removed": removed, "still_recorded": !recorded.is_empty() });
    output.result(&result, || lines.join("\n"));
    Ok(())
}

/// `None` if there is no request, or the IDE already runs as it says.
async fn needed_relaunch(
    perigee: &Perigee,
    request: Option<RelaunchRequest>,
) -> Result<Option<(RelaunchRequest, RelaunchPlan)>> {
    let Some(request) = request else { return Ok(None) };
    let plan = perigee.plan_relaunch(&request).await?;
    Ok(plan.needed.then_some((request, plan)))
}

/// Says what the relaunch will do, and asks. With no terminal, only `--yes` agrees.
fn agrees_to(plan: &RelaunchPlan, yes: bool, output: Output) -> bool {
    if !yes && !terminal::is_interactive() {
        return false;
    }
    output.progress(&plan.summary);
    for warning in &plan.warnings {
        output.progress(&format!("warning: {warning}"));
    }
    if let Some(notice) = &plan.port_notice {
        output.progress(notice);
    }
    yes || terminal::confirm().is_ok()
}

fn install_shadow(perigee: &Perigee, request: ShadowRequest) -> Result<ShadowStatus> {
    perigee.install_shadow(&request).or_else(|problem| {
        let question = format!("{} Set it aside until you uninstall? [y/N]", problem.message);
        let agreed = problem.code == Code::OriginalInstalled
            && terminal::is_interactive()
            && terminal::ask(&question).is_some_and(|answer| terminal::is_yes(&answer));
        if agreed {
            perigee.install_shadow(&ShadowRequest { replace_original: true, ..request })
        } else {
            Err(problem)
        }
    })
}

fn describe_all(perigee: &Perigee, status: &ShadowStatus, editors: &[AppStatus]) -> String {
    let mut parts: Vec<_> = status.shadows.iter().map(describe).collect();
    parts.extend(editors.iter().map(describe_editor));
    let is_recorded = editors.iter().any(|editor| editor.recording.is_some());
    if status.installed || is_recorded {
        parts.push(format!("Traces are in {}.", perigee.folders().traces().display()));
    } else {
        parts.push("The IDE is not traced. Turn that on with `perigee trace install`.".into());
    }
    parts.join("\n")
}

fn describe_editor(editor: &AppStatus) -> String {
    match editor.recording {
        Some(_) => format!("{}\n  Tracing ends when it quits.", relaunch::describe(editor)),
        None => format!("{}: not behind the recorder\n  {NO_SHADOW}", editor.name),
    }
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
