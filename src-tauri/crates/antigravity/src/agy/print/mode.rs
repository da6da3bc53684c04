//! An `agy` whose turns a run takes in print mode.

use std::path::PathBuf;

use perigee_base::{Folders, Result};

use super::arguments::literal_args;
use super::{PrintTurn, Prompt};
use crate::agy::sign_in::Credentials;
use crate::agy::{Agy, Version};
use crate::hooks::RUN_VARIABLE;

pub struct PrintMode {
    pub agy: Agy,
    pub version: Version,
    pub credentials: Credentials,
    pub folders: Folders,
}

impl PrintMode {
    /// Starts a turn whose `text` is never taken for a command. With no `conversation` it opens one.
    pub async fn start(
        &self,
        text: String,
        dir: PathBuf,
        conversation: Option<String>,
        model: Option<String>,
    ) -> Result<PrintTurn> {
        let Self { agy, version, credentials, folders } = self;
        let mut env = credentials.variables(version);
        env.push((RUN_VARIABLE, Some("1".into())));
        let prompt = Prompt {
            text,
            dir,
            extra_dirs: Vec::new(),
            conversation,
            model,
            extra_args: [literal_args(version), credentials.arguments(version)].concat(),
            env,
        };
        PrintTurn::start(agy, version, folders, prompt).await
    }
}
