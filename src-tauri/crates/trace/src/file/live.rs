//! Tells a file that a recorder still holds from a finished one, even after a crash.

use std::fs::File;

/// On Windows a lock would keep readers out, and having the file open is sign enough.
pub fn hold(file: &File) {
    if cfg!(unix) {
        // A file system without locks must not stop the recording.
        let _ = file.lock();
    }
}

/// Closing is not enough while a child that is just starting shares the file.
pub fn release(file: &File) {
    let _ = file.unlock();
}
