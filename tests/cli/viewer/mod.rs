//! Trace files from the real writer, opened in Chromium.

mod bad_input;
mod deltas;
mod exactness;
mod findings;
mod moving;
#[path = "../../../src-tauri/src/viewer.rs"]
mod page;
mod reading;

use std::fs;
use std::path::PathBuf;

use perigee_testkit::Tab;
use perigee_trace::file::Writer;
use perigee_trace::{Call, CallOverview};
use serde_json::{Value, json};
use tempfile::TempDir;

const ROWS: &str = "[role=option]";
const NUMBERS: &str = "[role=option] .number";
const HEADING: &str = "[aria-label=Call] h2";
const PANEL: &str = "[role=tabpanel]";
const ANSWER: &str = "[aria-label=Answer]";
const PROBLEMS: &str = "[aria-label=Problems]";

const SYSTEM: &str =
    "<identity>\nYou are a careful assistant.\n</identity>\n<style>\nBe brief.\n</style>";

/// A trace on disk, and the browser that shows it.
struct Opened {
    tab: Tab,
    file: PathBuf,
    _folder: TempDir,
}

impl Opened {
    fn new(calls: impl IntoIterator<Item = Call>) -> Self {
        Self::written(|writer| {
            for call in calls {
                writer.write(call).unwrap();
            }
        })
    }

    fn written(write: impl FnOnce(&mut Writer)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::new(folder.path().to_owned(), page::PAGE);
        write(&mut writer);
        let [file] = writer.finish().try_into().expect("one file");
        let tab = Tab::blank();
        tab.open(&file);
        Self { tab, file, _folder: folder }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    /// Shows other bytes, as `copy.html`.
    fn show(&self, bytes: impl AsRef<[u8]>) {
        self.assert_no_errors();
        let copy = self.file.with_file_name("copy.html");
        fs::write(&copy, bytes).unwrap();
        self.tab.open(&copy);
    }

    /// By its number, from 1.
    #[track_caller]
    fn choose(&self, call: usize, view: &str) {
        self.tab.click(NUMBERS, &call.to_string());
        self.tab.lists(HEADING, &[&format!("Call {call}")]);
        self.tab.click("[role=tab]", view);
    }

    fn search(&self, text: &str) {
        self.tab.click("h1", "");
        self.tab.press("/");
        self.tab.type_text(text);
    }

    #[track_caller]
    fn assert_no_errors(&self) {
        assert_eq!(self.tab.eval("errors"), json!([]));
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.assert_no_errors();
        }
    }
}

fn user(text: &str) -> Value {
    let added = "<ADDITIONAL_METADATA>\nThe time is noon.\n</ADDITIONAL_METADATA>";
    json!({"role": "user", "parts": [{"text": format!("<USER_REQUEST>\n{text}\n</USER_REQUEST>\n{added}")}]})
}

fn model(parts: Value) -> Value {
    json!({"role": "model", "parts": parts})
}

fn runs(id: &str, command: &str) -> Value {
    json!({"functionCall": {"name": "run_command", "id": id, "args": {"CommandLine": command}}})
}

fn result(id: &str, output: &str) -> Value {
    json!({"functionResponse": {"name": "run_command", "id": id, "response": {"output": output}}})
}

/// A call in Cloud Code's envelope, answered with one event for each part. It is sent 1,000 tokens
/// for each message, of which all but the first message's are cached.
fn agent(history: &[Value], answer: &[Value]) -> Call {
    let tool =
        json!({"name": "run_command", "description": "Runs a command in a shell. ".repeat(20)});
    let request = json!({
        "requestType": "agent",
        "model": "gemini-test",
        "request": {
            "contents": history,
            "systemInstruction": {"parts": [{"text": SYSTEM}]},
            "tools": [{"functionDeclarations": [tool]}],
            "labels": {"cascade_id": "main", "root_cascade_id": "main"},
            "generationConfig": {"maxOutputTokens": 100},
        },
    });
    let usage = json!({
        "promptTokenCount": 1000 * history.len(),
        "cachedContentTokenCount": 1000 * (history.len() - 1),
        "candidatesTokenCount": 20,
    });
    let event = |part| json!({"response": {"candidates": [{"content": model(json!([part]))}], "usageMetadata": usage}});
    let mut call = other("CLOUD", "/v1internal:streamGenerateContent?alt=sse", request);
    let mut events: Vec<_> = answer.iter().map(event).collect();
    if let Some(last) = events.last_mut() {
        last["response"]["candidates"][0]["finishReason"] = "STOP".into();
    }
    call.response = Some(events.into());
    call.head.first_event = Some(0.25);
    call
}

/// The request within its envelope.
fn request(call: &mut Call) -> &mut Value {
    &mut call.request.as_mut().unwrap()["request"]
}

fn other(label: &str, endpoint: &str, request: Value) -> Call {
    let head = CallOverview {
        label: label.into(),
        endpoint: endpoint.into(),
        duration: Some(1.5),
        status: Some(200),
        ..CallOverview::default()
    };
    Call { head, request: Some(request), ..Call::default() }
}

/// Four calls: two commands are run, the service refuses once, and the model answers.
fn fixing_a_test() -> Vec<Call> {
    let mut history = vec![user("Fix the café test")];
    let commands = [runs("a", "cat sum.sh"), runs("b", "sh test.sh")];
    let thought = json!({"thought": true, "text": "Look first."});
    let first = agent(&history, &[thought, commands[0].clone(), commands[1].clone()]);

    history.push(model(json!(commands)));
    let failure = "FAIL: \"Größe\" <b> is 1";
    history.push(model(json!([result("b", failure), result("a", "echo $((x - y))")])));
    let mut second = agent(&history, &[runs("c", "sed -i s/-/+/ sum.sh")]);
    second.resp_headers = json!({"x-served-by": "rack-seven"}).as_object().cloned();

    history.push(model(json!([runs("c", "sed -i s/-/+/ sum.sh")])));
    history.push(model(json!([result("c", &"edited\n".repeat(400))])));
    let mut refused = agent(&history, &[]);
    let details =
        json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED"}]);
    refused.response =
        Some(json!({"error": {"code": 429, "message": "Come back later.", "details": details}}));
    refused.head.status = Some(429);

    let last =
        agent(&history, &[json!({"text": "It **sub"}), json!({"text": "tracted**. Fixed."})]);
    vec![first, second, refused, last]
}
