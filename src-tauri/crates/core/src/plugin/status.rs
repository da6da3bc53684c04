//! Whether each part of the plugin is in place.

use std::path::{Path, PathBuf};

use perigee_antigravity::hooks::{AgySettingsFile, Config, PluginPaths, StatusLineFeed};
use perigee_base::{Problem, Result, files};
use serde::Serialize;
use ts_rs::TS;

use super::original::{self, OriginalPlugin};
use super::wanted::Plugin;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct PluginStatus {
    /// Whether Antigravity runs the hook, and the hook reaches this Perigee.
    pub installed: bool,
    pub hook: PartState,
    pub status_line: PartState,
    pub folder: PathBuf,
    pub original: Option<OriginalPlugin>,
    /// Why a part is `unknown`.
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PartState {
    On,
    /// Installed, and turned off in Antigravity.
    Off,
    /// Written by a Perigee in another place, or edited since.
    Outdated,
    Missing,
    Unknown,
}

impl Plugin {
    /// Reads a few small files.
    pub fn status(&self) -> PluginStatus {
        let (hook, status_line) = (self.hook_state(), self.feed_state());
        let state = |part: &Result<PartState>| *part.as_ref().unwrap_or(&PartState::Unknown);
        PluginStatus {
            installed: hook == Ok(PartState::On),
            hook: state(&hook),
            status_line: state(&status_line),
            folder: self.places.plugin(),
            original: original::find(&self.places),
            problem: hook.and(status_line).err(),
        }
    }

    pub(super) fn hook_state(&self) -> Result<PartState> {
        let folder = self.places.plugin();
        if !folder.join(PluginPaths::MANIFEST).exists() {
            return Ok(PartState::Missing);
        }
        if !self.config()?.is_on(&folder) {
            return Ok(PartState::Off);
        }
        for (name, text) in self.launch.plugin_files(self.guard.clone()?) {
            // The manifest differs by its version alone.
            if name != PluginPaths::MANIFEST && read(&folder.join(name))? != text.as_bytes() {
                return Ok(PartState::Outdated);
            }
        }
        Ok(PartState::On)
    }

    pub(super) fn feed_state(&self) -> Result<PartState> {
        let settings = self.settings()?;
        let command = settings.command();
        let current = match StatusLineFeed::own_within(&command, &self.places) {
            None if StatusLineFeed::is_called_by(&command) => true,
            None => return Ok(PartState::Missing),
            Some(own) => match self.launch.feed(&own) {
                StatusLineFeed::Command(ours) => command == ours,
                StatusLineFeed::Script(ours) => {
                    read(&self.places.feed_script())? == ours.as_bytes()
                }
            },
        };
        Ok(match (current, settings.is_on()) {
            (_, false) => PartState::Off,
            (false, true) => PartState::Outdated,
            (true, true) => PartState::On,
        })
    }

    pub(super) fn config(&self) -> Result<Config> {
        Config::parse(&self.places.config(), &read(&self.places.config())?)
    }

    pub(super) fn settings(&self) -> Result<AgySettingsFile> {
        settings(&self.places)
    }
}

/// The status-line command that the user had before the feed was installed, if any.
pub(crate) fn own_status_line(home: &Path) -> Option<String> {
    let places = PluginPaths::new(home);
    StatusLineFeed::own_within(&settings(&places).ok()?.command(), &places)
}

fn settings(places: &PluginPaths) -> Result<AgySettingsFile> {
    AgySettingsFile::parse(&places.settings(), &read(&places.settings())?)
}

/// A missing file is empty.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(files::read_bytes(path).map_err(|e| Problem::io("read", path, &e))?.unwrap_or_default())
}
