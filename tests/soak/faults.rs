//! A full disk and a locked store, in turn.

use std::fs::{self, File};
use std::io::{Write, repeat};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use crate::soak::Soak;

const CALM: Duration = Duration::from_secs(30);
const FULL_FOR: Duration = Duration::from_secs(10);
/// Longer than Perigee waits for the store at one time.
const LOCKED_FOR: Duration = Duration::from_secs(20);

/// A file system of its own in place of a folder, with the files that were there.
pub struct SmallDisk(PathBuf);

impl SmallDisk {
    pub fn mount(folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).expect("the folder");
        let files = fs::read_dir(&folder)
            .expect("its files")
            .flatten()
            .map(|it| (it.path(), fs::read(it.path())));
        let files: Vec<_> = files.collect();
        let mounted = Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=256m", "tmpfs"])
            .arg(&folder)
            .status();
        assert!(mounted.is_ok_and(|it| it.success()), "run this through scripts/soak");
        for (path, bytes) in files {
            fs::write(path, bytes.expect("a file")).expect("its copy");
        }
        Self(folder)
    }

    fn fill(&self) -> PathBuf {
        let path = self.0.join("filler");
        let mut file = File::create(&path).expect("a filler");
        assert!(std::io::copy(&mut repeat(1), &mut file).and_then(|_| file.flush()).is_err());
        path
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

pub fn inflict(soak: &Soak, disks: &[SmallDisk]) {
    let mut rounds = 0;
    while soak.goes_on() {
        sleep(CALM);
        soak.disk_faults.fetch_add(1, Ordering::Relaxed);
        let fillers: Vec<_> = disks.iter().map(SmallDisk::fill).collect();
        sleep(FULL_FOR);
        for file in &fillers {
            fs::remove_file(file).expect("the filler");
        }
        soak.disk_faults.fetch_add(1, Ordering::Relaxed);

        sleep(CALM);
        let store =
            rusqlite::Connection::open(soak.scene.sandbox.perigee_home().join("perigee.db"))
                .expect("the store");
        store.execute_batch("BEGIN IMMEDIATE").expect("its lock");
        sleep(LOCKED_FOR);
        rounds += 1;
    }
    println!(
        "Faults: the disks were full {rounds} times for {FULL_FOR:?}, and the store locked as often for {LOCKED_FOR:?}"
    );
}
