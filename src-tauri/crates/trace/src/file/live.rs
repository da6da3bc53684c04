//! Tells a file that a recorder still holds from a finished one, even after a crash.

use std::fs::File;
use std::path::Path;

/// On Windows a lock would keep readers out, and having the file open is sign enough.
pub fn hold(file: &File) {
    if cfg!(unix) {
        // A file system without locks must not stop the recording.
        let _ = file.lock();
    }
}

/// Marks a file as no longer being written. Closing is not enough while a child that is just
/// starting shares the file.
pub fn release(file: &File) {
    let _ = file.unlock();
}

#[cfg(unix)]
pub fn is_held(file: &File, _path: &Path) -> bool {
    let held = matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock));
    release(file);
    held
}

#[cfg(windows)]
pub fn is_held(_file: &File, path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let opened = File::options().read(true).share_mode(SHARE_READ_AND_DELETE).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}
