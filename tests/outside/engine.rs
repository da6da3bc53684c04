//! The whole product: the real wizard, a real Lexical panel, and Google's real engine behind it.

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::*;
use serde_json::json;

use crate::cli;
use crate::model::{start_engine, tool, write};

#[test]
fn the_real_engine_gets_it_wrong_once_receives_the_failure_and_fixes_it() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let view =
        tool("view_file", json!({ "AbsolutePath": format!("${{WORKSPACE}}/{SOURCE_FILE}") }));
    let run_tests =
        json!({ "CommandLine": "make test", "Cwd": "${WORKSPACE}", "WaitMsBeforeAsync": 10000 });
    let model = json!([
        { "thinking": "The rule for centuries is missing.", "calls": [view] },
        { "text": "I will add it.", "calls": [write(SOURCE_FILE, WRONG_FIX)] },
        { "text": ["Centuries are common years now.\n\n", "DONE"] },
        { "thinking": "2000 is divisible by 400.", "calls": [write(SOURCE_FILE, RIGHT_FIX)] },
        { "calls": [tool("run_command", run_tests)] },
        { "text": "Every 400th year is a leap year again." },
    ]);
    let engine = start_engine(&sandbox, &project, &model);
    let antigravity = Antigravity::start(&sandbox);
    antigravity.write_active_port(&sandbox.data_folder("Antigravity IDE"));
    let panel = antigravity.open_window(Generation::MidB, &project, Agent::engine(&engine));

    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(env!("CARGO_BIN_EXE_perigee-app"), &["--show", "new"]);
    window.start_loop(&project, "Make the tests pass");
    desktop.tray().wait_for_row("Iteration 2 of 10");
    desktop.wait_for_notification("Passed");
    window.wait_for_text("Every 400th year is a leap year again.");

    let run = cli(&sandbox).json(&["loop", "show"]);
    assert!(run["outcome"] == "passed" && run["iterations"] == 2, "{run:#}");
    assert!(run["history"][0]["check"]["output"].as_str().unwrap().contains(WRONG_FIX_FAILURE));
    assert_eq!(fs::read_to_string(project.join(SOURCE_FILE)).unwrap().trim(), RIGHT_FIX.trim());

    // The model saw the second failure only once the engine had caused it.
    let told = engine
        .requests()
        .into_iter()
        .map(|request| request["body"].to_string().contains(WRONG_FIX_FAILURE));
    assert_eq!(told.collect::<Vec<_>>(), [false, false, false, true, true, true]);
    assert_eq!(panel.messages().len(), 2);
    panel.assert_no_harm();
}
