//! What the installer leaves beside the shim, which knows nothing else.

use std::path::{Path, PathBuf};

use perigee_antigravity::extension::{Bundled, BundledFileStamp, Fingerprint};
use perigee_base::{Folders, files};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The folder of the extension that Antigravity ships.
    pub bundled: PathBuf,
    pub verbose: bool,
    /// Of `bundled`, when it was copied.
    pub(super) fingerprint: Fingerprint,
    /// Of the `perigee` that the shim is a copy of.
    pub(super) shim: Option<BundledFileStamp>,
    /// The installer's folders, since the editor may not share its environment.
    home: PathBuf,
    data: PathBuf,
    config: PathBuf,
}

impl Manifest {
    /// Its name, in the shim's folder.
    pub const FILE: &str = "perigee-shim.json";

    pub fn new(bundled: &Bundled, verbose: bool, shim: &Path, folders: &Folders) -> Self {
        let Folders { home, data, config } = folders.clone();
        let (fingerprint, shim) = (bundled.fingerprint(), BundledFileStamp::of(shim));
        Self { bundled: bundled.folder.clone(), verbose, fingerprint, shim, home, data, config }
    }

    /// Reads the manifest of a shim's folder. `None` if it is missing or damaged.
    pub(super) fn read(shim_folder: &Path) -> Option<Self> {
        serde_json::from_str(&files::read_text(&shim_folder.join(Self::FILE)).ok()??).ok()
    }

    pub(super) fn folders(&self) -> Folders {
        Folders { home: self.home.clone(), data: self.data.clone(), config: self.config.clone() }
    }

    /// Whether the extension at `bundled` is still the one that was copied.
    pub(super) fn is_current(&self) -> bool {
        Bundled::open(&self.bundled).is_ok_and(|now| now.fingerprint() == self.fingerprint)
    }
}
