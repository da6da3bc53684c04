//! What the plugin is to be made of.

use std::path::{Path, PathBuf};

use perigee_antigravity::hooks::{Launch, PluginPaths};
use perigee_base::Result;
use perigee_base::settings::GuardSettings;

/// The plugin as it should be, for one user and one copy of Perigee.
pub(crate) struct Plugin {
    pub(super) home: PathBuf,
    pub(super) places: PluginPaths,
    pub(super) launch: Launch,
    /// The settings that say which events it needs. Uninstalling does without them.
    pub(super) guard: Result<GuardSettings>,
}

impl Plugin {
    pub(super) fn new(home: &Path, launch: Launch, guard: Result<GuardSettings>) -> Self {
        Self { home: home.to_owned(), places: PluginPaths::new(home), launch, guard }
    }
}
