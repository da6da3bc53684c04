//! The one thread that reads the snapshot, and makes the icon, the menu, the shortcuts and
//! auto-accept agree with it. It sleeps until something changes.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use perigee_core::locked;
use perigee_core::preferences::NumericSettings;
use perigee_core::tray::{Snapshot, notifications};
use perigee_core::{Perigee, Problem, Result, Watch};
use tauri::async_runtime::{self, JoinHandle};
use tauri::{AppHandle, Manager};

use crate::events::AppEvent;
use crate::state::{AppState, Change};
use crate::tray::Tray;
use crate::{notify, shortcuts};

/// How often to refresh while a run is live or the store is broken. A killed run changes nothing on
/// disk, and a broken store cannot be watched.
const POLL_INTERVAL: Duration = Duration::from_secs(3);
/// How often to look for Antigravity, which means listing every process.
const SCAN_INTERVAL: Duration = Duration::from_secs(60);

/// How long the quota, the plugin and the shadows go unread. The quota's sentences depend on the
/// time, and Antigravity changes its own files unannounced.
const STATUS_MAX_AGE: Duration = Duration::from_secs(50);

struct Refresher {
    app: AppHandle,
    started: Timestamp,
    shown: Snapshot,
    tray: Option<Tray>,
    watches: Option<[Watch; 2]>,
    auto_accept_task: Option<JoinHandle<()>>,
    last_scan: Option<Instant>,
    /// When the quota, the plugin and the shadows were read, unless they may have changed since.
    last_status_read: Option<Instant>,
}

pub fn start(app: &AppHandle) {
    let Some(receiver) = locked(&app.state::<AppState>().change_receiver).take() else { return };
    let app = app.clone();
    let started = Timestamp::now();
    std::thread::spawn(move || {
        let mut refresher = Refresher {
            tray: Tray::new(&app).inspect_err(|error| eprintln!("No tray icon: {error}")).ok(),
            app,
            started,
            shown: Snapshot::default(),
            watches: None,
            auto_accept_task: None,
            last_scan: None,
            last_status_read: None,
        };
        let mut changes = Vec::new();
        loop {
            let pause = refresher.refresh(changes);
            changes = Vec::new();
            if let Ok(change) = receiver.recv_timeout(pause) {
                changes.push(change);
            }
            changes.extend(receiver.try_iter());
        }
    });
}

impl Refresher {
    /// Reads a new snapshot and applies it. Returns how long to wait if no change is reported.
    fn refresh(&mut self, changes: Vec<Change>) -> Duration {
        let mut next = self.shown.clone();
        for change in changes {
            match change {
                Change::Data => self.last_status_read = None,
                Change::Runs => {}
                Change::Apps(apps) => next.apps = apps,
                Change::AcceptProblem(problem) => next.accept_problem = problem,
            }
        }
        next.problem = self.read(&mut next).err();
        if self.auto_accept_task.is_none() {
            next.accept_problem = None;
        }
        if next.shortcuts != self.shown.shortcuts {
            next.shortcut_problems = shortcuts::register(&self.app, &next.shortcuts);
        }

        self.app.state::<AppState>().snapshot.send_replace(Some(next.clone()));
        AppEvent::SnapshotChanged.send(&self.app).ok();
        if let Some(tray) = &mut self.tray
            && let Err(error) = tray.show(&next)
        {
            tracing::warn!("Could not update the tray: {error}");
        }
        for notification in notifications(&self.shown, &next, self.started) {
            notify::show(&self.app, &notification);
        }
        self.shown = next;

        if self.last_scan.is_none_or(|last| last.elapsed() >= SCAN_INTERVAL) {
            self.last_scan = Some(Instant::now());
            let app = self.app.clone();
            async_runtime::spawn(async move { app.state::<AppState>().scan_apps().await });
        }
        let unsettled = self.shown.problem.is_some() || self.shown.live_runs().next().is_some();
        if unsettled || self.watches.is_none() { POLL_INTERVAL } else { SCAN_INTERVAL }
    }

    /// Brings the snapshot up to date. What cannot be read keeps its last value.
    fn read(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let core = self.app.state::<AppState>().core()?;
        if !core.tray_may_stay() {
            self.app.exit(0);
        }
        if self.watches.is_none() {
            let reporter = |change: Change| {
                let app = self.app.clone();
                move || app.state::<AppState>().report(change.clone())
            };
            let runs = core.watch(reporter(Change::Runs));
            let status = core.watch_status(reporter(Change::Data));
            if let (Ok(runs), Ok(status)) = (runs, status) {
                self.watches = Some([runs, status]);
            }
            self.last_status_read = None;
        }
        let settings = core.settings();
        // Broken settings may hide rules that forbid something.
        self.set_auto_accept(
            &core,
            settings.as_ref().is_ok_and(|settings| settings.accept.enabled),
        );
        snapshot.auto_accept = self.auto_accept_task.is_some();
        snapshot.runs = core.runs()?;
        snapshot.pending = core.pending_approvals()?;
        if self.last_status_read.is_none_or(|at| at.elapsed() >= STATUS_MAX_AGE) {
            snapshot.unreadable_runs = core.unreadable_runs()?;
            snapshot.quota = core.quota()?;
            snapshot.plugin = core.plugin_status().ok();
            snapshot.guard = core.guard_status().unwrap_or_default();
            let recorder = core.clone();
            async_runtime::spawn(async move { recorder.record_quiet_turns().await });
            snapshot.shadow = core.shadow_status().unwrap_or_default();
            snapshot.gaps = core.trace_gaps();
            self.last_status_read = Some(Instant::now());
        }
        let settings = settings?;
        snapshot.numbers = NumericSettings::of(&settings);
        snapshot.max_iterations = settings.ralph.max_iterations;
        snapshot.shortcuts = settings.shortcuts;
        Ok(())
    }

    fn set_auto_accept(&mut self, core: &Perigee, wanted: bool) {
        if !wanted && let Some(task) = self.auto_accept_task.take() {
            task.abort();
        }
        if wanted && self.auto_accept_task.is_none() {
            let (app, core) = (self.app.clone(), core.clone());
            let report = move |problem: Option<&Problem>| {
                app.state::<AppState>().report(Change::AcceptProblem(problem.cloned()));
            };
            self.auto_accept_task = Some(async_runtime::spawn(async move {
                core.auto_accept(None, report).await;
            }));
        }
    }
}
