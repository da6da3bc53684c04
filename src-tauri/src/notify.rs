//! Desktop notifications.

use perigee_core::Os;
use perigee_core::tray::Notification;
use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

pub fn show(app: &AppHandle, notification: &Notification) {
    let builder = app.notification().builder().title(&notification.title);
    if let Err(error) = builder.body(notification.body(Os::CURRENT)).show() {
        tracing::warn!("Could not show a notification: {error}");
    }
}

/// Sends a bare binary's notifications in Terminal's name, since macOS shows only a bundle's.
#[cfg(target_os = "macos")]
pub fn borrow_a_bundle() {
    let in_bundle = |exe: std::path::PathBuf| {
        exe.parent().is_some_and(|folder| folder.ends_with("Contents/MacOS"))
    };
    if !std::env::current_exe().is_ok_and(in_bundle) {
        notify_rust::set_application("com.apple.Terminal").ok();
    }
}

/// Calls `handle_click` whenever the user clicks a notification.
pub fn on_click(app: &AppHandle, handle_click: fn(&AppHandle)) {
    let handle = app.clone();
    let listening = app.notification().on_action(move |click| {
        if click.action_id() == "tap" {
            handle_click(&handle);
        }
    });
    if let Err(error) = listening {
        tracing::warn!("Could not listen for clicks on notifications: {error}");
    }
}
