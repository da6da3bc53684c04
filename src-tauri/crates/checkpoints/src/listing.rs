//! Reads folders, and sums up each file's size and times in a number that changes when it does.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::Hasher;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;

use jiff::{SignedDuration, Timestamp};

/// The times of files come from a clock that may be this far behind.
pub const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(16);
/// A file system whose times have no fractions may keep them to two seconds.
const COARSE_CLOCK_TICK: SignedDuration = SignedDuration::from_secs(2);
const FOLDERS_FOR_A_THREAD: usize = 32;
const MOST_THREADS: usize = 8;

pub struct Listing {
    pub own: Metadata,
    /// Files and links.
    pub files: Vec<ListedFile>,
    pub folders: Vec<OsString>,
    /// The same as long as `files` are.
    pub digest: u64,
}

pub struct ListedFile {
    pub name: OsString,
    pub found: Metadata,
    pub stamp: u64,
}

/// Reads each folder, many at a time.
pub fn read_all(folders: &[PathBuf]) -> Vec<io::Result<Listing>> {
    let read_each = |some: &[PathBuf]| some.iter().map(|it| read(it)).collect::<Vec<_>>();
    if folders.len() <= FOLDERS_FOR_A_THREAD {
        return read_each(folders);
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    thread::scope(|scope| {
        let shares = folders.chunks(folders.len().div_ceil(threads));
        let readers: Vec<_> = shares.map(|some| scope.spawn(move || read_each(some))).collect();
        let joined = readers.into_iter().map(thread::ScopedJoinHandle::join);
        joined.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn read(folder: &Path) -> io::Result<Listing> {
    let (mut files, mut folders, mut digest) = (Vec::new(), Vec::new(), 1_u64);
    let stamp_of = system::stamps_in(folder);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let found = match entry.metadata() {
            Err(error) if is_gone(&error) => continue,
            found => found?,
        };
        let name = entry.file_name();
        if found.is_file() || found.is_symlink() {
            let stamp = stamp_of(&name, &found);
            let mut hasher = fnv::FnvHasher::with_key(stamp);
            hasher.write(name.as_encoded_bytes());
            digest = digest.wrapping_add(hasher.finish());
            files.push(ListedFile { name, found, stamp });
        } else if found.is_dir() {
            folders.push(name);
        }
    }
    Ok(Listing { own: fs::symlink_metadata(folder)?, files, folders, digest })
}

pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn mix(sum: u64, value: u64) -> u64 {
    let product = (sum ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

/// The latest moment at which something with this time may really have happened.
pub fn at_the_latest(time: Timestamp) -> Timestamp {
    let tick = if time.subsec_nanosecond() == 0 { COARSE_CLOCK_TICK } else { CLOCK_TICK };
    time.saturating_add(tick).unwrap_or(time)
}

/// When its contents were last written. A move keeps this, and a program can set it.
pub fn written_at(found: &Metadata) -> Option<Timestamp> {
    found.modified().ok()?.try_into().ok()
}

/// When it was made, or failing that, last written.
pub fn made_at(found: &Metadata) -> Option<Timestamp> {
    found.created().or_else(|_| found.modified()).ok()?.try_into().ok()
}

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use jiff::Timestamp;

    use crate::listing::mix;

    pub fn stamps_in(_folder: &Path) -> impl Fn(&OsStr, &Metadata) -> u64 {
        |_name, found| stamp(found)
    }

    fn stamp(found: &Metadata) -> u64 {
        let written = mix(mix(1, found.mtime() as u64), found.mtime_nsec() as u64);
        let changed = mix(mix(written, found.ctime() as u64), found.ctime_nsec() as u64);
        mix(mix(mix(changed, found.size()), found.ino()), found.mode() as u64)
    }

    /// Stays the same when the file is moved.
    pub fn identity(found: &Metadata) -> u64 {
        found.ino()
    }

    /// When it was last written, moved or given other permissions. No program can set this.
    pub fn changed_at(found: &Metadata) -> Option<Timestamp> {
        Timestamp::new(found.ctime(), found.ctime_nsec() as i32).ok()
    }

    /// When anything about it last changed, even if its times were then set back.
    pub fn touched_at(_path: &Path, found: &Metadata) -> Option<Timestamp> {
        changed_at(found)
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::OsStr;
    use std::fs::Metadata;
    use std::os::windows::fs::MetadataExt;
    use std::path::Path;

    use jiff::Timestamp;
    use perigee_system::change_times;

    use crate::listing::mix;

    pub fn stamps_in(folder: &Path) -> impl Fn(&OsStr, &Metadata) -> u64 {
        let change_times = change_times::in_folder(folder);
        move |name, found| {
            let changed = change_times.get(name).map_or(0, |time| time.as_nanosecond());
            mix(stamp(found), changed as u64)
        }
    }

    fn stamp(found: &Metadata) -> u64 {
        let times = mix(mix(1, found.last_write_time()), found.creation_time());
        mix(mix(times, found.file_size()), found.permissions().readonly().into())
    }

    /// Stays the same when the file is moved.
    pub fn identity(found: &Metadata) -> u64 {
        found.creation_time()
    }

    /// When it was last written or copied.
    pub fn changed_at(found: &Metadata) -> Option<Timestamp> {
        crate::listing::written_at(found).max(crate::listing::made_at(found))
    }

    /// When anything about it last changed, even if its times were then set back.
    pub fn touched_at(path: &Path, found: &Metadata) -> Option<Timestamp> {
        change_times::of(path).max(changed_at(found))
    }
}

pub use system::{changed_at, identity, touched_at};

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn an_edit_shows_though_the_file_keeps_its_size_and_time() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("version");
        let signs_after_writing = |text: &str| {
            thread::sleep(2 * CLOCK_TICK.unsigned_abs());
            fs::write(&path, text).unwrap();
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
            drop(file);
            (read(folder.path()).unwrap().digest, touched_at(&path, &path.metadata().unwrap()))
        };
        let (digest, time) = signs_after_writing("1.0.1");
        assert_eq!(read(folder.path()).unwrap().digest, digest);
        let (later_digest, later_time) = signs_after_writing("1.0.2");
        assert_ne!(later_digest, digest);
        assert!(later_time > time, "{later_time:?} {time:?}");
    }
}
