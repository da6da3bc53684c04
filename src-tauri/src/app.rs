//! `perigee-app`: the tray icon, its windows, shortcuts and notifications, over `perigee_core`.

#![windows_subsystem = "windows"]

mod actions;
mod arguments;
mod commands;
mod history;
mod host;
mod menu;
mod notify;
mod refresh;
mod runs;
mod setup;
mod shortcuts;
mod sidecar;
mod state;
mod traces;
mod tray;
mod upkeep;
mod viewer;
mod windows;

use std::fmt::Display;
use std::path::Path;

use clap::Parser;
use perigee_core::tray::{Action, View};
use perigee_core::{Code, Notice, Problem};
use tauri::{AppHandle, Manager, RunEvent, async_runtime};

use arguments::Arguments;
use state::Shared;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let asked = Arguments::parse().action(&std::env::current_dir().unwrap_or_default());
    host::require_display();

    // Tauri's own runtime would start a thread for each core.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    async_runtime::set(runtime.handle().clone());

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(launched_again))
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_shell::init())
        .manage(Shared::default())
        .invoke_handler(commands::all())
        .on_menu_event(|app, event| {
            if let Some(action) = menu::action(event.id()) {
                actions::start(app, action);
            }
        })
        .on_window_event(windows::on_event)
        .setup(|app| {
            #[cfg(target_os = "macos")]
            app.set_activation_policy(tauri::ActivationPolicy::Accessory);
            #[cfg(target_os = "macos")]
            notify::borrow_a_bundle();
            shortcuts::install(app.handle());
            refresh::start(app.handle());
            upkeep::start(app.handle());
            notify::open_window_on_click(app.handle());
            async_runtime::spawn(greet(app.handle().clone(), asked));
            Ok(())
        })
        .build(tauri::generate_context!())?;
    app.run(on_event);
    Ok(())
}

/// Opens a window if one was asked for, at the first launch, and if there is no tray.
async fn greet(app: AppHandle, asked: Option<Action>) {
    let core = app.state::<Shared>().core();
    let welcomed = core.clone().and_then(|core| core.notice_was_shown(Notice::Welcome));
    let action = match (asked, welcomed) {
        (Some(action), _) => action,
        (None, Ok(false)) => {
            core.and_then(|core| core.mark_notice_shown(Notice::Welcome)).ok();
            View::Welcome.into()
        }
        (None, Ok(true)) if host::shows_tray().await => return,
        (None, _) => View::RUNS.into(),
    };
    actions::start(&app, action);
}

fn launched_again(app: &AppHandle, arguments: Vec<String>, folder: String) {
    let asked = Arguments::try_parse_from(arguments).ok();
    match asked.and_then(|asked| asked.action(Path::new(&folder))) {
        Some(action) => actions::start(app, action),
        None => windows::raise(app),
    }
}

fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // The last window has closed. Without a tray, nothing would lead back to the app.
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            let app = app.clone();
            async_runtime::spawn(async move {
                if !host::shows_tray().await && app.webview_windows().is_empty() {
                    app.exit(0);
                }
            });
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => windows::raise(app),
        RunEvent::Exit => async_runtime::block_on(app.state::<Shared>().wind_down()),
        _ => {}
    }
}

/// Runs a job that reads or writes much, off the runtime's few threads.
async fn blocking<T: Send + 'static>(
    job: impl FnOnce() -> perigee_core::Result<T> + Send + 'static,
) -> perigee_core::Result<T> {
    let broke = |error| Err(refused("finish that", error, "Try again, and report it if it stays."));
    async_runtime::spawn_blocking(job).await.unwrap_or_else(broke)
}

/// Something that the desktop would not do. `what` completes "Could not …".
fn refused(what: &str, error: impl Display, fix: &str) -> Problem {
    let error = error.to_string();
    Problem::new(Code::Desktop, format!("Could not {what}: {}.", error.trim_end_matches('.')), fix)
}
