//! `perigee-app`: the tray icon, its windows, shortcuts and notifications, over `perigee_core`.

#![windows_subsystem = "windows"]

mod actions;
mod arguments;
mod blocking;
mod commands;
mod events;
mod host;
mod menu;
mod notify;
mod open_traces;
mod opening;
mod problems;
mod refresh;
mod shortcuts;
mod sidecar;
mod state;
mod tray;
mod upkeep;
mod viewer;
mod windows;

use std::path::Path;

use clap::Parser;
use perigee_core::preferences::Notice;
use perigee_core::tray::{Action, View};
use tauri::{AppHandle, Manager, RunEvent, async_runtime};

use arguments::Arguments;
use state::AppState;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    perigee_system::heap::share_between_threads();
    let requested = Arguments::parse().action(&std::env::current_dir().unwrap_or_default());
    host::require_display();

    // Tauri's own runtime would start a thread for each core.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    async_runtime::set(runtime.handle().clone());

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(on_second_launch))
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_shell::init())
        .manage(AppState::default())
        .invoke_handler(commands::handle)
        .on_menu_event(|app, event| {
            if let Some(action) = menu::action_of(event.id()) {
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
            notify::on_click(app.handle(), |app| actions::start(app, View::RUNS.into()));
            async_runtime::spawn(open_first_window(app.handle().clone(), requested));
            Ok(())
        })
        .build(tauri::generate_context!())?;
    app.run(on_event);
    Ok(())
}

/// Opens a window if one was asked for, at the first launch, and if there is no tray.
async fn open_first_window(app: AppHandle, requested: Option<Action>) {
    let core = app.state::<AppState>().core();
    let welcomed = core.clone().and_then(|core| core.notice_was_shown(Notice::Welcome));
    let action = match (requested, welcomed) {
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

fn on_second_launch(app: &AppHandle, arguments: Vec<String>, folder: String) {
    let arguments = Arguments::try_parse_from(arguments).ok();
    match arguments.and_then(|arguments| arguments.action(Path::new(&folder))) {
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
        RunEvent::Exit => async_runtime::block_on(app.state::<AppState>().prepare_to_exit()),
        _ => {}
    }
}
