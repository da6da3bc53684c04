//! One log file a day, shared by all of Perigee's processes.

use std::path::PathBuf;

use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::Folders;

const DAYS_KEPT: usize = 14;

/// Sends `tracing` events to the log folder. `PERIGEE_LOG=debug` says more.
/// A log that cannot be opened stops nothing.
pub fn start(folders: &Folders) {
    let Ok(file) = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_prefix("perigee")
        .filename_suffix("log")
        .max_log_files(DAYS_KEPT)
        .build(folders.logs())
    else {
        return;
    };
    let level = std::env::var("PERIGEE_LOG").ok().and_then(|level| level.parse().ok());
    // Only our own events: libraries log whole messages and URLs, which can hold tokens.
    let ours = Targets::new().with_target("perigee", level.unwrap_or(LevelFilter::INFO));
    let format = tracing_subscriber::fmt::layer().with_ansi(false).with_target(false);
    let _ = tracing_subscriber::registry().with(format.with_writer(file)).with(ours).try_init();
}

/// The file being written now, if anything has been logged.
pub fn newest(folders: &Folders) -> Option<PathBuf> {
    let files = std::fs::read_dir(folders.logs()).ok()?.flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|end| end == "log")).max()
}
