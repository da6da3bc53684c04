//! What the tray does by itself: polling the quota, mending the shadow, pruning traces,
//! announcing interrupted runs, and running the doctor after an update.

use std::time::Duration;

use perigee_core::Perigee;
use perigee_core::locked;
use perigee_core::runs::RunStatus;
use perigee_core::traces::MendedShadows;
use perigee_core::tray::{Notification, Snapshot};
use tauri::{AppHandle, Manager, async_runtime};
use tokio::time::sleep;

use crate::actions::HOW_TO_RELOAD;
use crate::blocking::run_blocking;
use crate::notify;
use crate::state::{AppState, Change};

const PRUNE_INTERVAL: Duration = Duration::from_hours(6);
const PAUSE_AFTER_FAILED_MEND: Duration = Duration::from_mins(10);
const SNAPSHOT_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const PAUSE_AFTER_MEND: Duration = Duration::from_secs(2);

pub fn start(app: &AppHandle) {
    let state = app.state::<AppState>();
    let app = app.clone();
    let task = async_runtime::spawn(async move {
        let mut snapshots = app.state::<AppState>().snapshot.subscribe();
        // The snapshot is read again and again for as long as the store does not open.
        let core = loop {
            if let Ok(core) = app.state::<AppState>().core() {
                break core;
            }
            snapshots.changed().await.ok();
        };
        let alerts = core.poll_quota(|alert| {
            notify::show(&app, &Notification::new(alert.title, &alert.body));
        });
        tokio::join!(
            alerts,
            mend_shadow(&app, &core),
            prune_traces(&core),
            announce_interrupted_runs(&app, &core),
            check_updates(&app, &core)
        );
    });
    *locked(&state.upkeep_task) = Some(task);
}

async fn mend_shadow(app: &AppHandle, core: &Perigee) {
    let mut snapshots = app.state::<AppState>().snapshot.subscribe();
    let needs_mending = |snapshot: &Option<Snapshot>| {
        snapshot.as_ref().is_some_and(|snapshot| snapshot.shadow.needs_mending)
    };
    let mut last_problem = None;
    while snapshots.wait_for(needs_mending).await.is_ok() {
        let core = core.clone();
        let result = run_blocking(move || core.mend_shadow()).await;
        match &result {
            Ok(mended) => announce_mended_shadows(app, *mended),
            Err(problem) if last_problem.as_ref() != Some(problem) => {
                notify::show(app, &Notification::of_problem("The IDE is not traced", problem));
            }
            Err(_) => {}
        }
        last_problem = result.err();
        app.state::<AppState>().report(Change::Data);
        sleep(if last_problem.is_some() { PAUSE_AFTER_FAILED_MEND } else { PAUSE_AFTER_MEND })
            .await;
    }
}

fn announce_mended_shadows(app: &AppHandle, mended: MendedShadows) {
    if mended.rebuilt {
        let body = format!("Perigee has set up tracing for the new version. {HOW_TO_RELOAD}");
        notify::show(app, &Notification::new("Antigravity was updated", &body));
    }
    if mended.retired {
        let body = "Its new version needs a relaunch behind the recorder. \
                    Choose \"Trace the IDE\" in the tray.";
        notify::show(app, &Notification::new("The IDE is no longer traced", body));
    }
}

/// Runs the doctor whenever Antigravity or `agy` has a new version. The panel of a new version can
/// be seen only once that runs with its port, so such a start counts too.
async fn check_updates(app: &AppHandle, core: &Perigee) {
    let mut snapshots = app.state::<AppState>().snapshot.subscribe();
    let mut last_checked = (Vec::new(), None);
    while snapshots.changed().await.is_ok() {
        let mut versions = Vec::new();
        if let Some(snapshot) = snapshots.borrow_and_update().as_ref() {
            for install in &snapshot.apps {
                if let Some(version) = &install.version {
                    let pid_with_port = install.port.and(install.pid);
                    versions.push((version.clone(), pid_with_port));
                }
            }
        }
        let installed = (versions, core.agy_stamp());
        if installed != last_checked {
            last_checked = installed;
            let broken = core.checkup().await.inspect_err(|problem| tracing::warn!("{problem}"));
            if let Some(notification) = Notification::of_broken(&broken.unwrap_or_default()) {
                notify::show(app, &notification);
            }
        }
        sleep(SNAPSHOT_CHECK_INTERVAL).await;
    }
}

async fn announce_interrupted_runs(app: &AppHandle, core: &Perigee) {
    let mut snapshots = app.state::<AppState>().snapshot.subscribe();
    loop {
        let any_is_interrupted = snapshots.borrow_and_update().as_ref().is_some_and(|snapshot| {
            snapshot.runs.iter().any(|run| run.status == RunStatus::Interrupted)
        });
        if any_is_interrupted {
            core.announce_interrupted_runs().await;
        }
        sleep(SNAPSHOT_CHECK_INTERVAL).await;
        if snapshots.changed().await.is_err() {
            return;
        }
    }
}

async fn prune_traces(core: &Perigee) {
    loop {
        let traces = core.traces();
        if let Err(problem) = run_blocking(move || traces.prune()).await {
            tracing::warn!("Could not prune old traces: {problem}");
        }
        sleep(PRUNE_INTERVAL).await;
    }
}
