//! What the shim and the recorder need in order to set themselves up.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::shadow::Evidence;

/// Runs `set_up`, and notes a failure or a panic as a gap, since the server is still to run.
pub fn attempt<T>(evidence: &Evidence, set_up: impl FnOnce() -> io::Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(set_up));
    let result = result.unwrap_or_else(|_| Err(io::Error::other("Perigee has a bug")));
    let untraced =
        |error| format!("A window is not traced, since its recorder did not start: {error}.");
    result.map_err(|error| evidence.gap(&untraced(error))).ok()
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// A private folder for sockets, whose paths may have only about 100 bytes.
#[cfg(unix)]
pub fn socket_folder() -> io::Result<tempfile::TempDir> {
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    builder.prefix("perigee-").permissions(PermissionsExt::from_mode(0o700));
    let usual = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() < 70);
    usual
        .and_then(|usual| builder.tempdir_in(usual).ok())
        .map_or_else(|| builder.tempdir_in("/tmp"), Ok)
}
