//! The commands that every view uses, and those of the log and the menu of actions.

use perigee_core::approvals::Approval;
use perigee_core::locked;
use perigee_core::preferences::Shortcuts;
use perigee_core::tray::{self, Action, Choice, Desktop, Snapshot, View};
use perigee_core::{Folders, Os, Result};
use tauri::{AppHandle, Manager, WebviewWindow};
use tauri_plugin_clipboard_manager::ClipboardExt;

use crate::commands::declare::commands;
use crate::problems::could_not;
use crate::state::State;
use crate::{actions, host, windows};

commands!(
    async fn reveal(window: WebviewWindow) -> tauri::Result<()> {
        windows::reveal(&window)
    }

    async fn close(window: WebviewWindow) -> tauri::Result<()> {
        windows::dismiss_actions(window.label());
        window.destroy()
    }

    async fn desktop() -> Result<Desktop> {
        let home = Folders::find().map(|folders| folders.home).unwrap_or_default();
        Ok(Desktop {
            home: home.display().to_string(),
            mac: Os::CURRENT == Os::Mac,
            wayland: perigee_core::tray::display::is_wayland(),
            tray: host::shows_tray().await,
            default_shortcuts: Shortcuts::default(),
        })
    }

    /// Takes the view that the main window has been asked to show.
    async fn requested_view(state: State<'_>) -> Result<Option<View>> {
        Ok(locked(&state.requested_view).take())
    }

    async fn snapshot(state: State<'_>) -> Result<Snapshot> {
        Ok(state.snapshot().await)
    }

    async fn choices(state: State<'_>) -> Result<Vec<Choice>> {
        Ok(tray::choices(&state.snapshot().await))
    }

    /// Performs a choice from the menu of actions, and closes that menu. It closes last, because
    /// without a tray that may quit the app.
    async fn choose(window: WebviewWindow, action: Action) -> tauri::Result<()> {
        windows::dismiss_actions(window.label());
        window.hide()?;
        actions::perform_and_notify(window.app_handle(), action).await;
        window.destroy()
    }

    async fn perform(app: AppHandle, action: Action) -> Result<()> {
        actions::perform(&app, action).await
    }

    async fn decisions(state: State<'_>) -> Result<Vec<Approval>> {
        state.core()?.recent_approvals()
    }

    async fn log_text(state: State<'_>) -> Result<String> {
        Ok(state.core()?.recent_log())
    }

    async fn copy(app: AppHandle, text: String) -> Result<()> {
        let failed = |error| could_not("use the clipboard", error, "Select the text and copy it.");
        app.clipboard().write_text(text).map_err(failed)
    }
);
