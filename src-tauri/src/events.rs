//! What the app tells its pages unasked.

use perigee_core::history::IndexProgress;
use serde::Serialize;
use tauri::{AppHandle, Emitter};

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum AppEvent {
    /// There is a new snapshot to fetch.
    SnapshotChanged,
    /// There is a view to fetch and show.
    ViewRequested,
    /// The index of conversations is being brought up to date.
    Indexing { progress: IndexProgress },
}

impl AppEvent {
    /// The name of the Tauri event that carries them all.
    pub const CHANNEL: &str = "app-event";

    pub fn send(self, app: &AppHandle) -> tauri::Result<()> {
        app.emit(Self::CHANNEL, self)
    }
}
