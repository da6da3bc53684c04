//! What was set up, and leads to where Perigee no longer is.

use super::link::Link;
use super::zed;
use crate::{Perigee, Result};

#[derive(Clone, Copy)]
pub enum Stray {
    Cli,
    AgyAcp,
    Zed { is_agy: bool },
    Login,
}

impl Stray {
    pub fn all(perigee: &Perigee) -> Vec<Self> {
        let store = perigee.store();
        let all = [
            Link::CLI.is_stray(store).then_some(Self::Cli),
            Link::AGY_ACP.is_stray(store).then_some(Self::AgyAcp),
            zed::stray(store).map(|is_agy| Self::Zed { is_agy }),
            perigee.is_login_item_stray().then_some(Self::Login),
        ];
        all.into_iter().flatten().collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cli => "The link `perigee`",
            Self::AgyAcp => "The link `agy-acp`",
            Self::Zed { .. } => "Zed's agent",
            Self::Login => "The login item",
        }
    }

    pub async fn mend(self, perigee: &Perigee) -> Result<()> {
        match self {
            Self::Cli => perigee.put_cli_on_path(false).await.map(drop),
            Self::AgyAcp => perigee.link_agy_acp(false).await.map(drop),
            // The entry keeps its name, also if it had replaced one of the user's.
            Self::Zed { is_agy } => perigee.set_up_zed(is_agy).await.map(drop),
            Self::Login => perigee.set_start_at_login(true),
        }
    }
}
