//! Locks between Perigee's processes. The system frees one when its holder dies.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use crate::{Folders, Problem, Result, files};

/// Held until dropped.
#[derive(Debug)]
pub struct Lock {
    file: File,
}

impl Drop for Lock {
    // Closing is not enough: a child that another thread is starting has the file open too.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl Lock {
    /// Takes the lock `name`, or returns `None` if it is held.
    pub fn take(folders: &Folders, name: &str) -> Result<Option<Self>> {
        let path = path(folders, name);
        let file = files::open_private(&path).map_err(|e| Problem::io("open", &path, &e))?;
        // `is_held` in another process holds the file for an instant.
        for _ in 0..5 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { file })),
                Err(TryLockError::WouldBlock) => {
                    crate::blocking::in_place(|| thread::sleep(Duration::from_millis(4)))
                }
                Err(TryLockError::Error(error)) => return Err(Problem::io("lock", &path, &error)),
            }
        }
        Ok(None)
    }

    /// Takes the lock `name` together with others who share it. `None` if someone has it alone.
    pub fn share(folders: &Folders, name: &str) -> Result<Option<Self>> {
        let path = path(folders, name);
        let file = files::open_private(&path).map_err(|e| Problem::io("open", &path, &e))?;
        match file.try_lock_shared() {
            Ok(()) => Ok(Some(Self { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Problem::io("lock", &path, &error)),
        }
    }

    pub fn is_held(folders: &Folders, name: &str) -> bool {
        File::open(path(folders, name))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn path(folders: &Folders, name: &str) -> PathBuf {
    folders.locks().join(name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_until_it_is_dropped() {
        let own = tempfile::tempdir().unwrap();
        let folders = Folders::within(own.path(), own.path());
        folders.create().unwrap();
        let first = Lock::take(&folders, "window ../a").unwrap();
        assert!(first.is_some() && Lock::is_held(&folders, "window ../a"));
        assert!(Lock::take(&folders, "window ../a").unwrap().is_none());
        assert!(!Lock::is_held(&folders, "window b"));
        drop(first);
        assert!(Lock::take(&folders, "window ../a").unwrap().is_some());
    }
}
