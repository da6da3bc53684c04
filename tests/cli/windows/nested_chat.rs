//! The IDE from 2.6 and Google's VS Code extension, whose chat is a nested frame.

use std::fs;
use std::path::Path;

use perigee_testkit::quota::user_status;
use perigee_testkit::*;
use serde_json::json;

use crate::cli;
use crate::scene::{fix, fix_after};

fn any_file_holds(folder: &Path, text: &str) -> bool {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        if path.is_dir() {
            return any_file_holds(&path, text);
        }
        String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(text)
    })
}

#[test]
fn a_run_passes_in_ide_2_8_with_the_hubs_quota_and_leaves_no_trace_of_the_token() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let agent = Agent::scripted([fix_after([Step::ask_to_run("make test")])]);
    let ide = HubIde::open(&sandbox, &project, agent);
    let quota = [("Gemini 3.1 Pro (High)", 0.8, "2099-01-01T00:00:00Z")];
    ide.hub.answer("GetUserStatus", user_status("ann@example.com", &quota));
    ide.window.open_older_conversation("Lunch", "What is for lunch?", "Soup.");

    let cli = cli(&sandbox);
    assert_eq!(cli.json(&["ide", "apps"])[0]["version"], "2.8.0");
    let status = cli.json(&["ide", "status"]);
    let [window] = &status["windows"].as_array().unwrap()[..] else { panic!("{status:#}") };
    assert_eq!((&window["generation"], &window["folders"]), (&json!("D"), &json!([project])));
    assert!(window["title"].as_str().unwrap().starts_with("calendar - Antigravity IDE"));

    let start = ["loop", "start", "Make the tests pass", "--reserve", "10", "--detach"];
    let mut start = cli.command(&start);
    let started = start.current_dir(&project).env("PERIGEE_LOG", "trace").output().unwrap();
    assert!(started.status.success(), "{started:?}");
    let run = cli.ended(cli.json(&["loop", "list"])[0]["id"].as_str().unwrap());
    assert_eq!(run["outcome"], "passed", "{run:#}");
    assert!(ide.hub.calls_of("GetUserStatus") > 0);
    ide.window.assert_no_harm();
    assert_eq!(ide.window.clicks()[0].attribute("data-testid"), Some("extension-new-conversation"));

    let address = ide.window.eval("location.href");
    assert!(address.as_str().unwrap().ends_with(Host::TOKEN));
    let report = sandbox.root().join("report.txt");
    cli.run(&["doctor", "--report", report.to_str().unwrap()]);
    let report = fs::read_to_string(report).unwrap();
    assert!(report.contains("Window 1"), "{report}");
    assert!(!format!("{status}{run}{report}").contains(Host::TOKEN));
    assert!(!any_file_holds(&sandbox.perigee_home(), Host::TOKEN));
}

#[test]
fn vs_code_is_known_by_the_extensions_chat_on_a_port_that_was_only_guessed() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let editor = Antigravity::start(&sandbox);
    let title = Some("test.sh - calendar - Visual Studio Code".to_owned());
    let options = Options { title, ..Options::new(Generation::D) };
    let window = editor.open_window_with(options, &project, Agent::scripted([fix()]));

    let start = ["loop", "start", "Make the tests pass", "--dir", project.to_str().unwrap()];
    assert_eq!(cli(&sandbox).json(&start)["outcome"], "passed");
    assert_eq!(window.messages().len(), 1);
    window.assert_no_harm();
}
