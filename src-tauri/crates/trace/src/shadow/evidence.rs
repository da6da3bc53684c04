//! What the shim has seen, for `status` and the tray.
//!
//! Each fact is a small file beside the shim, dated when it was last true. So it needs no lock,
//! and goes when the shadow goes. Failing to note one never disturbs the shim.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use perigee_base::{Folders, files};

#[derive(Clone, Copy)]
pub(super) enum Fact {
    Loaded,
    Call,
    /// Its text is the cause.
    Gap,
    /// Its text is where the editor's own extension is now.
    Stale,
}

impl Fact {
    pub fn file(self, shim_folder: &Path) -> PathBuf {
        shim_folder.join(match self {
            Self::Loaded => "perigee-loaded",
            Self::Call => "perigee-call",
            Self::Gap => "perigee-gap",
            Self::Stale => "perigee-stale",
        })
    }

    pub fn time(self, shim_folder: &Path) -> Option<SystemTime> {
        fs::metadata(self.file(shim_folder)).ok()?.modified().ok()
    }

    pub fn text(self, shim_folder: &Path) -> Option<String> {
        files::read_text(&self.file(shim_folder)).ok()?
    }

    pub fn note(self, shim_folder: &Path, text: &str, time: SystemTime) -> io::Result<()> {
        let mut file = files::open_private(&self.file(shim_folder))?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)?;
        file.set_modified(time)
    }
}

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Evidence {
    shim_folder: PathBuf,
    signal: Option<PathBuf>,
    saw_call: Arc<AtomicBool>,
}

impl Evidence {
    pub(super) fn new(shim_folder: &Path, folders: Option<&Folders>) -> Self {
        let signal = folders.map(Folders::status_signal);
        Self { shim_folder: shim_folder.to_owned(), signal, saw_call: Arc::default() }
    }

    /// A model call has passed through the shim. Other calls prove nothing: the IDE may point the
    /// server elsewhere once it has started.
    pub fn call_seen(&self) {
        let _ = Fact::Call.note(&self.shim_folder, "", SystemTime::now());
        if !self.saw_call.swap(true, Ordering::Relaxed) {
            self.wake_tray();
        }
    }

    /// Something went unrecorded. `cause` is a sentence for the user, and holds no secret.
    pub fn gap(&self, cause: &str) {
        if Fact::Gap.text(&self.shim_folder).as_deref() != Some(cause) {
            self.tell(Fact::Gap, cause);
        }
    }

    pub(super) fn tell(&self, fact: Fact, text: &str) {
        let _ = fact.note(&self.shim_folder, text, SystemTime::now());
        self.wake_tray();
    }

    fn wake_tray(&self) {
        if let Some(signal) = &self.signal {
            files::signal(signal);
        }
    }
}
