//! Tracing the IDE: through the shadow extension up to version 2.5, and from 2.6 by a relaunch
//! behind the recorder. Every call blocks, and all but the status may take seconds.

use std::path::{Path, PathBuf};

use perigee_antigravity::app;
use perigee_antigravity::extension::{self, Editor};
use perigee_base::{Problem, Result};
use perigee_trace::shadow::{Installer, Shim};
pub use perigee_trace::shadow::{Shadow, ShadowState, ShadowStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Perigee;
use crate::apps::installs::command_program;
use crate::apps::{AppStatus, RelaunchRequest, TraceMode};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ShadowRequest {
    /// `None` for every editor that is found.
    pub app: Option<PathBuf>,
    pub verbose: bool,
    /// Without it, the shadow of antigravity-trace gives `Code::OriginalInstalled`.
    pub replace_original: bool,
}

/// How the IDE is traced, in either way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct IdeTracing {
    #[serde(flatten)]
    pub shadow: ShadowStatus,
    /// The editors that are behind the recorder, or that can be traced in no other way.
    pub editors: Vec<AppStatus>,
}

/// What it takes to trace the editors that were found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdeTracingPlan {
    /// Whether one of them takes a shadow, which [`Perigee::install_shadow`] then installs.
    pub takes_shadow: bool,
    /// For the one that does not. The user must confirm it.
    pub relaunch: Option<RelaunchRequest>,
    /// A shadow from an older version was left in that one, and has been removed.
    pub retired_shadow: bool,
}

/// What [`Perigee::mend_shadow`] has done that the user must hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MendedShadows {
    /// A stale one was rebuilt, so the editor's windows need a reload.
    pub rebuilt: bool,
    /// One was removed that the IDE's new version cannot use, so that IDE is no longer traced.
    pub retired: bool,
}

impl Perigee {
    pub async fn ide_tracing(&self) -> Result<IdeTracing> {
        // The shadow's status is wanted even if the settings name an install that is gone.
        let mut editors = self.apps().await.unwrap_or_default();
        editors.retain(AppStatus::is_traced_by_relaunch);
        Ok(IdeTracing { shadow: self.shadow_status()?, editors })
    }

    /// Chooses the way by each editor's version. It changes nothing but that it retires a shadow
    /// which can no longer work, and which would only be in the editor's way.
    pub async fn prepare_ide_tracing(&self, request: &ShadowRequest) -> Result<IdeTracingPlan> {
        let editors = self.editors_to_trace(request)?;
        let mut plan = IdeTracingPlan {
            takes_shadow: editors.iter().any(Editor::takes_shadow),
            relaunch: None,
            retired_shadow: false,
        };
        if editors.iter().all(Editor::takes_shadow) {
            return Ok(plan);
        }
        plan.retired_shadow = self.change_shadow(|installer| installer.retire(&editors))?;
        let mut apps = self.find_apps(request.app.as_deref())?;
        apps.retain(|app| extension::needs_recorder(&app.install));
        let ide = app::choose(self.folders(), apps)?;
        let port = ide.endpoint().await.map(|endpoint| endpoint.port);
        let mode = if request.verbose { TraceMode::Verbose } else { TraceMode::On };
        plan.relaunch = Some(self.app_status(&ide, port).relaunch_for(mode));
        Ok(plan)
    }

    /// The relaunch that ends the tracing of an IDE which takes no shadow, if one is traced. The
    /// user must confirm it.
    pub async fn relaunch_to_stop_tracing(&self) -> Option<RelaunchRequest> {
        let apps = self.apps().await.ok()?;
        let traced = apps.iter().find(|app| app.needs_recorder && app.recording.is_some())?;
        Some(traced.relaunch_for(TraceMode::Off))
    }

    /// A few small reads. [`Perigee::watch_status`] fires when a shim has news.
    pub fn shadow_status(&self) -> Result<ShadowStatus> {
        self.with_installer(|installer| Ok(installer.status()))
    }

    /// In the editors that take one. Also switches verbose on or off. It takes effect in each
    /// window when that is reloaded.
    pub fn install_shadow(&self, request: &ShadowRequest) -> Result<ShadowStatus> {
        let mut editors = self.editors_to_trace(request)?;
        editors.retain(Editor::takes_shadow);
        self.change_shadow(|it| it.install(&editors, request.verbose, request.replace_original))?;
        self.shadow_status()
    }

    /// Returns whether there was a shadow. Open windows are traced until they are reloaded.
    pub fn uninstall_shadow(&self) -> Result<bool> {
        self.change_shadow(|installer| installer.uninstall())
    }

    /// Removes the shadows that the IDE's new version cannot use. Returns whether there was one.
    pub(crate) fn retire_shadows(&self) -> Result<bool> {
        self.change_shadow(|installer| installer.retire(&[]))
    }

    /// Brings the shadows up to date. Call it when the status has `needs_mending`.
    pub fn mend_shadow(&self) -> Result<MendedShadows> {
        let retired = self.retire_shadows()?;
        let rebuilt = self.change_shadow(|installer| installer.mend())?;
        Ok(MendedShadows { rebuilt, retired })
    }

    fn editors_to_trace(&self, request: &ShadowRequest) -> Result<Vec<Editor>> {
        extension::editors(self.folders(), &self.settings()?.antigravity, request.app.as_deref())
    }

    fn change_shadow<T>(&self, job: impl FnOnce(&Installer) -> Result<T>) -> Result<T> {
        self.with_installer(job).inspect(|_| self.signal_status())
    }

    fn with_installer<T>(&self, job: impl FnOnce(&Installer) -> Result<T>) -> Result<T> {
        let shim = command_program().map_err(|e| Problem::io("find", Path::new("perigee"), &e))?;
        job(&Installer { store: self.store(), shim: &Shim::new(shim) })
    }
}
