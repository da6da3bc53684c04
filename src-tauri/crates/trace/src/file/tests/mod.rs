//! The writer, the reader and the library against one another, on real files.

mod ending;
mod exporting;
mod library;
mod original;
mod properties;
mod reading;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::ending::Ending;
use super::{Trace, Writer};
use crate::{Call, CallOverview};

const PAGE: &str = "<!doctype html>\n<html lang=\"en\" data-perigee=\"trace\">\n</html>\n";
const MODEL_CALL: &str = "/v1internal:streamGenerateContent?alt=sse";

/// What comes before the records of a finished file.
fn preamble() -> String {
    format!("{PAGE}{}<!--\n", Ending { finished: true, lost_at_end: 0 }.line())
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn answer(text: &str) -> Value {
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10});
    json!({"response": {"candidates": [{"content": {"parts": [{"text": text}]}}], "usageMetadata": usage}})
}

fn call(second: i64, endpoint: &str, request: Value, response: Value) -> Call {
    let head = CallOverview {
        label: "CLOUD".into(),
        endpoint: endpoint.into(),
        started: Some(at(second)),
        duration: Some(1.5),
        ..CallOverview::default()
    };
    Call { head, request: Some(request), response: Some(response), ..Call::default() }
}

/// A call of `conversation` whose history has these texts. The first is the user's prompt.
fn agent(second: i64, conversation: &str, history: &[&str]) -> Call {
    let contents: Vec<_> =
        history.iter().map(|text| json!({"role": "user", "parts": [{"text": text}]})).collect();
    let request = json!({"requestType": "agent", "model": "neon", "request": {
        "contents": contents,
        "systemInstruction": {"parts": [{"text": "Be brief. ".repeat(200)}]},
        "labels": {"cascade_id": conversation},
    }});
    call(second, MODEL_CALL, request, answer("Fine."))
}

fn title_call(second: i64, prompt: &str, title: &str) -> Call {
    let contents = json!([{"role": "user", "parts": [{"text": prompt}]}]);
    let request = json!({"requestType": "checkpoint", "request": {"contents": contents}});
    call(second, MODEL_CALL, request, answer(title))
}

fn write_in(folder: &Path, calls: impl IntoIterator<Item = Call>) -> Vec<PathBuf> {
    let mut writer = Writer::new(folder.to_owned(), PAGE);
    for call in calls {
        writer.write(call).unwrap();
    }
    writer.finish()
}

fn write(calls: impl IntoIterator<Item = Call>) -> (TempDir, Vec<PathBuf>) {
    let folder = tempdir().unwrap();
    let files = write_in(folder.path(), calls);
    (folder, files)
}

fn open(path: &Path) -> Trace {
    Trace::open(&[path.to_owned()]).unwrap()
}

fn read(path: &Path) -> Vec<Call> {
    open(path).calls().map(Result::unwrap).collect()
}

fn saved(name: &str, contents: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    (folder, path)
}

fn records(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split_once("\n<!--\n").unwrap().1.lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn flaws(trace: &Trace) -> Vec<(Option<u64>, String)> {
    trace.flaws().into_iter().map(|flaw| (flaw.line, flaw.message)).collect()
}
