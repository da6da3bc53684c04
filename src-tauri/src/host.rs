//! What the desktop offers. macOS and Windows always have a display and a tray; Linux may not.

/// Exits with a message if there is no display, where the window toolkit would panic.
pub fn require_display() {
    if !perigee_core::tray::display::is_there() {
        eprintln!("There is no display for the tray app. Use the `perigee` command here instead.");
        std::process::exit(1);
    }
}

/// Asks the session's bus whether anything shows tray icons. Creating one succeeds either way.
#[cfg(target_os = "linux")]
pub async fn shows_tray() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = async {
        let bus = zbus::Connection::session().await?;
        let watcher = zbus::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER).await?;
        watcher.get_property::<bool>("IsStatusNotifierHostRegistered").await
    };
    matches!(tokio::time::timeout(std::time::Duration::from_secs(5), ask).await, Ok(Ok(true)))
}

#[cfg(not(target_os = "linux"))]
pub async fn shows_tray() -> bool {
    true
}
