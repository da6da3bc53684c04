//! `doctor`.

use std::process::ExitCode;

use perigee_core::{DoctorCheck, Health, Result};
use serde_json::json;

use crate::output::Output;
use crate::wording::name;

pub fn run(output: Output) -> Result<ExitCode> {
    let checks = perigee_core::doctor()?;
    output.result(&json!({ "checks": checks }), || checks.iter().map(describe).collect());
    let failed = checks.iter().any(|check| check.state == Health::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn describe(check: &DoctorCheck) -> String {
    let head = format!("{:<8} {:<12} ", name(check.state), check.name.replace('_', " "));
    let fix = check.fix.as_ref().map(|fix| format!("{}{fix}\n", " ".repeat(head.len())));
    format!("{head}{}\n{}", check.found, fix.unwrap_or_default())
}
