//! `uninstall`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use perigee_core::install::{UninstallPlan, UninstallRequest, UninstallStep};
use perigee_core::{Perigee, Result};

use crate::output::Output;
use crate::terminal;

const NOTHING: &str = "Perigee has changed nothing outside its own folders.";
const PROGRAMS: &str = "Remove the programs as you installed them, such as with `apt remove \
                        perigee` or `cargo uninstall perigee-app`.";

#[derive(Args)]
pub struct Options {
    /// Also delete runs, settings, logs and the traces that Perigee recorded
    #[arg(long)]
    purge: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Show what would change, without changing anything
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(options: &Options, output: Output) -> Result<ExitCode> {
    let perigee = Perigee::open()?;
    let request = UninstallRequest { purge: options.purge };
    let plan = perigee.plan_uninstall(request);
    if options.dry_run {
        output.result(&plan, || describe(&plan));
        return Ok(ExitCode::SUCCESS);
    }
    if !plan.steps.is_empty() {
        output.progress(&describe(&plan));
        if !options.yes {
            terminal::confirm()?;
        }
    }
    let removal = perigee.uninstall(request).await?;
    output.result(&removal, || {
        let mut lines: Vec<_> = removal.steps.iter().map(outcome).collect();
        lines.extend(left(&removal.left));
        lines.extend(lines.is_empty().then(|| NOTHING.into()));
        lines.extend(kept(&removal.kept));
        lines.extend(removal.complete.then(|| PROGRAMS.into()));
        lines.join("\n")
    });
    Ok(if removal.complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(plan: &UninstallPlan) -> String {
    let mut lines = Vec::from_iter((!plan.steps.is_empty()).then(|| "This will:".to_owned()));
    for step in &plan.steps {
        lines.push(format!("  {}", step.what));
        lines.extend(step.paths.iter().map(|path| format!("      {}", path.display())));
    }
    lines.extend(left(&plan.left));
    lines.extend(lines.is_empty().then(|| NOTHING.into()));
    lines.extend(kept(&plan.kept));
    lines.join("\n")
}

fn outcome(step: &UninstallStep) -> String {
    match &step.problem {
        None => format!("done    {}", step.what),
        Some(problem) => format!("FAILED  {}\n        {problem}", step.what),
    }
}

fn left(files: &[PathBuf]) -> Option<String> {
    let names: Vec<_> = files.iter().map(|file| format!("  {}", file.display())).collect();
    let lead = "These still refer to Perigee, but it has no record of changing them. Remove it \
        from them yourself:";
    (!names.is_empty()).then(|| format!("{lead}\n{}", names.join("\n")))
}

fn kept(folders: &[PathBuf]) -> Option<String> {
    let names: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    (!names.is_empty()).then(|| format!("Your files stay in {}.", names.join(" and ")))
}
