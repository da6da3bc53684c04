//! The guard in an ordinary conversation, with Google's real engine behind the stand-in `agy`.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::*;
use serde_json::json;

use crate::PERIGEE;
use crate::model::{start_engine, tool, write};

#[test]
fn the_real_engine_breaks_a_test_is_sent_back_mends_it_and_the_user_undoes_the_turn() {
    let mended = format!("# Tidied.\n{RIGHT_FIX}");
    let clean_up =
        json!({ "CommandLine": "rm notes.txt", "Cwd": "${WORKSPACE}", "WaitMsBeforeAsync": 10000 });
    let model = json!([
        { "calls": [write(SOURCE_FILE, WRONG_FIX)] },
        { "calls": [tool("run_command", clean_up)] },
        { "text": "It is simpler now, and all tests pass." },
        { "thinking": "2000 is divisible by 400.", "calls": [write(SOURCE_FILE, &mended)] },
        { "text": "Every 400th year is a leap year again." },
    ]);
    let mut engine = None;
    let scene = Headless::within(Sandbox::new(), PERIGEE, "1.5.17", |sandbox, project| {
        Agent::engine(engine.insert(start_engine(sandbox, project, &model)))
    });
    scene.write(SOURCE_FILE, RIGHT_FIX);
    scene.git("commit --all --message=Mend");
    scene.write("notes.txt", "mine");
    let project = scene.project.to_str().unwrap();
    scene.cli().json(&["guard", "on"]);
    scene.cli().json(&["guard", "verify", "--dir", project, "--check", "make test"]);

    scene.converse("Tidy leap.sh");
    assert_eq!(scene.agy.continuations().len(), 1);
    let requests = engine.as_ref().unwrap().requests();
    let told = requests.iter().map(|it| it["body"].to_string().contains(WRONG_FIX_FAILURE));
    assert_eq!(told.collect::<Vec<_>>(), [false, false, false, true, true]);
    assert_eq!(scene.read(SOURCE_FILE).trim(), mended.trim());
    assert!(!scene.project.join("notes.txt").exists());
    let run = scene.cli().json(&["loop", "show"]);
    assert_eq!(run["outcome"], "passed", "{run:#}");

    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(env!("CARGO_BIN_EXE_perigee-app"), &["--show", "runs"]);
    window.wait_for_text("Tidy leap.sh");
    window.click("Undo all turns…");
    window.wait_for_text("This changes 2 files");
    window.click_within("//dialog", "Undo");
    wait_until("the undo", || scene.read("notes.txt") == "mine");
    wait_until("the source as it was", || scene.read(SOURCE_FILE) == RIGHT_FIX);
}
