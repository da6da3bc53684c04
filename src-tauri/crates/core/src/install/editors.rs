//! Setting up the hosts that start the bridge: Zed, Paseo, and any that knows `agy-acp`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use super::link::Link;
use super::{Setup, SetupState, lasting_command, moved_folder, text, zed};
use crate::{Perigee, Problem, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Editors {
    pub zed: Setup,
    pub paseo: Paseo,
    /// The name `agy-acp` on `PATH`, with which a host's old settings start Perigee.
    pub link: Setup,
}

/// Perigee does not edit Paseo's file: the user merges `snippet` into it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Paseo {
    pub path: PathBuf,
    pub snippet: String,
}

impl Perigee {
    /// Changes nothing.
    pub async fn editors(&self) -> Result<Editors> {
        Ok(Editors { zed: self.zed(false).await, paseo: self.paseo()?, link: self.agy_acp().await })
    }

    /// What [`Perigee::set_up_zed`] would do.
    pub async fn zed(&self, replace: bool) -> Setup {
        zed::status(self.store(), self.is_agy_acp().await, replace)
    }

    /// An `agy` entry of the user's own gets a second one beside it. With `replace` it starts
    /// Perigee itself, and keeps its other settings.
    pub async fn set_up_zed(&self, replace: bool) -> Result<Setup> {
        zed::set_up(self.store(), self.is_agy_acp().await, replace)?;
        Ok(self.zed(replace).await)
    }

    /// Why Zed cannot start the bridge, though it has an entry for it.
    pub(crate) fn dead_zed_entry(&self, editors: &Editors) -> Option<Problem> {
        zed::dead_entry(self.store(), editors.link.state == SetupState::On)
    }

    pub fn restore_zed(&self) -> Result<()> {
        zed::restore(self.store())
    }

    pub fn paseo(&self) -> Result<Paseo> {
        let mut provider = json!({
            "extends": "acp",
            "label": "Antigravity",
            "command": [text(&lasting_command()?)?, "acp"],
            "params": { "supportsMcpServers": false },
        });
        if let Some(own) = self.folders().chosen() {
            provider["env"] = json!({ "PERIGEE_HOME": text(own)? });
        }
        let snippet = json!({ "agents": { "providers": { "antigravity-acp": provider } } });
        let home = &self.folders().home;
        let folder = moved_folder("PASEO_HOME", home).unwrap_or_else(|| home.join(".paseo"));
        Ok(Paseo { path: folder.join("config.json"), snippet: format!("{snippet:#}") })
    }

    pub async fn agy_acp(&self) -> Setup {
        Link::AGY_ACP.status(self.store()).await
    }

    /// Without `replace`, another program of that name gives `Code::FileExists`.
    pub async fn link_agy_acp(&self, replace: bool) -> Result<Setup> {
        Link::AGY_ACP.make(self.store(), replace).await
    }

    /// Also brings back a program that was set aside.
    pub fn unlink_agy_acp(&self) -> Result<()> {
        Link::AGY_ACP.remove(self.store())
    }

    async fn is_agy_acp(&self) -> bool {
        self.agy_acp().await.state == SetupState::On
    }
}
