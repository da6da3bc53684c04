//! Where plugins and the status line are set up: the same below the home folder on every system.

use std::path::{Path, PathBuf};

pub(super) const PLUGIN_NAME: &str = "perigee";
pub(super) const FEED_SCRIPT: &str = "perigee-statusline.cmd";

/// The paths of the files that `agy` reads for plugins, hooks and its status line.
pub struct PluginPaths {
    gemini: PathBuf,
}

impl PluginPaths {
    pub const MANIFEST: &str = "plugin.json";
    pub const HOOKS: &str = "hooks.json";

    pub fn new(home: &Path) -> Self {
        Self { gemini: home.join(".gemini") }
    }

    /// Holds a folder for each plugin.
    pub fn plugins(&self) -> PathBuf {
        self.gemini.join("config").join("plugins")
    }

    /// The folders that may hold plugins. With the one that Google's manual names for `agy plugin
    /// install`.
    pub fn all_plugins(&self) -> [PathBuf; 2] {
        [self.plugins(), self.settings().with_file_name("plugins")]
    }

    pub fn plugin(&self) -> PathBuf {
        self.plugins().join(PLUGIN_NAME)
    }

    /// Says which plugins are turned off.
    pub fn config(&self) -> PathBuf {
        self.gemini.join("config").join("config.json")
    }

    /// Holds a file for each project, with the permissions that the user has set for it.
    pub(super) fn projects(&self) -> PathBuf {
        self.gemini.join("config").join("projects")
    }

    /// Holds the status line.
    pub fn settings(&self) -> PathBuf {
        self.gemini.join("antigravity-cli").join("settings.json")
    }

    /// The path of the script that the status line runs. Not in the plugin's folder, because `agy
    /// plugin uninstall` deletes that and leaves the status line set.
    pub fn feed_script(&self) -> PathBuf {
        self.settings().with_file_name(FEED_SCRIPT)
    }
}
