//! Installs into folders of the test's own, cut short at every step.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use perigee_antigravity::app::Product;
use perigee_antigravity::extension::{EDITORS, Editor};
use perigee_base::{Folders, Store};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::location::{Occupant, ShadowLocation};
use super::steps::{INSTALL, Install, UNINSTALL};
use super::*;

const SERVER: &str = "bin/language_server_linux_x64";
const OTHER: &str = r#"{"identifier":{"id":"a.b"},"version":"1.0.0","relativeLocation":"a.b"}"#;
const ORIGINAL: &str = r#"{"identifier":{"id":"google.antigravity"},"version":"99.99.99","relativeLocation":"antigravity"}"#;
const MARK: &str = r#"{"google.antigravity-99.99.99":true}"#;

#[derive(Clone, Copy, Debug)]
enum Profile {
    NeverStarted,
    NoRegistry,
    Usual,
    OriginalRegistered,
    OriginalMarked,
}

const PROFILES: [Profile; 5] = [
    Profile::NeverStarted,
    Profile::NoRegistry,
    Profile::Usual,
    Profile::OriginalRegistered,
    Profile::OriginalMarked,
];

struct Disk {
    root: tempfile::TempDir,
    store: Store,
    place: ShadowLocation,
    bundled: PathBuf,
    shim: Shim,
}

fn write(file: impl AsRef<Path>, text: &str) {
    fs::create_dir_all(file.as_ref().parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(file).unwrap()
}

fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let entries = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    entries.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
}

impl Disk {
    fn new(profile: Profile) -> Self {
        let root = tempfile::tempdir().unwrap();
        let (home, shim) = (root.path().join("home"), root.path().join("perigee"));
        let bundled = root.path().join("app/extensions/antigravity");
        let package = r#"{"publisher":"Google","name":"antigravity","version":"0.2.0",
            "main":"./dist/extension.js","__metadata":{"installedTimestamp":1}}"#;
        write(bundled.join("package.json"), package);
        write(bundled.join("dist/extension.js"), "script");
        write(bundled.join(SERVER), "server");
        write(&shim, "shim");
        fs::create_dir(&home).unwrap();

        let place = ShadowLocation { extensions: home.join(".antigravity/extensions") };
        if !matches!(profile, Profile::NeverStarted) {
            write(place.extensions.join("a.b/package.json"), "{}");
        }
        if !matches!(profile, Profile::NeverStarted | Profile::NoRegistry) {
            write(place.registry(), &format!("[ {OTHER} ]\r\n"));
        }
        if matches!(profile, Profile::OriginalRegistered | Profile::OriginalMarked) {
            write(place.shim_folder().join("antigravity-trace.json"), "{}");
        }
        match profile {
            Profile::OriginalRegistered => {
                write(place.registry(), &format!("[{ORIGINAL},{OTHER}]"))
            }
            Profile::OriginalMarked => write(place.obsolete(), MARK),
            _ => {}
        }
        let folders = Folders::within(&home, &root.path().join("data"));
        let nowhere = root.path().join("nowhere");
        write(folders.settings(), &format!("[antigravity]\npath = '{}'", nowhere.display()));
        // A child process would hold the locks of other tests for a moment.
        let shim = Shim { program: shim, try_out: |_| Ok(()) };
        Self { store: Store::open(&folders).unwrap(), root, place, bundled, shim }
    }

    fn installer(&self) -> Installer<'_> {
        Installer { store: &self.store, shim: &self.shim }
    }

    fn install(&self) {
        let editor = Editor { product: Product::Ide1, bundled: self.bundled.clone() };
        self.installer().install(&[editor], false, true).unwrap();
    }

    fn uninstall(&self) {
        self.installer().uninstall().unwrap();
    }

    fn home(&self) -> BTreeMap<PathBuf, Option<String>> {
        tree(&self.store.folders().home)
    }

    fn state(&self) -> ShadowState {
        self.installer().status().shadows[0].state
    }

    fn start(&self) -> Start {
        start(&self.place.shadow().join(SERVER)).unwrap()
    }

    /// Its list is sound and names the user's extension, and a shadow of ours is complete.
    fn assert_editor_starts(&self) {
        if let Ok(text) = fs::read_to_string(self.place.registry()) {
            assert!(serde_json::from_str::<Vec<Value>>(&text).is_ok() && text.contains(OTHER));
        }
        if self.place.occupant() == Occupant::Ours {
            assert!(read(self.place.shadow().join("package.json")).contains("99.99.99"));
            assert_eq!(read(self.place.shadow().join("dist/extension.js")), "script");
            assert_eq!(read(self.place.shadow().join(SERVER)), "shim");
        }
    }
}

/// After `cut_short`, both an uninstall and an install with an uninstall give back the start.
fn check_recovery(steps: usize, cut_short: impl Fn(&Disk, usize)) {
    for profile in PROFILES {
        let disk = Disk::new(profile);
        let before = disk.home();
        for (done, installs_first) in (0..=steps).flat_map(|done| [(done, false), (done, true)]) {
            cut_short(&disk, done);
            disk.assert_editor_starts();
            if installs_first {
                disk.install();
                disk.assert_editor_starts();
                assert_eq!(disk.state(), ShadowState::NotLoaded, "{profile:?} after {done}");
            }
            disk.uninstall();
            assert_eq!(disk.home(), before, "{profile:?} after {done} steps");
        }
    }
}

fn install_up_to(disk: &Disk, done: usize) {
    let job = Install::plan(&disk.store, disk.place.clone(), &disk.bundled, &disk.shim, false);
    let job = job.unwrap();
    for step in &INSTALL[..done] {
        step(&job, &disk.store).unwrap();
    }
}

#[test]
fn a_first_install_may_be_killed_after_any_step() {
    check_recovery(INSTALL.len(), install_up_to);
}

#[test]
fn a_repeated_install_may_be_killed_after_any_step() {
    check_recovery(INSTALL.len(), |disk, done| {
        disk.install();
        install_up_to(disk, done);
    });
}

#[test]
fn an_uninstall_may_be_killed_after_any_step() {
    check_recovery(UNINSTALL.len(), |disk, done| {
        disk.install();
        for step in &UNINSTALL[..done] {
            step(&disk.place, &disk.store).unwrap();
        }
    });
}

#[test]
fn a_shadow_emptied_file_by_file_is_still_ours_to_remove() {
    let disk = Disk::new(Profile::Usual);
    let before = disk.home();
    disk.install();
    leftovers::empty_into(&disk.place.shadow(), &leftovers::bin(&disk.place).unwrap()).unwrap();
    assert!(!disk.place.shadow().join(SERVER).exists());
    disk.uninstall();
    assert_eq!(disk.home(), before);
}

#[test]
fn a_failed_install_leaves_what_was_there() {
    for profile in PROFILES {
        let disk = Disk::new(profile);
        let before = disk.home();
        fs::remove_file(&disk.shim.program).unwrap();
        let editor = Editor { product: Product::Ide1, bundled: disk.bundled.clone() };
        let problem = disk.installer().install(&[editor], false, true).unwrap_err();
        assert!(problem.message.starts_with("Could not copy"), "{problem}");
        assert_eq!(disk.home(), before, "{profile:?}");
    }
}

#[test]
fn a_newer_shim_that_does_not_run_leaves_the_one_that_does() {
    let mut disk = Disk::new(Profile::Usual);
    disk.install();
    let before = disk.home();
    write(&disk.shim.program, "half of a newer shim");
    disk.shim.try_out = |_| Err(std::io::ErrorKind::InvalidData.into());
    assert!(disk.installer().mend().unwrap_err().message.contains("does not run"));
    assert_eq!(disk.home(), before);
}

#[test]
fn an_es_module_is_loaded_without_the_entry_script() {
    for (kind, main) in [("module", "./a.js"), ("commonjs", "./a.mjs")] {
        let disk = Disk::new(Profile::Usual);
        let package = json!({"publisher": "g", "name": "a", "type": kind, "main": main});
        write(disk.bundled.join("package.json"), &package.to_string());
        let editor = Editor { product: Product::Ide1, bundled: disk.bundled.clone() };
        disk.installer().install(&[editor], true, false).unwrap();
        let copied = read(disk.place.shadow().join("package.json"));
        assert_eq!(serde_json::from_str::<Value>(&copied).unwrap()["main"], main);
        assert!(disk.installer().status().verbose);
    }
}

#[test]
fn two_editors_are_installed_both_or_neither() {
    let disk = Disk::new(Profile::OriginalMarked);
    let before = disk.home();
    let both = EDITORS.map(|product| Editor { product, bundled: disk.bundled.clone() });
    disk.installer().install(&both, false, false).unwrap_err();
    assert_eq!(disk.home(), before);

    disk.installer().install(&both, false, true).unwrap();
    let states: Vec<_> = disk.installer().status().shadows.iter().map(|it| it.state).collect();
    assert_eq!(states, [ShadowState::NotLoaded; 2]);
}

#[test]
fn a_missing_list_is_left_for_the_editor_to_write() {
    let disk = Disk::new(Profile::NoRegistry);
    disk.install();
    assert!(!disk.place.registry().exists());

    write(disk.place.registry(), &format!("[{OTHER},{ORIGINAL}]"));
    assert!(disk.installer().status().needs_mending);
    assert!(!disk.installer().mend().unwrap());
    assert!(read(disk.place.registry()).contains(r#""isApplicationScoped":true"#));
    disk.uninstall();
    assert_eq!(read(disk.place.registry()), format!("[{OTHER}]"));
}

#[test]
fn links_are_kept_and_nothing_is_written_through_one() {
    let disk = Disk::new(Profile::Usual);
    let app = disk.root.path().join("app");
    write(app.join("shared/lib.js"), "shared");
    symlink("extension.js", disk.bundled.join("dist/inner")).unwrap();
    symlink("../../../shared", disk.bundled.join("dist/outer")).unwrap();
    for name in ["bin", "package.json"] {
        fs::rename(disk.bundled.join(name), app.join(name)).unwrap();
        symlink(app.join(name), disk.bundled.join(name)).unwrap();
    }
    let before = tree(&app);

    disk.install();
    let shadow = disk.place.shadow();
    assert_eq!(fs::read_link(shadow.join("dist/inner")).unwrap(), Path::new("extension.js"));
    assert_eq!(read(shadow.join("dist/outer/lib.js")), "shared");
    assert!(!read(shadow.join("package.json")).contains("installedTimestamp"));
    disk.assert_editor_starts();
    disk.uninstall();
    assert_eq!(tree(&app), before);
}

#[test]
fn evidence_moves_the_state_on_and_outlasts_the_same_install() {
    let disk = Disk::new(Profile::Usual);
    disk.install();
    let signal = disk.store.folders().status_signal();
    let _ = fs::remove_file(&signal);
    let evidence = disk.start().tracing.unwrap().evidence;
    assert!(signal.exists());
    assert_eq!(disk.state(), ShadowState::NoCall);

    evidence.call_seen();
    evidence.gap("The disk is full.");
    let seen = disk.installer().status();
    assert_eq!(seen.shadows[0].gap.as_deref(), Some("The disk is full."));
    disk.install();
    assert_eq!(disk.state(), ShadowState::Recording);
    assert_eq!(disk.installer().status().last_call, seen.last_call);

    disk.uninstall();
    evidence.call_seen();
    assert_eq!(disk.place.occupant(), Occupant::None);
}

#[test]
fn any_update_makes_the_shim_step_aside_until_the_shadow_is_mended() {
    let commit = "../../product.json";
    let manifest = "../../../home/.antigravity/extensions/antigravity/bin/perigee-shim.json";
    for (file, text) in [
        (SERVER, "new server"),
        ("dist/extension.js", "new script"),
        (commit, r#"{"commit":"new"}"#),
        (manifest, "{"),
    ] {
        let disk = Disk::new(Profile::Usual);
        let (before, list) = (disk.home(), read(disk.place.registry()));
        disk.install();
        write(disk.bundled.join(file), text);
        assert_eq!(disk.state(), ShadowState::Stale, "{file}");
        // Without a manifest the shim would turn to the folders of whoever runs this test.
        if file != manifest {
            let start = disk.start();
            assert_eq!((start.server, start.tracing.is_ok()), (disk.bundled.join(SERVER), false));
            assert_eq!(read(disk.place.registry()), list);
            write(disk.place.obsolete(), MARK);
        }

        assert!(disk.installer().mend().unwrap());
        assert_eq!(disk.state(), ShadowState::NotLoaded);
        assert!(disk.start().tracing.is_ok() && !disk.installer().status().needs_mending);
        disk.uninstall();
        assert_eq!(disk.home(), before);
    }
}

#[test]
fn a_newer_perigee_replaces_the_shim_by_rename_and_needs_no_reload() {
    let disk = Disk::new(Profile::Usual);
    disk.install();
    disk.start();
    let running = fs::File::open(disk.place.shadow().join(SERVER)).unwrap();
    write(&disk.shim.program, "newer shim");
    assert!(disk.installer().status().needs_mending);

    assert!(!disk.installer().mend().unwrap());
    assert_eq!(read(disk.place.shadow().join(SERVER)), "newer shim");
    assert_eq!(std::io::read_to_string(running).unwrap(), "shim");
    assert!(!disk.installer().status().needs_mending);
    assert_eq!(disk.state(), ShadowState::NoCall);
}

#[test]
fn what_mending_cannot_help_is_explained_and_left() {
    let check = |spoil: fn(&Disk), advice: &str| {
        let disk = Disk::new(Profile::Usual);
        disk.install();
        spoil(&disk);
        let status = disk.installer().status();
        assert!(!status.needs_mending && !disk.installer().mend().unwrap());
        assert!(status.shadows[0].advice.as_ref().unwrap().contains(advice), "{status:?}");
    };
    check(|disk| fs::remove_dir_all(&disk.bundled).unwrap(), "was not found");
    check(|disk| write(disk.bundled.join("package.json"), "{}"), "has no \"publisher\"");
    check(|disk| write(disk.place.registry(), "[]"), "perigee trace install");
    check(|disk| write(disk.place.registry(), "["), "not a plain JSON list");
}
