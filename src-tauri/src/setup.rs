//! The commands of the first window, the editors, the settings and the doctor.

use std::path::PathBuf;

use perigee_core::install::{Editors, Removal, Setup, UninstallPlan, UninstallRequest};
use perigee_core::{BridgeSession, Diagnosis, Problem, Result, Settings, Shortcuts, files};
use serde::{Deserialize, Serialize};
use tauri::{WebviewWindow, command};

use crate::commands::State;
use crate::refresh::Change;
use crate::{shortcuts, windows};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Login,
    Path,
    Zed,
    Link,
}

#[derive(Serialize)]
pub struct Setups {
    login: Setup,
    path: Setup,
    #[serde(flatten)]
    editors: Editors,
}

#[command]
pub async fn setups(shared: State<'_>) -> Result<Setups> {
    let core = shared.core()?;
    Ok(Setups {
        login: core.login_item(),
        path: core.cli_on_path().await,
        editors: core.editors().await?,
    })
}

/// `replace` sets another program of that name aside.
#[command]
pub async fn set_up(shared: State<'_>, feature: Feature, on: bool, replace: bool) -> Result<()> {
    let core = shared.core()?;
    match (feature, on) {
        (Feature::Login, _) => core.set_start_at_login(on),
        (Feature::Path, true) => core.put_cli_on_path(replace).await.map(drop),
        (Feature::Path, false) => core.take_cli_off_path(),
        (Feature::Zed, true) => core.set_up_zed(replace).await.map(drop),
        (Feature::Zed, false) => core.restore_zed(),
        (Feature::Link, true) => core.link_agy_acp(replace).await.map(drop),
        (Feature::Link, false) => core.unlink_agy_acp(),
    }
}

#[command]
pub async fn bridge_sessions(shared: State<'_>) -> Result<Vec<BridgeSession>> {
    shared.core()?.bridge_sessions()
}

#[command]
pub async fn settings(shared: State<'_>) -> Result<Settings> {
    shared.core()?.settings()
}

#[command]
pub async fn set_setting(shared: State<'_>, name: &str, value: serde_json::Value) -> Result<()> {
    shared.core()?.set_setting(name, &value).inspect(|()| shared.report(Change::Data))
}

#[command]
pub async fn set_shortcuts(shared: State<'_>, shortcuts: Shortcuts) -> Result<()> {
    shortcuts::check(&shared.snapshot().await.shortcuts, &shortcuts)?;
    shared.core()?.set_shortcuts(&shortcuts).inspect(|()| shared.report(Change::Data))
}

#[command]
pub async fn doctor(fix: bool) -> Result<Diagnosis> {
    perigee_core::doctor(fix).await
}

#[command]
pub async fn save_bug_report(window: WebviewWindow) -> Result<Option<PathBuf>> {
    let name = "perigee-report.txt".to_owned();
    let Some(file) = windows::ask_where_to_save(&window, "Save the report", name).await? else {
        return Ok(None);
    };
    let report = perigee_core::bug_report().await?;
    files::replace(&file, report.as_bytes()).map_err(|e| Problem::io("write", &file, &e))?;
    Ok(Some(file))
}

#[command]
pub async fn plan_uninstall(shared: State<'_>) -> Result<UninstallPlan> {
    Ok(shared.core()?.plan_uninstall(UninstallRequest::default()))
}

/// The data stays, since the tray has it open.
#[command]
pub async fn uninstall(shared: State<'_>) -> Result<Removal> {
    let removal = shared.core()?.uninstall(UninstallRequest::default()).await;
    removal.inspect(|_| shared.report(Change::Data))
}
