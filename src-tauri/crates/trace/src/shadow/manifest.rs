//! What the installer leaves beside the shim, which knows nothing else.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The folder of the extension that Antigravity ships.
    pub bundled: PathBuf,
    /// The real language server, within `bundled`.
    pub server: PathBuf,
    pub verbose: bool,
}

impl Manifest {
    /// Its name, in the shim's folder.
    pub const FILE: &str = "perigee-shim.json";
}
