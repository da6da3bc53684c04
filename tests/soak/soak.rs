//! Starts each user of Perigee, and at the end checks what they were promised.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use perigee_testkit::desktop::Desktop;
use perigee_testkit::memory::Memory;
use perigee_testkit::*;

use crate::faults::{self, SmallDisk};
use crate::users;

/// What the threads share.
pub struct Soak {
    pub scene: Headless,
    began: Instant,
    length: Duration,
    /// Goes up when a fault of the disk begins and when it ends, and so is odd meanwhile.
    pub disk_faults: AtomicU32,
    pub bridge: AtomicU32,
    pub recorder: AtomicU32,
    has_failed: AtomicBool,
}

impl Soak {
    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        self.began.elapsed().div_duration_f64(self.length)
    }

    pub fn goes_on(&self) -> bool {
        self.progress() < 1.0 && !self.has_failed.load(Ordering::Relaxed)
    }

    /// The processes that last are killed only early, so that their memory can be watched after.
    pub fn is_early(&self) -> bool {
        self.progress() < 0.3
    }

    /// A panic ends the other threads too.
    fn guarded<T>(&self, job: impl FnOnce() -> T) -> T {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
        self.has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

pub fn built(name: &str) -> PathBuf {
    std::env::current_exe().expect("its own path").with_file_name(format!("../{name}"))
}

pub fn run(minutes: u64) {
    let scene = Headless::new(built("perigee"), Headless::NATIVE, Agent::replying(users::turn));
    let sandbox = &scene.sandbox;
    sandbox.set_time_limit(Duration::from_mins(minutes + 30));
    scene.agy.set_usage(quota::usage(&[("gemini-5h", 0.1, "2099-01-01T00:00:00Z")]));
    let disks =
        [sandbox.perigee_home(), sandbox.home().join("antigravity-trace")].map(SmallDisk::mount);
    let antigravity = Antigravity::start(sandbox);
    antigravity.write_active_port(&sandbox.data_folder("Antigravity IDE"));
    let shop = sandbox.failing_project("shop");
    let window = antigravity.open_window(Generation::MidB, &shop, Agent::replying(users::turn));
    let (length, has_failed) = (Duration::from_mins(minutes), AtomicBool::new(false));
    let [disk_faults, bridge, recorder] = [0; 3].map(AtomicU32::new);
    let soak =
        &Soak { scene, began: Instant::now(), length, disk_faults, bridge, recorder, has_failed };

    scope(|threads| {
        threads.spawn(|| soak.guarded(|| users::run_loops(soak, &soak.scene.project, "agy")));
        threads.spawn(|| soak.guarded(|| users::run_loops(soak, &shop, "ide")));
        threads.spawn(|| soak.guarded(|| users::call_models(soak)));
        threads.spawn(|| soak.guarded(|| users::edit(soak)));
        threads.spawn(|| soak.guarded(|| users::call_hooks(soak)));
        threads.spawn(|| soak.guarded(|| faults::inflict(soak, &disks)));
        soak.guarded(|| watch_memory(soak));
    });

    window.assert_no_harm();
    let sent = window
        .messages()
        .into_iter()
        .map(|it| it.text)
        .chain(soak.scene.agy.prompts().into_iter().map(|it| it.text));
    let mut markers: Vec<_> = sent
        .filter_map(|text| Some(text.strip_prefix("[Perigee ")?.split_once(']')?.0.to_owned()))
        .collect();
    markers.sort();
    assert!(markers.windows(2).all(|pair| pair[0] != pair[1]), "a prompt went twice");
    println!("Prompts: {}, none twice", markers.len());
    let store = rusqlite::Connection::open(soak.scene.sandbox.perigee_home().join("perigee.db"))
        .expect("the store");
    assert_eq!(
        store.query_row("PRAGMA integrity_check", [], |row| row.get(0)),
        Ok("ok".to_owned())
    );
    wait_until("the last of Perigee's processes to end", || orphans(&soak.scene.sandbox) == 0);
    println!("The store is sound, and no process is left");
}

/// Also keeps the tray running.
fn watch_memory(soak: &Soak) {
    let desktop = Desktop::start(&soak.scene.sandbox);
    let (mut tray, mut kills) = (desktop.launch(built("perigee-app"), &[]), 0);
    desktop.close_window("Perigee");
    while soak.is_early() && soak.goes_on() {
        sleep(Duration::from_secs(25));
        tray.kill_group();
        wait_until("the icon to go", || desktop.trays().is_empty());
        (tray, kills) = (desktop.launch(built("perigee-app"), &[]), kills + 1);
    }
    let mut samples = Vec::new();
    while soak.progress() < 0.98 && soak.goes_on() {
        let ids =
            [tray.id(), soak.recorder.load(Ordering::Relaxed), soak.bridge.load(Ordering::Relaxed)];
        if soak.progress() > 0.5 {
            // RSS would let a leak hide behind pages of the program that the system has dropped.
            samples.push(ids.map(|id| Memory::of(&[id]).private));
        }
        sleep(Duration::from_secs(1));
    }
    if soak.has_failed.load(Ordering::Relaxed) {
        return;
    }
    println!("The tray: killed {kills} times");
    let mut growing = Vec::new();
    for (at, name) in ["tray", "recorder", "bridge"].into_iter().enumerate() {
        let mean =
            |part: &[[f64; 3]]| part.iter().map(|it| it[at]).sum::<f64>() / part.len() as f64;
        let fifth = samples.len() / 5;
        let (middle, end) = (mean(&samples[..fifth]), mean(&samples[samples.len() - fifth..]));
        println!("Private memory of the {name}: {middle:.1} MiB half way, {end:.1} MiB at the end");
        let is_steady = end <= middle * 1.1;
        growing.extend((!is_steady).then_some(name));
    }
    assert!(growing.is_empty(), "the memory of these grows: {growing:?}");
}

/// Perigee's own processes in the sandbox, and those that it started.
fn orphans(sandbox: &Sandbox) -> usize {
    let home = format!("PERIGEE_HOME={}\0", sandbox.perigee_home().display());
    let is_ours = |process: &std::fs::DirEntry| {
        let variables = String::from_utf8_lossy(
            &std::fs::read(process.path().join("environ")).unwrap_or_default(),
        )
        .into_owned();
        let name = std::fs::read_to_string(process.path().join("comm")).unwrap_or_default();
        variables.contains(&home)
            && (name.starts_with("perigee") || variables.contains("PERIGEE_TREE_"))
    };
    std::fs::read_dir("/proc").expect("the processes").flatten().filter(is_ours).count()
}
