//! The one thread that reads the snapshot, and makes the icon, the menu, the shortcuts and
//! auto-accept agree with it. It sleeps until something changes.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use perigee_core::tray::{Snapshot, notifications};
use perigee_core::{AppStatus, Numbers, Perigee, Problem, Result, Watch};
use tauri::async_runtime::{self, JoinHandle};
use tauri::{AppHandle, Emitter, Manager};

use crate::state::{Shared, locked};
use crate::tray::Tray;
use crate::{notify, shortcuts};

/// A killed run changes nothing on disk, and a broken store cannot be watched.
const WHILE_UNSETTLED: Duration = Duration::from_secs(3);
/// Finding Antigravity means listing every process.
const BETWEEN_SCANS: Duration = Duration::from_secs(60);

/// The quota's sentences depend on the time, and Antigravity changes its own files unannounced.
const STATUS_KEEPS_FOR: Duration = Duration::from_secs(50);

#[derive(Clone)]
pub enum Change {
    /// Anything may have changed.
    Data,
    /// The store has changed, as it does all through a run.
    Runs,
    Apps(Vec<AppStatus>),
    AcceptProblem(Option<Problem>),
}

struct Refresher {
    app: AppHandle,
    started: Timestamp,
    shown: Snapshot,
    tray: Option<Tray>,
    watch: Option<[Watch; 2]>,
    accepting: Option<JoinHandle<()>>,
    scanned: Option<Instant>,
    /// When the quota, the plugin and the shadows were read, unless they may have changed since.
    status_read: Option<Instant>,
}

pub fn start(app: &AppHandle) {
    let Some(inbox) = locked(&app.state::<Shared>().inbox).take() else { return };
    let app = app.clone();
    let started = Timestamp::now();
    std::thread::spawn(move || {
        let mut refresher = Refresher {
            tray: Tray::new(&app).inspect_err(|error| eprintln!("No tray icon: {error}")).ok(),
            app,
            started,
            shown: Snapshot::default(),
            watch: None,
            accepting: None,
            scanned: None,
            status_read: None,
        };
        let mut changes = Vec::new();
        loop {
            let pause = refresher.refresh(changes);
            changes = inbox.recv_timeout(pause).into_iter().chain(inbox.try_iter()).collect();
        }
    });
}

/// Looks for Antigravity now, and lets the menu know too.
pub async fn scan(app: &AppHandle) -> Result<Vec<AppStatus>> {
    let shared = app.state::<Shared>();
    let apps = shared.core()?.apps().await;
    shared.report(Change::Apps(apps.clone().unwrap_or_default()));
    apps
}

impl Refresher {
    /// Returns how long it may rest if nothing is reported.
    fn refresh(&mut self, changes: Vec<Change>) -> Duration {
        let mut next = self.shown.clone();
        for change in changes {
            match change {
                Change::Data => self.status_read = None,
                Change::Runs => {}
                Change::Apps(apps) => next.apps = apps,
                Change::AcceptProblem(problem) => next.accept_problem = problem,
            }
        }
        next.problem = self.read(&mut next).err();
        next.accept_problem = next.accept_problem.filter(|_| self.accepting.is_some());
        if next.shortcuts != self.shown.shortcuts {
            next.shortcut_problems = shortcuts::register(&self.app, &next.shortcuts);
        }

        self.app.state::<Shared>().snapshot.send_replace(Some(next.clone()));
        self.app.emit("changed", ()).ok();
        if let Some(Err(error)) = self.tray.as_mut().map(|tray| tray.show(&next)) {
            tracing::warn!("Could not update the tray: {error}");
        }
        for notification in notifications(&self.shown, &next, self.started) {
            notify::show(&self.app, &notification);
        }
        self.shown = next;

        if self.scanned.is_none_or(|last| last.elapsed() >= BETWEEN_SCANS) {
            self.scanned = Some(Instant::now());
            let app = self.app.clone();
            async_runtime::spawn(async move { scan(&app).await });
        }
        let unsettled = self.shown.problem.is_some() || self.shown.live_runs().next().is_some();
        if unsettled || self.watch.is_none() { WHILE_UNSETTLED } else { BETWEEN_SCANS }
    }

    /// What cannot be read keeps its last value.
    fn read(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let core = self.app.state::<Shared>().core()?;
        if !core.tray_may_stay() {
            self.app.exit(0);
        }
        if self.watch.is_none() {
            let reporter = |change: Change| {
                let app = self.app.clone();
                move || app.state::<Shared>().report(change.clone())
            };
            let watches =
                [core.watch(reporter(Change::Runs)), core.watch_status(reporter(Change::Data))];
            self.watch =
                if let [Ok(runs), Ok(status)] = watches { Some([runs, status]) } else { None };
            self.status_read = None;
        }
        let settings = core.settings();
        // Broken settings may hide rules that forbid something.
        self.accept(&core, settings.as_ref().is_ok_and(|settings| settings.accept.enabled));
        snapshot.auto_accept = self.accepting.is_some();
        snapshot.runs = core.runs()?;
        snapshot.pending = core.pending_approvals()?;
        if self.status_read.is_none_or(|at| at.elapsed() >= STATUS_KEEPS_FOR) {
            snapshot.unreadable_runs = core.unreadable_runs()?;
            snapshot.quota = core.quota()?;
            snapshot.plugin = core.plugin_status().ok();
            snapshot.shadow = core.shadow_status().unwrap_or_default();
            snapshot.gaps = core.trace_gaps();
            self.status_read = Some(Instant::now());
        }
        let settings = settings?;
        snapshot.numbers = Numbers::of(&settings);
        snapshot.max_iterations = settings.ralph.max_iterations;
        snapshot.shortcuts = settings.shortcuts;
        Ok(())
    }

    fn accept(&mut self, core: &Perigee, wanted: bool) {
        if let Some(task) = self.accepting.take_if(|_| !wanted) {
            task.abort();
        }
        if wanted && self.accepting.is_none() {
            let (app, core) = (self.app.clone(), core.clone());
            let report = move |problem: Option<&Problem>| {
                app.state::<Shared>().report(Change::AcceptProblem(problem.cloned()));
            };
            self.accepting = Some(async_runtime::spawn(async move {
                core.auto_accept(None, report).await;
            }));
        }
    }
}
