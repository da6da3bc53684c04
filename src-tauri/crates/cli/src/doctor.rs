//! `doctor`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use perigee_core::doctor::{DoctorCheck, Health};
use perigee_core::{Problem, Result, files};

use crate::output::Output;
use crate::wording::name;

#[derive(Args)]
pub struct Options {
    /// First repair Perigee's own incomplete or outdated files
    #[arg(long)]
    fix: bool,
    /// Save a bug report: versions, results and the panel's structure, but none of your text
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub async fn run(options: &Options, output: Output) -> Result<ExitCode> {
    let diagnosis = perigee_core::doctor::diagnose(options.fix).await?;
    if let Some(file) = &options.report {
        let (file, report) = (
            std::path::absolute(file).unwrap_or(file.clone()),
            perigee_core::doctor::bug_report().await?,
        );
        files::replace(&file, report.as_bytes()).map_err(|e| Problem::io("write", &file, &e))?;
        output.progress(&format!("The report is in {}.", file.display()));
    }
    output.result(&diagnosis, || {
        let repaired = diagnosis.repaired.iter().map(|what| format!("{what}\n"));
        repaired.chain(diagnosis.checks.iter().map(describe)).collect()
    });
    let failed = diagnosis.checks.iter().any(|check| check.state == Health::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn describe(check: &DoctorCheck) -> String {
    let title = if check.name == "hook" { "plugin calls" } else { check.name };
    let head = format!("{:<8} {:<12} ", name(check.state), title.replace('_', " "));
    let since = check.broke_after.as_ref().map(|update| format!("It worked before {update}."));
    let more =
        since.iter().chain(&check.fix).map(|line| format!("{}{line}\n", " ".repeat(head.len())));
    format!("{head}{}\n{}", check.found, more.collect::<String>())
}
