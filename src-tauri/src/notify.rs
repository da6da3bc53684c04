//! Desktop notifications.

use perigee_core::Os;
use perigee_core::tray::{Notification, View};
use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

use crate::actions;

pub fn show(app: &AppHandle, notification: &Notification) {
    let builder = app.notification().builder().title(&notification.title);
    if let Err(error) = builder.body(notification.body(Os::CURRENT)).show() {
        tracing::warn!("Could not show a notification: {error}");
    }
}

/// macOS shows notifications only for a bundle, so a bare binary borrows Terminal's name.
#[cfg(target_os = "macos")]
pub fn borrow_a_bundle() {
    let in_bundle =
        |exe: std::path::PathBuf| exe.parent().is_some_and(|it| it.ends_with("Contents/MacOS"));
    if !std::env::current_exe().is_ok_and(in_bundle) {
        notify_rust::set_application("com.apple.Terminal").ok();
    }
}

pub fn open_window_on_click(app: &AppHandle) {
    let handle = app.clone();
    let listening = app.notification().on_action(move |click| {
        if click.action_id() == "tap" {
            actions::start(&handle, View::RUNS.into());
        }
    });
    if let Err(error) = listening {
        tracing::warn!("Could not listen for clicks on notifications: {error}");
    }
}
