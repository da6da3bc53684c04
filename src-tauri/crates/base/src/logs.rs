//! One log file a day, shared by all of Perigee's processes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::{Folders, redact};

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
    let format = format.with_writer(Mutex::new(MaskingWriter(file)));
    let _ = tracing_subscriber::registry().with(format).with(ours).try_init();
}

/// Masks the secrets in each event, which the formatter hands over in one piece.
struct MaskingWriter<W>(W);

impl<W: Write> Write for MaskingWriter<W> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.0.write_all(redact::secrets(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The file being written now, if anything has been logged.
pub fn newest(folders: &Folders) -> Option<PathBuf> {
    let files = std::fs::read_dir(folders.logs()).ok()?.flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|end| end == "log")).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_masked_although_its_caller_quoted_it() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        let writer = Mutex::new(MaskingWriter(log.reopen().unwrap()));
        let subscriber = tracing_subscriber::fmt().with_writer(writer).finish();
        tracing::subscriber::with_default(subscriber, || {
            tracing::info!("Running {:?}", "DB_PASSWORD=\"tulip\" make");
        });
        let logged = io::read_to_string(&mut log).unwrap();
        assert!(logged.ends_with("DB_PASSWORD=\\\"[REDACTED]\\\" make\"\n"), "{logged}");
    }
}
