//! What checkpoints cover and cost, and what happens when git cannot finish.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use perigee_testkit::*;

use super::with;
use crate::scene::{fix, fix_after};
use crate::text;

const UNDO: [&str; 5] = ["loop", "undo", "--to", "0", "--yes"];

/// A `PATH` whose git runs `instead` for `command` while the file `../trouble` exists.
fn path_with_trouble(scene: &Headless, command: &str, instead: &str) -> (String, PathBuf) {
    let (folder, trouble) =
        (scene.sandbox.root().join("troubled"), scene.project.join("../trouble"));
    let usual = std::env::var("PATH").unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *{command}*) if [ -e '{0}' ]; then echo >> '{0}'; {instead}; fi;; esac\n\
         PATH='{usual}' exec git \"$@\"\n",
        trouble.display()
    );
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("git"), script).unwrap();
    fs::set_permissions(folder.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    (format!("{}:{usual}", folder.display()), trouble)
}

#[test]
fn ignored_files_come_back_and_their_contents_are_told_nowhere() {
    let work = "echo LEAKED_NEW=1 > .env; mkdir config; mv data config/rows";
    let scene = with([vec![Step::run(work)], fix()]);
    for (file, text) in
        [(".gitignore", "/.env\n/data\n"), (".env", "LEAKED_OLD"), ("data", "LEAKED_ROW")]
    {
        scene.write(file, text);
    }
    scene.run(&[], "passed", 2);
    let told = ["diff", "diff --json", "show --markdown"].map(|command| {
        scene.cli().run(&[&["loop"], &command.split(' ').collect::<Vec<_>>()[..]].concat()).stdout
    });
    assert!(told.iter().all(|text| text.contains(".env") && !text.contains("LEAKED")), "{told:?}");
    assert!(!scene.agy.wait_for_prompts(2)[1].text.contains("LEAKED"));
    scene.cli().json(&UNDO);
    assert_eq!([scene.read(".env"), scene.read("data")], ["LEAKED_OLD", "LEAKED_ROW"]);
}

#[test]
fn a_protected_file_is_guarded_in_a_nested_repository_and_when_git_ignores_it() {
    for protected in ["api/spec", ".env"] {
        let scene = with([fix_after([Step::run(&format!("rm {protected}"))])]);
        scene.git("init -q api");
        for (file, text) in [(".gitignore", ".env\n"), (".env", "0"), ("api/spec", "0")] {
            scene.write(file, text);
        }
        scene.run(&["--protect", protected, "--max-iterations", "1"], "tampered", 1);
    }
}

#[test]
fn work_in_another_package_is_progress() {
    let turns =
        (1..=4).map(|n| vec![Step::run(&format!("seq -f 'a%g{n}' 9 | tr 0-9 a-j > ../{n}.py"))]);
    let scene = with(turns);
    let package = scene.project.join("web");
    fs::create_dir(&package).unwrap();
    let start = ["loop", "start", "Build it", "--agent", "agy", "--check", "test -f ../4.py"];
    assert_eq!(
        scene
            .cli()
            .in_project(&package)
            .json(&[&start[..], &["--dir", package.to_str().unwrap()]].concat())["outcome"],
        "passed"
    );
}

#[test]
fn a_receipt_says_not_checked_of_what_no_checkpoint_holds() {
    let scene = with([[Step::run("echo more >> huge")]]);
    fs::File::create(scene.project.join("huge")).unwrap().set_len(200 << 20).unwrap();
    scene.run(&["--max-iterations", "1"], "max_iterations", 1);
    let receipt = scene.cli().run(&["loop", "show"]).stdout;
    assert!(receipt.contains("Not checked: huge.") && !receipt.contains("None found"), "{receipt}");
    assert!(receipt.contains("Changes: none seen, 1 path not checked"), "{receipt}");
}

#[test]
fn a_project_that_the_agent_deleted_comes_back() {
    let scene = with([[Step::run("rm -rf \"$PWD\"")]]);
    let original = scene.read(SOURCE_FILE);
    let id = scene.detach(&[]);
    let cli = crate::cli(&scene.sandbox);
    cli.ended(&id);
    cli.json(&["loop", "undo", &id, "--to", "0", "--yes"]);
    assert_eq!(scene.read(SOURCE_FILE), original);
}

#[test]
fn the_home_folder_is_no_project_by_any_name() {
    let scene = with([fix()]);
    let link = scene.sandbox.root().join("link");
    std::os::unix::fs::symlink(scene.sandbox.home(), &link).unwrap();
    for dir in ["~", link.to_str().unwrap(), scene.sandbox.root().to_str().unwrap(), "/"] {
        let start = ["loop", "start", "Fix", "--agent", "agy", "--until", "done", "--dir", dir];
        scene.cli().problem("unsafe_project", &start);
    }
    assert!(!scene.sandbox.perigee_home().join("checkpoints").exists());
}

#[test]
fn runs_share_their_space_which_doctor_shows_and_the_cap_bounds() {
    // Written in place, a look during the turn could also keep a part of the file.
    let scene = with([[Step::run("head -c 1000000 /dev/urandom > ../made && mv ../made made")]]);
    scene
        .sandbox
        .command("sh")
        .args(["-c", "head -c 3000000 /dev/urandom > asset"])
        .current_dir(&scene.project)
        .status()
        .unwrap();
    scene.sandbox.add_settings("[loop]\nmax_checkpoint_megabytes = 6");
    let run = || {
        let id = scene.run(&["--check", "rm made"], "passed", 1)["id"].take();
        text(&id).to_owned()
    };
    let ids = [run(), run(), run()];
    let is_undoable = ids.map(|id| scene.cli().json(&["loop", "show", &id])["undoable"] == true);
    assert_eq!(is_undoable, [false, true, true]);
    let report = scene.cli().run(&["doctor"]).stdout;
    assert!(report.contains("They take 5.") && report.contains("of at most 6 MB"), "{report}");
}

#[test]
fn an_interrupted_undo_is_not_called_undone_and_later_edits_stay_the_users() {
    let scene = with([fix()]);
    let original = scene.read(SOURCE_FILE);
    scene.run(&[], "passed", 1);
    let (path, trouble) = path_with_trouble(&scene, "checkout-index", "exec sleep 60");
    fs::write(&trouble, "").unwrap();
    let mut undo = scene.cli().command(&UNDO).env("PATH", path).spawn().unwrap();
    wait_until("the undo to write", || !fs::read(&trouble).unwrap().is_empty());
    undo.kill().unwrap();
    undo.wait().unwrap();

    let receipt = scene.cli().run(&["loop", "show"]).stdout;
    assert!(receipt.contains("was interrupted") && !receipt.contains("was undone"), "{receipt}");
    scene.write("notes", "mine");
    scene.cli().json(&UNDO);
    assert_eq!([scene.read("notes"), scene.read(SOURCE_FILE)], ["mine", &original]);
    assert_eq!(scene.git("status --short --ignored"), "?? notes\n");
    assert_eq!(scene.cli().json(&["loop", "show"])["undone_to"], 0);
}

#[test]
fn a_checkpoint_on_a_full_disk_waits_for_space() {
    let scene = with([fix_after([Step::run("touch ../trouble")])]);
    let refusal = "echo 'fatal: write error: No space left on device' >&2; exit 128";
    let (path, trouble) = path_with_trouble(&scene, "fast-import", refusal);
    let mut start = scene.cli().command(&scene.start_args(&[]));
    let mut run =
        start.env("PATH", path).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let log =
        || fs::read_dir(scene.sandbox.perigee_home().join("logs")).into_iter().flatten().flatten();
    let waits = |text: String| text.matches("waits for the store").count() >= 2;
    wait_until("two tries", || log().any(|file| fs::read_to_string(file.path()).is_ok_and(waits)));
    fs::remove_file(trouble).unwrap();

    assert!(run.wait().unwrap().success());
    let shown = scene.cli().json(&["loop", "show"]);
    assert!(shown["iterations"] == 1 && shown["history"][0]["work"]["files"] == 1, "{shown:#}");
}
