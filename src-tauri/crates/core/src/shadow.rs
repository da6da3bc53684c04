//! Tracing the IDE through the shadow extension. Every call blocks, and all but the status may
//! take seconds.

use std::path::{Path, PathBuf};

use perigee_antigravity::extension;
use perigee_base::{Problem, Result};
use perigee_trace::shadow::{Installer, Shim};
pub use perigee_trace::shadow::{Shadow, ShadowState, ShadowStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Perigee;
use crate::apps::command_program;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ShadowRequest {
    /// `None` for every editor that is found.
    pub app: Option<PathBuf>,
    pub verbose: bool,
    /// Without it, the shadow of antigravity-trace gives `Code::OriginalInstalled`.
    pub replace_original: bool,
}

impl Perigee {
    /// A few small reads. [`Perigee::watch_status`] fires when a shim has news.
    pub fn shadow_status(&self) -> Result<ShadowStatus> {
        self.with_installer(|installer| Ok(installer.status()))
    }

    /// Also switches verbose on or off. It takes effect in each window when that is reloaded.
    pub fn install_shadow(&self, request: &ShadowRequest) -> Result<ShadowStatus> {
        let settings = self.settings()?.antigravity;
        let editors = extension::editors(self.folders(), &settings, request.app.as_deref())?;
        self.change_shadow(|it| it.install(&editors, request.verbose, request.replace_original))?;
        self.shadow_status()
    }

    /// Returns whether there was a shadow. Open windows are traced until they are reloaded.
    pub fn uninstall_shadow(&self) -> Result<bool> {
        self.change_shadow(|installer| installer.uninstall())
    }

    /// Call it when the status has `needs_mending`. Returns whether a stale shadow was rebuilt,
    /// and so whether to ask the user for a reload.
    pub fn mend_shadow(&self) -> Result<bool> {
        self.change_shadow(|installer| installer.mend())
    }

    fn change_shadow<T>(&self, job: impl FnOnce(&Installer) -> Result<T>) -> Result<T> {
        self.with_installer(job).inspect(|_| self.signal_status())
    }

    fn with_installer<T>(&self, job: impl FnOnce(&Installer) -> Result<T>) -> Result<T> {
        let shim = command_program().map_err(|e| Problem::io("find", Path::new("perigee"), &e))?;
        job(&Installer { store: self.store(), shim: &Shim::new(shim) })
    }
}
