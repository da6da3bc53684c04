//! Where Perigee keeps its files.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

use crate::{Code, Problem, Result, files};

#[derive(Clone, Debug)]
pub struct Folders {
    /// The user's home folder, from which Antigravity's files are found.
    pub home: PathBuf,
    pub data: PathBuf,
    pub config: PathBuf,
}

impl Folders {
    /// The platform's usual folders, or `PERIGEE_HOME`. Creates nothing.
    pub fn find() -> Result<Self> {
        let usual = choose_native_strategy().map_err(|_| {
            Problem::new(Code::Io, "Your home folder is unknown.", "Set HOME and try again.")
        })?;
        match env::var_os("PERIGEE_HOME").filter(|value| !value.is_empty()) {
            Some(own) => {
                let own = Path::new(&own);
                let own = std::path::absolute(own).map_err(|e| Problem::io("use", own, &e))?;
                Ok(Self::within(usual.home_dir(), &own))
            }
            None => {
                let data = usual.data_dir().join("perigee");
                // macOS keeps its Preferences folder for property lists.
                let separate = crate::Os::CURRENT == crate::Os::Linux;
                let config =
                    if separate { usual.config_dir().join("perigee") } else { data.clone() };
                Ok(Self { home: usual.home_dir().to_owned(), data, config })
            }
        }
    }

    /// Everything in the one folder `own`.
    pub fn within(home: &Path, own: &Path) -> Self {
        Self { home: home.to_owned(), data: own.to_owned(), config: own.to_owned() }
    }

    /// The folder that `PERIGEE_HOME` names, if it is set.
    pub fn chosen(&self) -> Option<&Path> {
        env::var_os("PERIGEE_HOME").filter(|value| !value.is_empty()).map(|_| self.data.as_path())
    }

    pub fn create(&self) -> Result<()> {
        for folder in [&self.config, &self.logs(), &self.locks()] {
            files::create_private_folder(folder).map_err(|e| Problem::io("create", folder, &e))?;
        }
        Ok(())
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("perigee.db")
    }

    /// Rewritten after each change to the store. Watchers follow this file, because macOS
    /// reports nothing for a database that stays open.
    pub fn change_signal(&self) -> PathBuf {
        self.data.join("changed")
    }

    /// Rewritten when the quota, the plugin, a shadow or a recorder has news. A run, which changes
    /// the store many times a second, leaves it alone.
    pub fn status_signal(&self) -> PathBuf {
        self.data.join("status-changed")
    }

    /// The user's own selectors for the agent panel.
    pub fn selectors(&self) -> PathBuf {
        self.config.join("selectors.toml")
    }

    /// The user's own prices of models.
    pub fn prices(&self) -> PathBuf {
        self.config.join("prices.toml")
    }

    pub fn settings(&self) -> PathBuf {
        self.config.join("settings.toml")
    }

    pub fn logs(&self) -> PathBuf {
        self.data.join("logs")
    }

    /// Where antigravity-trace keeps its files too.
    pub fn traces(&self) -> PathBuf {
        self.home.join("antigravity-trace")
    }

    /// Anything in it may be deleted at any time.
    pub fn cache(&self) -> PathBuf {
        self.data.join("cache")
    }

    pub fn locks(&self) -> PathBuf {
        self.data.join("locks")
    }
}
