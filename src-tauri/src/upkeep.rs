//! What the tray does by itself: polling the quota, mending the shadow, pruning traces,
//! announcing interrupted runs, and running the doctor after an update.

use std::time::Duration;

use perigee_core::tray::Notification;
use perigee_core::{MendedShadows, Perigee, RunStatus};
use tauri::{AppHandle, Manager, async_runtime};
use tokio::time::sleep;

use crate::actions::RELOAD;
use crate::refresh::Change;
use crate::state::{Shared, locked};
use crate::{blocking, notify};

const BETWEEN_PRUNES: Duration = Duration::from_hours(6);
const AFTER_A_FAILED_MEND: Duration = Duration::from_mins(10);
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
const AFTER_A_MEND: Duration = Duration::from_secs(2);

pub fn start(app: &AppHandle) {
    let shared = app.state::<Shared>();
    let app = app.clone();
    let task = async_runtime::spawn(async move {
        let mut snapshots = app.state::<Shared>().snapshot.subscribe();
        // The snapshot is read again and again for as long as the store does not open.
        let core = loop {
            match app.state::<Shared>().core() {
                Ok(core) => break core,
                Err(_) => drop(snapshots.changed().await),
            }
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
    *locked(&shared.upkeep) = Some(task);
}

async fn mend_shadow(app: &AppHandle, core: &Perigee) {
    let mut snapshots = app.state::<Shared>().snapshot.subscribe();
    let mut told = None;
    while (snapshots.wait_for(|now| now.as_ref().is_some_and(|now| now.shadow.needs_mending)).await)
        .is_ok()
    {
        let core = core.clone();
        let result = blocking(move || core.mend_shadow()).await;
        match &result {
            Ok(mended) => announce_mended_shadows(app, *mended),
            Err(problem) if told.as_ref() != Some(problem) => {
                notify::show(app, &Notification::of_problem("The IDE is not traced", problem));
            }
            Err(_) => {}
        }
        told = result.err();
        app.state::<Shared>().report(Change::Data);
        sleep(if told.is_some() { AFTER_A_FAILED_MEND } else { AFTER_A_MEND }).await;
    }
}

fn announce_mended_shadows(app: &AppHandle, mended: MendedShadows) {
    if mended.rebuilt {
        let body = format!("Perigee has set up tracing for the new version. {RELOAD}");
        notify::show(app, &Notification::new("Antigravity was updated", &body));
    }
    if mended.retired {
        let body = "Its new version needs a relaunch behind the recorder. \
                    Choose \"Trace the IDE\" in the tray.";
        notify::show(app, &Notification::new("The IDE is no longer traced", body));
    }
}

/// The panel of a new version can be seen only once that runs with its port, so that counts too.
async fn check_updates(app: &AppHandle, core: &Perigee) {
    let (mut snapshots, mut checked) =
        (app.state::<Shared>().snapshot.subscribe(), (Vec::new(), None));
    while snapshots.changed().await.is_ok() {
        let apps = snapshots
            .borrow_and_update()
            .iter()
            .flat_map(|now| now.apps.clone())
            .collect::<Vec<_>>();
        let versions =
            apps.into_iter().filter_map(|app| Some((app.version?, app.port.and(app.pid))));
        let now = (versions.collect(), core.agy_stamp());
        if now != checked {
            checked = now;
            let broken = core.checkup().await.inspect_err(|problem| tracing::warn!("{problem}"));
            if let Some(notification) = Notification::of_broken(&broken.unwrap_or_default()) {
                notify::show(app, &notification);
            }
        }
        sleep(BETWEEN_LOOKS).await;
    }
}

async fn announce_interrupted_runs(app: &AppHandle, core: &Perigee) {
    let mut snapshots = app.state::<Shared>().snapshot.subscribe();
    loop {
        let any_is_interrupted = snapshots.borrow_and_update().as_ref().is_some_and(|snapshot| {
            snapshot.runs.iter().any(|run| run.status == RunStatus::Interrupted)
        });
        if any_is_interrupted {
            core.announce_interrupted_runs().await;
        }
        sleep(BETWEEN_LOOKS).await;
        if snapshots.changed().await.is_err() {
            return;
        }
    }
}

async fn prune_traces(core: &Perigee) {
    loop {
        let traces = core.traces();
        if let Err(problem) = blocking(move || traces.prune()).await {
            tracing::warn!("Could not prune old traces: {problem}");
        }
        sleep(BETWEEN_PRUNES).await;
    }
}
