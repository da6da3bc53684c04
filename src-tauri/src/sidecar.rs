//! Gives a run its own `perigee` process, which detaches and so outlives the tray.

use perigee_core::{Problem, Result};
use serde::Deserialize;
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;

use crate::refused;

#[derive(Deserialize)]
struct Failure {
    error: Problem,
}

/// Starts a new run too.
pub async fn resume(app: &AppHandle, run: &str) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        let fix = "Install Perigee again: `perigee` must be in the same folder as `perigee-app`.";
        refused("start the run's process", cause, fix)
    };
    let command = app.shell().sidecar("perigee").map_err(|error| failed(&error))?;
    let command = command.args(["loop", "resume", run, "--detach", "--json"]);
    let output = command.output().await.map_err(|error| failed(&error))?;
    if output.status.success() {
        return Ok(());
    }
    Err(match serde_json::from_slice::<Failure>(&output.stdout) {
        Ok(failure) => failure.error,
        Err(_) => failed(&String::from_utf8_lossy(&output.stderr).trim()),
    })
}
