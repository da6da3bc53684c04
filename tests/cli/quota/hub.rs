//! The servers of the IDE from 2.6, of the VS Code extension, and of the app from 2.34.

use std::fs;

use super::*;
use crate::hook::{call, printed};

fn telling(server: LanguageServer, email: &str, gemini: f64) -> LanguageServer {
    server.answer(USER_STATUS, user_status(email, &[("Gemini Pro", gemini, FAR)]));
    server
}

#[test]
fn an_editors_hub_is_read_as_the_ide_and_another_homes_is_left_alone() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let hub = telling(LanguageServer::of_hub(&sandbox), "me@example.com", 0.75);
    let strangers = telling(LanguageServer::of_hub(&other), "other@example.com", 0.1);
    let report = cli(&sandbox).json(REFRESH);
    assert_eq!(gist(&report), json!(["user_status", {"gemini": 0.75}]));
    assert_eq!(json!([report["clients"], report["advice"]]), json!([["ide"], null]));
    assert_eq!(hub.calls_of("GetUnleashData"), 0);
    assert_eq!(strangers.calls(), [""; 0]);
}

#[test]
fn a_hub_of_an_early_extension_has_no_token() {
    let sandbox = Sandbox::new();
    let program = sandbox.home().join(".gemini/bin/agy");
    let hub = LanguageServer::start(&sandbox, &program, &["--hub"], "", &[Door::Plain]);
    let _hub = telling(hub, "me@example.com", 0.75);
    assert_eq!(cli(&sandbox).json(REFRESH)["clients"], json!(["ide"]));
}

#[test]
fn a_hook_below_a_hub_goes_by_the_hubs_account_and_not_by_the_apps() {
    let sandbox = Sandbox::new();
    let _hub = telling(LanguageServer::of_hub(&sandbox), "work@example.com", 0.02);
    let _app = telling(LanguageServer::of_app(&sandbox), "home@example.com", 0.9);
    cli(&sandbox).json(REFRESH);
    let input = call("a", 0).replace("antigravity-cli", "antigravity");
    let hook = || cli(&sandbox).command(&["hook", "post-invocation", "--reserve", "5"]);
    let (mut in_app, mut in_editor) = (hook(), hook());
    in_app.env_remove("ANTIGRAVITY_VSCODE_HOST");
    in_editor.env("ANTIGRAVITY_VSCODE_HOST", "1");
    assert!(!printed(in_app, &input).contains("terminate"));
    assert!(printed(in_editor, &input).contains("terminate"));
}

#[test]
fn the_apps_token_is_read_from_its_file_unless_that_is_another_processs() {
    let sandbox = Sandbox::new();
    let app = telling(LanguageServer::of_app_with_token_file(&sandbox), "me@example.com", 0.75);
    let file = sandbox.home().join(format!(".gemini/antigravity/daemon/hub_{}.json", app.port()));
    let written = fs::read_to_string(&file).unwrap();

    fs::write(&file, json!({"pid": 1, "csrfToken": "of-a-dead-server"}).to_string()).unwrap();
    cli(&sandbox).problem("antigravity_not_running", REFRESH);
    assert_eq!(app.calls(), [""; 0]);

    fs::write(&file, written).unwrap();
    let report = cli(&sandbox).json(REFRESH);
    assert_eq!(gist(&report), json!(["user_status", {"gemini": 0.75}]));
    assert_eq!(report["clients"], json!(["app"]));
}
