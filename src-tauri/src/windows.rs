//! The main window and the menu of actions. Each has a webview only while it is open.
//!
//! A window starts hidden, and its page asks for it to be shown once there is something to see.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use perigee_core::tray::View;
use perigee_core::{Folders, Problem, Result, locked};
use tauri::{
    AppHandle, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, Window, WindowEvent,
    Wry, async_runtime,
};
use tauri_plugin_dialog::DialogExt;

use crate::blocking::run_blocking;
use crate::events::AppEvent;
use crate::problems::could_not;
use crate::state::AppState;

const MAIN_LABEL: &str = "main";
const ACTIONS_LABEL_PREFIX: &str = "actions-";

/// Held while a window opens, so that two quick requests do not both create it.
static OPENING: Mutex<()> = Mutex::new(());

/// The label of the menu of actions that is on show. Each has its own, because one that has gone
/// from view lasts until its action is done, and the next must open meanwhile.
static ACTIONS_ON_SHOW: Mutex<Option<String>> = Mutex::new(None);
static ACTIONS_OPENED: AtomicU64 = AtomicU64::new(0);

/// Opens or raises the main window, on a view if one is given. Not for the main thread, on which
/// Windows cannot create a webview.
pub fn show(app: &AppHandle, view: Option<View>) -> Result<()> {
    let _opening = locked(&OPENING);
    if view.is_some() {
        *locked(&app.state::<AppState>().requested_view) = view;
    }
    if let Some(window) = app.get_webview_window(MAIN_LABEL) {
        AppEvent::ViewRequested.send(app).map_err(not_opened)?;
        return reveal(&window).map_err(not_opened);
    }
    builder(app, MAIN_LABEL)
        .title("Perigee")
        .inner_size(980.0, 680.0)
        .min_inner_size(460.0, 400.0)
        .prevent_overflow()
        .build()
        .map_err(not_opened)?;
    Ok(())
}

/// Shows the main window with the view that it has.
pub fn raise(app: &AppHandle) {
    let app = app.clone();
    async_runtime::spawn(async move {
        if let Err(problem) = show(&app, None) {
            tracing::warn!("{problem}");
        }
    });
}

/// Opens the menu of actions, or closes the one on show.
pub fn toggle_actions(app: &AppHandle) -> Result<()> {
    let _opening = locked(&OPENING);
    let on_show = locked(&ACTIONS_ON_SHOW).take();
    if let Some(window) = on_show.and_then(|label| app.get_webview_window(&label)) {
        return window.destroy().map_err(not_opened);
    }
    let label = format!("{ACTIONS_LABEL_PREFIX}{}", ACTIONS_OPENED.fetch_add(1, Ordering::Relaxed));
    *locked(&ACTIONS_ON_SHOW) = Some(label.clone());
    builder(app, &label)
        .title("Perigee actions")
        .inner_size(520.0, 400.0)
        .resizable(false)
        .decorations(false)
        .always_on_top(true)
        .skip_taskbar(true)
        .visible_on_all_workspaces(true)
        .build()
        .map_err(not_opened)?;
    Ok(())
}

/// Forgets a menu of actions, so that the shortcut opens a new one. Returns whether it was on show.
pub fn dismiss_actions(label: &str) -> bool {
    locked(&ACTIONS_ON_SHOW).take_if(|on_show| on_show == label).is_some()
}

pub fn reveal(window: &WebviewWindow) -> tauri::Result<()> {
    window.unminimize()?;
    window.show()?;
    window.set_focus()
}

/// Asks for a file in the system's dialog, which warns if that file exists.
pub async fn ask_where_to_save(
    window: &WebviewWindow,
    title: &str,
    name: String,
) -> Result<Option<PathBuf>> {
    let downloads = window.path().download_dir().ok().filter(|folder| folder.is_dir());
    let dialog = window.dialog().file().set_title(title).set_parent(window).set_file_name(name);
    let dialog = dialog.set_directory(downloads.unwrap_or(Folders::find()?.home));
    let picked = run_blocking(|| Ok(dialog.blocking_save_file())).await?;
    Ok(picked.and_then(|file| file.into_path().ok()))
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    match (window.label(), event) {
        (label, WindowEvent::Focused(false))
            if window.is_visible().unwrap_or(false) && dismiss_actions(label) =>
        {
            window.destroy().ok();
        }
        (label, WindowEvent::CloseRequested { .. }) => {
            dismiss_actions(label);
        }
        (MAIN_LABEL, WindowEvent::Destroyed) => {
            let app = window.app_handle().clone();
            app.state::<AppState>().traces.close_all();
            async_runtime::spawn(async move { app.state::<AppState>().check_runner.stop().await });
        }
        _ => {}
    }
}

fn builder<'a>(app: &'a AppHandle, label: &str) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    let builder = WebviewWindowBuilder::new(app, label, WebviewUrl::default());
    let builder = builder.visible(false).center().on_navigation(is_app_url);
    // Among our own files, where a purge finds it.
    match Folders::find() {
        Ok(folders) => builder.data_directory(folders.cache().join("webview")),
        Err(_) => builder,
    }
}

fn is_app_url(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

fn not_opened(error: tauri::Error) -> Problem {
    could_not("open the window", error, "Restart Perigee, or use the `perigee` command.")
}
