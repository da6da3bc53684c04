//! The main job on IDE 2.8: from the real wizard, in a nested chat, through Google's real engine,
//! with the quota that `agy --hub` tells.

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::quota::user_status;
use perigee_testkit::*;
use serde_json::json;

use crate::cli;
use crate::model::{start_engine, tool, write};

const TASK: &str = "Make the tests pass\n- keep to https://example.com/leap-years";

#[test]
fn the_wizard_runs_a_project_to_green_in_ide_2_8() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let run_tests =
        json!({ "CommandLine": "make test", "Cwd": "${WORKSPACE}", "WaitMsBeforeAsync": 10000 });
    let model = json!([
        { "text": "I will add the rule for centuries.", "calls": [write(SOURCE_FILE, WRONG_FIX)] },
        { "text": "Centuries are common years now." },
        { "thinking": "2000 is divisible by 400.", "calls": [write(SOURCE_FILE, RIGHT_FIX)] },
        { "calls": [tool("run_command", run_tests)] },
        { "text": "Every 400th year is a leap year again." },
    ]);
    let engine = start_engine(&sandbox, &project, &model);
    let ide = HubIde::open(&sandbox, &project, Agent::engine(&engine));
    let quota = [("Gemini 3.1 Pro (High)", 0.64, "2099-01-01T00:00:00Z")];
    ide.hub.answer("GetUserStatus", user_status("ann@example.com", &quota));
    ide.window.open_older_conversation("Lunch", "What is for lunch?", "Soup.");
    let namesake = sandbox.home().join("other/calendar");
    let namesake = ide.antigravity.open_window(Generation::D, &namesake, Agent::saying("Wrong."));

    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(env!("CARGO_BIN_EXE_perigee-app"), &["--show", "new"]);
    let tray = desktop.tray();
    assert!(tray.wait_for_row("Gemini").label.contains("64% left"));
    window.start_loop(&project, TASK);
    tray.wait_for_row("Iteration 2 of 10");
    desktop.wait_for_notification("Passed");
    window.wait_for_text("Every 400th year is a leap year again.");

    let run = cli(&sandbox).json(&["loop", "show"]);
    assert!(run["outcome"] == "passed" && run["iterations"] == 2, "{run:#}");
    assert_eq!(fs::read_to_string(project.join(SOURCE_FILE)).unwrap().trim(), RIGHT_FIX.trim());

    let requests: Vec<_> = engine.requests().iter().map(|it| it["body"].to_string()).collect();
    assert!(requests[0].contains("- keep to https://example.com/leap-years"));
    let saw_failure: Vec<_> = requests.iter().map(|it| it.contains(WRONG_FIX_FAILURE)).collect();
    assert_eq!(saw_failure, [false, false, true, true, true]);
    assert_eq!((ide.window.messages().len(), namesake.clicks().len()), (2, 0));
    ide.window.assert_no_harm();
}
