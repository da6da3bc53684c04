//! Reading traces in the window: the list, a live one, dropped files and sharing.

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Cli, Conversation, ModelServer, Sandbox, Traced, Wire, wait_until};
use serde_json::json;

use crate::history::wait_for_titles;
use crate::{APP, PERIGEE, accept_dialog};

/// Answers each prompt with "Heard: " and its text.
fn echoing_model() -> ModelServer {
    let model = ModelServer::start();
    model.serve(|call, server| {
        let body: serde_json::Value = serde_json::from_slice(&call.body).unwrap();
        let prompt = body["request"]["contents"][0]["parts"][0]["text"].as_str().unwrap();
        let content = json!({"role": "model", "parts": [{"text": format!("Heard: {prompt}")}]});
        let usage = json!({"promptTokenCount": 1200, "candidatesTokenCount": 30});
        let candidate = json!({"content": content, "finishReason": "STOP"});
        let event = json!({"response": {"candidates": [candidate], "usageMetadata": usage}});
        server.send(Wire::STREAM).send_chunk(format!("data: {event}\r\n\r\n")).send_chunk("");
    });
    model
}

fn ask(traced: &Traced, conversation: &str, prompt: &str) {
    let contents = json!([{"role": "user", "parts": [{"text": prompt}]}]);
    let body = json!({
        "model": "gemini-test", "requestType": "agent", "request": {"contents": contents},
        "requestId": format!("agent/{conversation}/1/t/1"),
    });
    let path = "/v1internal:streamGenerateContent?alt=sse";
    traced.connect().post(path, body.to_string()).message().unwrap();
}

/// One finished trace for each prompt, in that order.
pub fn record(sandbox: &Sandbox, prompts: &[&str]) -> Vec<std::path::PathBuf> {
    let (cli, model) = (Cli::new(sandbox, PERIGEE), echoing_model());
    let one = |(number, prompt): (usize, &&str)| {
        let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &model.url())]);
        ask(&traced, &format!("c{number}"), prompt);
        traced.finish();
        cli.json(&["trace", "list"])["traces"][0]["files"][0].as_str().unwrap().into()
    };
    prompts.iter().enumerate().map(one).collect()
}

#[test]
fn a_live_trace_is_listed_and_the_viewer_follows_it() {
    let (sandbox, model) = (Sandbox::new(), echoing_model());
    let (cli, desktop) = (Cli::new(&sandbox, PERIGEE), Desktop::start(&sandbox));
    let window = desktop.drive(APP, &["--show", "traces"]);
    window.wait_for_text("No traces yet");

    let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &model.url())]);
    ask(&traced, "c", "Count the sheep");
    window.wait_for_text("1.2k tokens");
    window.wait_for_text("gemini-test");
    window.click_at("//li/button[contains(., 'Count the sheep')]");
    window.wait_for_text("Heard: Count the sheep");
    window.wait_for_text("Live");

    ask(&traced, "c", "And the goats");
    window.wait_for_text("Heard: And the goats");
    traced.finish();
    wait_until("the trace to end", || !window.text().contains("Live"));
    window.click_at("//*[@role='option'][1]");
    desktop.press("c");
    wait_until("the copied call", || desktop.clipboard().contains("Count the sheep"));
}

#[test]
fn a_trace_is_a_tab_of_its_conversation_and_one_without_is_listed_by_itself() {
    let sandbox = Sandbox::new();
    record(&sandbox, &["Mend the login", "Count the sheep"]);
    Conversation::new(&sandbox, "antigravity-cli", "c0").turn("Mend the login", "Done.", [9, 0, 1]);
    Conversation::new(&sandbox, "antigravity-cli", "other").turn("Tidy up", "Done.", [9, 0, 1]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "conversations"]);
    wait_for_titles(&window, &["Count the sheep", "Mend the login", "Tidy up"]);

    window.click_at("//li/button[contains(., 'Mend the login')]");
    window.wait_for_text("Done.");
    window.click("Trace");
    window.wait_for_text("Heard: Mend the login");
    window.click("All conversations");
    window.click("With a trace");
    wait_for_titles(&window, &["Count the sheep", "Mend the login"]);
}

#[test]
fn dropped_files_open_together_and_their_scripts_never_run() {
    let sandbox = Sandbox::new();
    let hostile = "--></script><img src=x onerror=\"window.ran = 1\">";
    let files = record(&sandbox, &["First things", hostile]);
    let (doctored, notes) = (sandbox.root().join("é #1.html"), sandbox.root().join("notes.html"));
    let page = fs::read_to_string(&files[1]).unwrap();
    fs::write(&doctored, format!("<script>window.ran = 1</script>{page}")).unwrap();
    fs::write(&notes, "<p>No trace</p>").unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    let is_over = || window.text().contains("Drop to open");

    desktop.drop_files("Perigee", &[&files[0], &doctored, &notes], is_over);
    window.wait_for_text("Heard: First things");
    window.wait_for_text("notes.html");
    window.click_at("//*[@role='option'][2]");
    window.wait_for_text(hostile);
    assert_eq!(window.eval("window.ran ?? 0"), 0);
}

#[test]
fn trace_open_hands_files_to_the_running_app() {
    let sandbox = Sandbox::new();
    let file = record(&sandbox, &["Write to ann@example.com"]).remove(0);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    assert!(desktop.command(PERIGEE).args(["trace", "open"]).arg(file).status().unwrap().success());
    window.wait_for_text("Heard: Write to ann@example.com");

    window.click("Share…");
    accept_dialog(&desktop, "Save a masked copy");
    window.wait_for_text("Email addresses");
    let is_copy = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "html");
    let copy = sandbox.home().read_dir().unwrap().map(|it| it.unwrap().path()).find(is_copy);
    let copy = fs::read_to_string(copy.unwrap()).unwrap();
    assert!(copy.contains("Heard: Write to [EMAIL]") && !copy.contains("ann@example.com"));
}

#[test]
fn a_file_of_the_original_has_findings_and_exact_numbers() {
    let sandbox = Sandbox::new();
    let part = |part| json!({"role": "model", "parts": [part]});
    let arguments = json!({"CommandLine": "make", "Seed": 1_234_567_890_123_456_789_u64});
    let asked = part(json!({"functionCall": {"name": "run_command", "args": arguments}}));
    let response = json!({"output": "The command exited with code 2."});
    let result = part(json!({"functionResponse": {"name": "run_command", "response": response}}));
    let line = |request, content| {
        let event = json!({"candidates": [{"content": content, "finishReason": "STOP"}]});
        let endpoint = "/v1internal:streamGenerateContent";
        json!({"label": "CLOUD", "endpoint": endpoint, "request": request, "response": [event]})
    };
    let first = line(json!({"requestType": "agent", "request": {"contents": []}}), asked.clone());
    let added = json!({"*request": {"contents+": [asked, result]}});
    let second = line(added, part(json!({"text": "It builds."})));
    let file = sandbox.root().join("old.html");
    fs::write(&file, format!("<html>\n</html>\n<!--\n{first}\n{second}\n")).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--trace", file.to_str().unwrap()]);

    window.wait_for_text("run_command “make” exited with code 2.");
    window.click_at("//button[contains(., 'exited with code 2')]");
    window.wait_for_text("1234567890123456789");
}

#[test]
fn a_file_that_is_no_trace_is_named() {
    let sandbox = Sandbox::new();
    let file = sandbox.root().join("holiday.html");
    fs::write(&file, "<p>No trace</p>").unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--trace", file.to_str().unwrap()]);
    window.wait_for_text("holiday.html");
    window.click("Browse…");
    desktop.wait_for_window("Open traces");
}
