//! `loop diff`, `loop undo`, and worktrees.

use std::fs;

use perigee_testkit::*;
use serde_json::json;

use super::with;
use crate::scene::{Scene, fix, fix_after};
use crate::text;

#[test]
fn an_undo_asks_keeps_the_users_edits_and_leaves_their_repository_as_it_was() {
    let scene =
        with([vec![Step::write(SOURCE_FILE, WRONG_FIX), Step::write(".gitignore", "")], fix()]);
    for (file, text) in [(".gitignore", ".env\n"), (".env", "KEY"), ("stashed", "1")] {
        scene.write(file, text);
    }
    ["add stashed", "stash", "add .gitignore"].into_iter().for_each(|line| drop(scene.git(line)));
    let (repository, original) = (snapshot(&scene.project.join(".git")), scene.read(SOURCE_FILE));
    scene.run(&[], "passed", 2);
    let (cli, id) = (scene.cli(), scene.cli().json(&["loop", "show"])["id"].take());
    let diff = cli.run(&["loop", "diff", text(&id), "2"]).stdout;
    assert!(
        diff.starts_with("diff --git a/leap.sh") && diff.contains("\n+  [ $(($1 % 400))"),
        "{diff}"
    );
    cli.problem("no_checkpoint", &["loop", "diff", text(&id), "3"]);

    scene.write("notes", "mine");
    cli.problem("confirmation_needed", &["loop", "undo", "--to", "0"]);
    assert_eq!(scene.read(SOURCE_FILE), RIGHT_FIX);
    let done = cli.json(&["loop", "undo", "--to", "0", "--yes"]);
    assert_eq!(done["mine"], json!([{"path": "notes", "kept": true, "mixed": false}]));
    let files = || [SOURCE_FILE, ".gitignore", ".env", "notes"].map(|file| scene.read(file));
    assert_eq!(files(), [&original, ".env\n", "KEY", "mine"]);
    assert_eq!(cli.json(&["loop", "show"])["undone_to"], 0);

    cli.json(&["loop", "undo", "--to", "1", "--yes", "--discard-mine"]);
    assert_eq!(files(), [WRONG_FIX, "", "KEY", ""]);
    cli.json(&["loop", "undo", "--revert", "--yes"]);
    assert_eq!(files(), [&original, ".env\n", "KEY", "mine"]);
    assert_eq!(snapshot(&scene.project.join(".git")), repository);
}

#[test]
fn it_works_when_the_agent_commits_and_in_a_folder_with_no_git() {
    for has_git in [true, false] {
        let scene =
            with([[Step::write(SOURCE_FILE, RIGHT_FIX), Step::run("git commit -qam Fixed")]]);
        if !has_git {
            fs::remove_dir_all(scene.project.join(".git")).unwrap();
        }
        let original = scene.read(SOURCE_FILE);
        assert_eq!(scene.run(&[], "passed", 1)["history"][0]["work"]["files"], 1);
        scene.cli().json(&["loop", "undo", "--to", "0", "--yes"]);
        assert_eq!(
            (scene.read(SOURCE_FILE), scene.project.join(".git").exists()),
            (original, has_git)
        );
        assert!(!has_git || scene.git("log -1 --format=%s") == "Fixed\n");
    }
}

#[test]
fn a_turn_whose_checkpoint_failed_is_still_the_agents_when_the_run_is_resumed() {
    let gate = Gate::new();
    let first = vec![Step::write("draft", "x"), Step::wait(&gate), Step::say("Begun.")];
    let scene = Scene::new(Generation::MidB, [first, fix()]);
    let id = scene.detach(&[]);
    gate.wait_until_reached();
    let in_the_way = scene.sandbox.perigee_home().join("checkpoints").join(&id).join("index.lock");
    fs::create_dir(&in_the_way).unwrap();
    gate.open();
    scene.expect(&id, "failed", 1);

    fs::remove_dir(&in_the_way).unwrap();
    assert_eq!(scene.cli().json(&["loop", "resume", &id])["outcome"], "passed");
    let undone = scene.cli().json(&["loop", "undo", "--to", "0", "--yes"]);
    assert_eq!(undone["mine"], json!([]));
    assert!(!scene.project.join("draft").exists());
}

#[test]
fn a_live_run_is_not_undone_and_old_checkpoints_are_pruned() {
    let gate = Gate::new();
    let scene = with([fix_after([Step::wait(&gate)])]);
    let id = scene.detach(&[]);
    gate.wait_until_reached();
    scene.cli().problem("run_live", &["loop", "undo", "--to", "0", "--yes"]);
    gate.open();
    scene.expect(&id, "passed", 1);
    scene.cli().json(&["loop", "undo", "--to", "0", "--dry-run"]);

    let store =
        rusqlite::Connection::open(scene.sandbox.perigee_home().join("perigee.db")).unwrap();
    store.execute_batch("UPDATE runs SET updated_at = '2020-01-01T00:00:00Z'; UPDATE spans SET started_at = '2020-01-01T00:00:00Z'").unwrap();
    scene.run(&[], "passed", 1);
    assert!(scene.cli().problem("no_checkpoint", &["loop", "diff", &id]).contains("were removed"));
    assert_eq!(fs::read_dir(scene.sandbox.perigee_home().join("checkpoints")).unwrap().count(), 1);
}

#[test]
fn runs_in_worktrees_share_a_repository_and_each_leaves_a_branch() {
    let gate = Gate::new();
    let scene = with([fix_after([Step::wait(&gate)])]);
    let arguments =
        ["--worktree", "--setup", "touch ready", "--check", "test -e ready && make test"];
    let ids = [scene.detach(&arguments), scene.detach(&arguments)];
    scene.agy.wait_for_prompts(2);
    gate.open();
    for id in ids {
        let run = scene.expect(&id, "passed", 1);
        assert!(text(&run["branch"]).starts_with("perigee/make-the-tests-pass-"));
        assert_eq!(scene.git(&format!("show {}:{SOURCE_FILE}", text(&run["branch"]))), RIGHT_FIX);
    }
    assert_eq!(scene.git("status --porcelain --branch"), "## main\n");
    let failed = scene.run(&["--worktree", "--setup", "echo no network; false"], "failed", 0);
    assert!(text(&failed["activity"]).ends_with("failed: no network"));
}

#[test]
fn uninstalling_keeps_a_worktrees_work_on_its_branch_and_a_resumed_run_gets_it_back() {
    let scene = with([vec![Step::run("echo one > notes.txt")], fix_after([])]);
    let run = scene.run(&["--worktree", "--max-iterations", "1"], "max_iterations", 1);
    let (id, branch) = (text(&run["id"]), text(&run["branch"]));
    let worktree = branch.replace("perigee/", "worktrees/");
    fs::write(scene.sandbox.perigee_home().join(worktree).join("mine.txt"), "typed later").unwrap();

    assert_eq!(scene.cli().json(&["uninstall", "--yes"])["steps"][0]["part"], "worktrees");
    assert_eq!(scene.git("worktree list").lines().count(), 1);
    assert_eq!(scene.git(&format!("show {branch}:mine.txt")), "typed later");

    scene.cli().json(&["loop", "resume", id, "--more", "1"]);
    scene.expect(id, "passed", 2);
    assert_eq!(scene.git(&format!("show {branch}:notes.txt")), "one\n");
    scene.cli().json(&["uninstall", "--yes", "--purge"]);
    assert!(!scene.sandbox.perigee_home().exists());
}

#[test]
fn uninstalling_commits_nothing_on_a_branch_that_the_user_has_switched_to() {
    let scene = with([fix_after([])]);
    let run = scene.run(&["--worktree"], "passed", 1);
    let branch = text(&run["branch"]);
    let root = scene.sandbox.perigee_home().join(branch.replace("perigee/", "worktrees/"));
    let tip = scene.git(&format!("rev-parse {branch}"));
    scene.git(&format!("-C {} switch --quiet --create mine main", root.display()));
    fs::write(root.join("draft.txt"), "typed later").unwrap();

    let removal = scene.cli().exits(1, &["uninstall", "--yes"]);
    assert!(text(&removal["steps"][0]["problem"]["fix"]).starts_with("Save what you need"));
    fs::remove_file(root.join("draft.txt")).unwrap();
    scene.cli().json(&["uninstall", "--yes"]);
    assert!(!root.exists() && scene.git(&format!("rev-parse {branch}")) == tip);
}
