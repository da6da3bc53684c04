//! Turning the guard on and off, and how it stands.

use std::path::PathBuf;

use perigee_base::redact;
use perigee_ralph::check::NamedCheck;
use perigee_ralph::project_file::ProjectFile;
use serde::Serialize;
use ts_rs::TS;

use super::skipped::{self, SkippedFolder};
use super::verified::{self, VerifiedProject};
use crate::plugin::PartState;
use crate::{Perigee, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct GuardStatus {
    /// Whether every turn can be undone.
    pub enabled: bool,
    /// Whether the approval policy sees each tool call.
    pub policy: bool,
    /// Whether the plugin is installed, up to date and turned on. Without it no level works.
    pub is_plugin_on: bool,
    /// Those whose turns are checked while the guard is on.
    pub verified: Vec<VerifiedProjectStatus>,
    pub skipped: Vec<SkippedFolder>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct VerifiedProjectStatus {
    pub dir: PathBuf,
    /// With their secrets masked.
    pub commands: Vec<String>,
    /// How often the agent may be sent back in one turn.
    pub rounds: u32,
    /// The commands that the project's file has in their place, which wait for the user's yes.
    pub changed_commands: Option<Vec<String>>,
}

impl VerifiedProject {
    pub fn status(&self) -> VerifiedProjectStatus {
        let masked = |checks: &[NamedCheck]| {
            checks.iter().map(|check| redact::secrets_of_command(&check.run)).collect()
        };
        let file = ProjectFile::load(&self.dir).ok().flatten().unwrap_or_default();
        VerifiedProjectStatus {
            dir: self.dir.clone(),
            commands: masked(&self.checks),
            rounds: self.rounds,
            changed_commands: self.has_other_commands_in(&file).then(|| masked(&file.checks)),
        }
    }
}

impl Perigee {
    /// Reads a few small files.
    pub fn guard_status(&self) -> Result<GuardStatus> {
        let guard = self.settings()?.guard;
        Ok(GuardStatus {
            enabled: guard.enabled,
            policy: guard.policy,
            is_plugin_on: self.plugin_status()?.hook == PartState::On,
            verified: verified::load(self.folders()).iter().map(VerifiedProject::status).collect(),
            skipped: skipped::load(self.folders()),
        })
    }

    /// Turns undo for every turn on or off, and with it the verified finish, and brings the plugin
    /// up to date. Returns sentences for the user.
    pub fn set_guard(&self, on: bool) -> Result<Vec<String>> {
        let was_on = self.settings()?.guard.enabled;
        skipped::clear(self.folders());
        let mut notes = self.set_guard_setting("enabled", on)?;
        if on && !was_on {
            notes.push(
                "If Antigravity is open, restart it so that it loads the updated plugin.".into(),
            );
        }
        Ok(notes)
    }
}
