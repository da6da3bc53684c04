//! What the pages may call; `ui/src/lib/backend.ts` is the other side. All are async, which keeps
//! them off the main thread.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_core::quota::QuotaSeries;
use perigee_core::tray::{self, Action, Choice, Desktop, Snapshot, View};
use perigee_core::{
    AppStatus, Approval, CheckResult, Folders, Os, Project, RelaunchPlan, RelaunchRequest, Result,
    Shortcuts, WindowStatus,
};
use tauri::ipc::{Channel, Invoke};
use tauri::{AppHandle, Manager, WebviewWindow, async_runtime, command};
use tauri_plugin_clipboard_manager::ClipboardExt;
use tauri_plugin_dialog::DialogExt;

use crate::refresh;
use crate::state::{Shared, locked};
use crate::{actions, history, host, refused, runs, setup, traces};

pub type State<'a> = tauri::State<'a, Shared>;

pub fn all() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        reveal,
        close,
        desktop,
        requested_view,
        snapshot,
        choices,
        choose,
        perform,
        pick_folder,
        project,
        window_for,
        try_check,
        stop_check,
        apps,
        windows,
        plan_relaunch,
        relaunch,
        decisions,
        log_text,
        copy,
        quota_history,
        history::conversations,
        history::search_conversations,
        history::conversation,
        history::export_conversation,
        history::usage,
        history::export_usage,
        history::explain_drop,
        runs::start_run,
        runs::agy,
        runs::run_defaults,
        runs::typical_cost,
        runs::pick_task_list,
        runs::task_list,
        runs::receipt,
        runs::receipt_markdown,
        runs::diff,
        runs::plan_undo,
        runs::undo,
        runs::add_note,
        runs::extend_run,
        setup::setups,
        setup::set_up,
        setup::bridge_sessions,
        setup::settings,
        setup::set_setting,
        setup::set_shortcuts,
        setup::doctor,
        setup::save_bug_report,
        setup::plan_uninstall,
        setup::uninstall,
        traces::traces,
        traces::pick_traces,
        traces::open_trace,
        traces::follow_trace,
        traces::trace_call,
        traces::search_trace,
        traces::share_trace,
        traces::close_trace,
    ]
}

#[command]
async fn reveal(window: WebviewWindow) -> tauri::Result<()> {
    crate::windows::reveal(&window)
}

#[command]
async fn close(window: WebviewWindow) -> tauri::Result<()> {
    crate::windows::dismiss_actions(window.label());
    window.destroy()
}

#[command]
async fn desktop() -> Desktop {
    Desktop {
        home: Folders::find().map(|folders| folders.home.display().to_string()).unwrap_or_default(),
        mac: Os::CURRENT == Os::Mac,
        wayland: perigee_core::display::is_wayland(),
        tray: host::shows_tray().await,
        default_shortcuts: Shortcuts::default(),
    }
}

#[command]
async fn requested_view(shared: State<'_>) -> Result<Option<View>> {
    Ok(locked(&shared.view).take())
}

#[command]
async fn snapshot(shared: State<'_>) -> Result<Snapshot> {
    Ok(shared.snapshot().await)
}

#[command]
async fn choices(shared: State<'_>) -> Result<Vec<Choice>> {
    Ok(tray::choices(&shared.snapshot().await))
}

/// From the menu of actions. It closes last, because without a tray that may quit the app.
#[command]
async fn choose(window: WebviewWindow, action: Action) -> tauri::Result<()> {
    crate::windows::dismiss_actions(window.label());
    window.hide()?;
    actions::perform_aloud(window.app_handle(), action).await;
    window.destroy()
}

#[command]
async fn perform(app: AppHandle, action: Action) -> Result<()> {
    actions::perform(&app, action).await
}

#[command]
async fn pick_folder(window: WebviewWindow) -> tauri::Result<Option<PathBuf>> {
    let dialog = window.dialog().file().set_title("Choose a project").set_parent(&window);
    let dialog = dialog.set_directory(window.path().home_dir()?);
    let picked = async_runtime::spawn_blocking(|| dialog.blocking_pick_folder()).await?;
    Ok(picked.and_then(|folder| folder.into_path().ok()))
}

#[command]
async fn project(shared: State<'_>, dir: PathBuf) -> Result<Project> {
    shared.core()?.project(&dir).await
}

#[command]
async fn window_for(shared: State<'_>, dir: PathBuf) -> Result<WindowStatus> {
    shared.core()?.window_for(&dir).await
}

#[command]
async fn try_check(shared: State<'_>, dir: PathBuf, command: &str) -> Result<Option<CheckResult>> {
    shared.trial.run(shared.core()?.try_check(&dir, command)).await.transpose()
}

#[command]
async fn stop_check(shared: State<'_>) -> Result<()> {
    shared.trial.stop().await;
    Ok(())
}

#[command]
async fn apps(app: AppHandle) -> Result<Vec<AppStatus>> {
    refresh::scan(&app).await
}

#[command]
async fn windows(shared: State<'_>) -> Result<Vec<WindowStatus>> {
    shared.core()?.windows(None).await
}

#[command]
async fn plan_relaunch(shared: State<'_>, request: RelaunchRequest) -> Result<RelaunchPlan> {
    shared.core()?.plan_relaunch(&request).await
}

#[command]
async fn relaunch(
    app: AppHandle,
    shared: State<'_>,
    request: RelaunchRequest,
    steps: Channel<String>,
) -> Result<AppStatus> {
    let _under_way = shared.relaunching.read().await;
    let result = shared.core()?.relaunch(&request, |step| drop(steps.send(step.to_string()))).await;
    refresh::scan(&app).await.ok();
    result
}

#[command]
async fn decisions(shared: State<'_>) -> Result<Vec<Approval>> {
    shared.core()?.recent_approvals()
}

#[command]
async fn log_text(shared: State<'_>) -> Result<String> {
    Ok(shared.core()?.recent_log())
}

#[command]
async fn copy(app: AppHandle, text: String) -> Result<()> {
    let failed = |error| refused("use the clipboard", error, "Select the text and copy it.");
    app.clipboard().write_text(text).map_err(failed)
}

#[command]
async fn quota_history(shared: State<'_>, from: Timestamp) -> Result<Vec<QuotaSeries>> {
    shared.core()?.quota_history(from, Timestamp::now())
}
