//! `verify`: the verdict of a run, for any working tree or branch.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use perigee_core::runs::{Outcome, Verification, VerifyRequest, verify, words};
use perigee_core::{Folders, Result};

use crate::output::Output;
use crate::receipt::{section, tail};
use crate::side_by_side;
use crate::signals::hung_up;

#[derive(Args)]
pub struct Options {
    /// The branch, tag or commit that the work began from [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The project's folder
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// A command that must succeed; can be repeated [default: those of perigee.toml, else the tests]
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// A path or pattern that must not have changed; can be repeated
    #[arg(long, value_name = "PATTERN")]
    protect: Vec<String>,
    /// Accept changes to existing tests, when that was the task
    #[arg(long)]
    allow_test_changes: bool,
    /// Print as Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub async fn run(options: Options, output: Output) -> Result<ExitCode> {
    let Options { base, dir, check, protect, allow_test_changes, markdown } = options;
    let request = VerifyRequest { dir, base, checks: check, protect, allow_test_changes };
    let on_progress = |line: &str| output.progress(line);
    let hung_up = hung_up();
    // Dropping it ends the check and removes the project's copy.
    let verification = tokio::select! {
        verified = Box::pin(verify(&request, &on_progress)) => verified?,
        _ = tokio::signal::ctrl_c() => return Ok(ExitCode::FAILURE),
        () = hung_up => return Ok(ExitCode::FAILURE),
    };
    let home = Folders::find()?.home;
    output.result(&verification, || {
        if markdown { verification.to_markdown(&home) } else { text(&verification) }
    });
    Ok(if verification.outcome == Outcome::Passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(verification: &Verification) -> String {
    let Verification { outcome, activity, checks, findings, warnings, .. } = verification;
    let mut text = format!("{}: {activity}\n\n", words::name(outcome));
    if *outcome == Outcome::Tampered {
        text += "If a test was itself wrong, verify again with --allow-test-changes.\n\n";
    }
    for (name, value) in verification.facts() {
        text += &format!("{:<16} {value}\n", format!("{name}:"));
    }
    for check in checks.iter().filter(|check| !check.has_passed()) {
        text += &format!("\n{}\n{}", check.label(), tail(&check.output));
    }
    text += &section("Changes to existing tests", words::findings(findings));
    text += &side_by_side::texts(findings);
    text + &section("Warnings", warnings.iter().cloned())
}
