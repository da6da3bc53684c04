//! The commands of the wizard and the Runs view.

use std::path::PathBuf;

use perigee_core::{
    AgentInfo, FileDiff, Receipt, Result, RunDefaults, RunRequest, RunSummary, SignIn, Task,
    Typical, UndoPlan, UndoRequest,
};
use tauri::{AppHandle, WebviewWindow, async_runtime, command};
use tauri_plugin_dialog::DialogExt;

use crate::commands::State;
use crate::sidecar;

#[command]
pub async fn start_run(
    app: AppHandle,
    shared: State<'_>,
    request: RunRequest,
) -> Result<RunSummary> {
    let core = shared.core()?;
    shared.trial.stop().await;
    let run = core.create_run(request).await?;
    if let Err(problem) = sidecar::resume(&app, &run.id).await {
        // Or it would hold its folder against the next try.
        core.cancel(&run.id).await.ok();
        return Err(problem);
    }
    Ok(run)
}

#[command]
pub async fn agy(shared: State<'_>, sign_in: Option<SignIn>) -> Result<AgentInfo> {
    let core = shared.core()?;
    match sign_in {
        Some(sign_in) => core.agy_signed_in_with(sign_in).await,
        None => core.agy().await,
    }
}

#[command]
pub async fn run_defaults(shared: State<'_>) -> Result<RunDefaults> {
    shared.core()?.run_defaults().await
}

#[command]
pub async fn typical_cost(shared: State<'_>, dir: PathBuf) -> Result<Option<Typical>> {
    shared.core()?.typical_cost(&dir)
}

#[command]
pub async fn pick_task_list(window: WebviewWindow, dir: PathBuf) -> tauri::Result<Option<PathBuf>> {
    let dialog = window.dialog().file().set_title("Choose a task list").set_parent(&window);
    let dialog =
        dialog.set_directory(dir).add_filter("Task lists", &["md", "markdown", "json", "txt"]);
    let picked = async_runtime::spawn_blocking(|| dialog.blocking_pick_file()).await?;
    Ok(picked.and_then(|file| file.into_path().ok()))
}

#[command]
pub async fn task_list(shared: State<'_>, dir: PathBuf, file: PathBuf) -> Result<Vec<Task>> {
    shared.core()?.task_list(&file, &dir)
}

#[command]
pub async fn receipt(shared: State<'_>, id: &str) -> Result<Receipt> {
    shared.core()?.receipt(id).await
}

#[command]
pub async fn receipt_markdown(shared: State<'_>, id: &str) -> Result<String> {
    let core = shared.core()?;
    Ok(core.receipt(id).await?.to_markdown(&core.folders().home))
}

#[command]
pub async fn diff(shared: State<'_>, id: &str, iteration: u32) -> Result<Vec<FileDiff>> {
    shared.core()?.diff(id, Some(iteration)).await
}

#[command]
pub async fn plan_undo(shared: State<'_>, id: &str, request: UndoRequest) -> Result<UndoPlan> {
    shared.core()?.plan_undo(id, request).await
}

#[command]
pub async fn undo(shared: State<'_>, id: &str, request: UndoRequest) -> Result<UndoPlan> {
    shared.core()?.undo(id, request).await
}

#[command]
pub async fn add_note(shared: State<'_>, id: &str, text: &str) -> Result<()> {
    shared.core()?.note(id, text).map(drop)
}

#[command]
pub async fn extend_run(app: AppHandle, shared: State<'_>, id: &str, more: u32) -> Result<()> {
    shared.core()?.extend(id, more)?;
    sidecar::resume(&app, id).await
}
