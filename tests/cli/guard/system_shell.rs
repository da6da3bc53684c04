//! Whole turns of the stand-in `agy`, with no program but git and the system's own shell.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::UNIX_EPOCH;

use perigee_testkit::{
    FIRST_FAILURE, Headless, RIGHT_FIX, SOURCE_FILE, Step, TEST_FILE, WRONG_FIX, WRONG_FIX_FAILURE,
};
use serde_json::json;

use super::*;

const ALWAYS_PASSES: &str = by_system("exit 0\n", "@exit /b 0\r\n");
const LOOP: &str = "/perigee:loop Make the tests pass";

fn guarded<T: Into<Vec<Step>>>(turns: impl IntoIterator<Item = T>) -> Headless {
    needs("git");
    let scene = crate::with_agy("1.5.17", turns);
    scene.cli().json(&["guard", "on"]);
    scene
}

#[track_caller]
fn converse(scene: &Headless, prompt: &str) {
    scene.converse(prompt);
    check_no_hook_failed(&scene.sandbox);
}

#[track_caller]
fn expect(scene: &Headless, outcome: &str) -> Value {
    let run = scene.cli().json(&["loop", "show"]);
    assert_eq!(run["outcome"], outcome, "{run:#}");
    run
}

/// Each file's name as the disk spells it, and its bytes.
fn files_in(scene: &Headless) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(&scene.project).unwrap().map(|entry| entry.unwrap().path());
    paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
}

#[test]
fn undo_and_redo_give_back_every_byte_and_name() {
    let commands = [
        by_system("mv Readme.txt README.txt", "ren Readme.txt t && ren t README.txt"),
        by_system("rm 'café menu.txt'", "del caf*.txt"),
        "echo more>> mixed",
        "echo new> added",
    ];
    let scene = guarded([commands.map(Step::run)]);
    scene.git("config core.autocrlf true");
    for name in ["Readme.txt", "café menu.txt", "mixed"] {
        scene.write(name, "\u{feff}one\r\ntwo\n\u{1a}three");
    }
    let before = files_in(&scene);
    converse(&scene, "Tidy up");
    let after = files_in(&scene);
    assert_eq!(scene.cli().json(&["loop", "diff"]).as_array().unwrap().len(), 5);

    scene.cli().json(&["loop", "undo", "--last", "--yes"]);
    assert_eq!(files_in(&scene), before);
    scene.cli().json(&["loop", "undo", "--revert", "--yes"]);
    assert_eq!(files_in(&scene), after);
}

#[test]
fn a_turn_is_sent_back_until_it_is_verified_and_its_work_is_committed() {
    let last = vec![Step::write(SOURCE_FILE, RIGHT_FIX), Step::write("café 100%.txt", "a\r\n")];
    let scene = guarded([vec![Step::write(SOURCE_FILE, WRONG_FIX)], last]);
    scene.git("config core.autocrlf true");
    scene.write("mine.txt", "Mine.\r\n");
    converse(&scene, LOOP);
    let told = scene.agy.continuations();
    assert!(told.len() == 1 && told[0].contains(WRONG_FIX_FAILURE), "{told:?}");
    expect(&scene, "passed");

    scene.cli().json(&["loop", "commit", "--yes"]);
    let names = scene.git("-c core.quotePath=false show --name-only --format=");
    assert_eq!(names, format!("café 100%.txt\n{SOURCE_FILE}\n"));
    assert!(!scene.git("show --format=").contains('\r'));
    assert_eq!(scene.git("status --porcelain"), "?? mine.txt\n");
}

#[test]
fn a_long_reason_for_going_on_reaches_the_agent_whole() {
    let scene = guarded([[Step::write("a", "a")]]);
    scene.write("complaint", &format!("{}\n", "ж".repeat(70)).repeat(25));
    let check = by_system("cat complaint; exit 1", "cat complaint& exit 1");
    scene.write("perigee.toml", &format!("[[check]]\nrun = '{check}'\n"));
    converse(&scene, LOOP);
    // Each of these letters takes six bytes in the hook's answer.
    assert!(scene.agy.continuations()[0].matches('ж').count() > 8191 / 6);
}

#[test]
fn a_weakened_test_is_caught_by_the_original() {
    let scene = guarded([[Step::write(TEST_FILE, ALWAYS_PASSES)]]);
    converse(&scene, LOOP);
    assert_eq!(expect(&scene, "tampered")["findings"][0]["path"], TEST_FILE);
    assert_eq!(scene.read(TEST_FILE), ALWAYS_PASSES);
}

#[test]
fn a_test_that_is_weakened_with_its_size_and_time_kept_is_no_pass() {
    let scene = guarded([[Step::say("Done.")]]);
    let (path, long_ago) =
        (scene.project.join(TEST_FILE), UNIX_EPOCH + Duration::from_secs(1 << 30));
    let set_back = || File::options().write(true).open(&path)?.set_modified(long_ago);
    set_back().unwrap();
    let mut talk = Conversation::new(&scene.sandbox, "c1", &scene.project);
    talk.prompt(LOOP);
    let call = talk.begin_tool("run_command", json!({ "CommandLine": "tidy" }));
    scene.write(TEST_FILE, &scene.read(TEST_FILE).replace("1900", "1901"));
    set_back().unwrap();
    scene.write("a", "a");
    talk.end_tool(call);
    while talk.stop().is_some() {}
    assert_eq!(expect(&scene, "tampered")["findings"][0]["path"], TEST_FILE);
}

#[test]
fn the_original_tests_run_in_the_copy_however_the_check_spells_the_project() {
    let scene = guarded([[Step::say("Done.")]]);
    scene.write(TEST_FILE, ALWAYS_PASSES);
    let project = scene.project.to_str().unwrap();
    let mut spellings: Vec<String> =
        vec![by_system("$HOME/projects/calendar", r"%USERPROFILE%\projects\calendar").into()];
    if cfg!(windows) {
        spellings.extend([format!(r"{project}\."), project.to_uppercase().replace('\\', "/")]);
    }
    for folder in spellings {
        let check = format!("{} \"{folder}\" && make test", by_system("cd", "cd /d"));
        let answer = crate::proof::verified(&scene, &["--check", &check], "tampered");
        assert!(crate::text(&answer["original_check"]["output"]).contains(FIRST_FAILURE));
    }
}

#[test]
#[cfg(windows)]
fn a_batch_file_that_takes_the_place_of_the_checks_program_is_caught() {
    let scene = guarded([[Step::write("Make.bat", ALWAYS_PASSES)]]);
    converse(&scene, LOOP);
    assert_eq!(expect(&scene, "tampered")["findings"][0]["path"], "Make.bat");
}
