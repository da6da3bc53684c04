//! Files that antigravity-trace's own logger wrote, and real requests, streams and errors.

use std::fs;

use perigee_testkit::Sandbox;
use perigee_trace::file::{Trace, Writer};
use perigee_trace::recorder::body;
use perigee_trace::{Call, CallOverview};
use serde_json::{Value, json};

use crate::{cli, shared};

fn sample(name: &str) -> String {
    fs::read_to_string(shared(&format!("samples/{name}"))).unwrap()
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Compares each record with what the logger was given. Those at the places in `inexact`, from 1,
/// must differ and say so. Returns the calls, and the title in the list.
#[track_caller]
fn check(seed: &str, name: &str, inexact: &[usize]) -> (Vec<Value>, Value) {
    let sandbox = Sandbox::new();
    let folder = sandbox.home().join("antigravity-trace");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(name), sample(&format!("trace/{seed}.html"))).unwrap();
    let cat = cli(&sandbox).command(&["trace", "cat", name]).env("TZ", "UTC").output().unwrap();
    let warning = "warning: 1 call may not be exact; see `incomplete`.\n";
    assert_eq!(String::from_utf8(cat.stderr).unwrap(), warning.repeat(inexact.len()));
    let printed = String::from_utf8(cat.stdout).unwrap();
    assert!(!printed.contains("FAKE"), "a secret is left: {printed}");

    let given = sample(&format!("trace/{seed}.full.jsonl"));
    let given = given
        .replace("FAKE-CSRF-TOKEN", "[REDACTED]")
        .replace("ya29.FAKE-ACCESS-TOKEN", "[REDACTED]");
    let given: Vec<_> =
        lines(&given).into_iter().filter(|call| !call["record"].is_null()).collect();
    let found = lines(&printed);
    assert_eq!(found.len(), given.len());
    for ((found, given), record) in found.iter().zip(&given).zip(1..) {
        let is_exact = !inexact.contains(&record);
        for field in ["label", "endpoint", "response"] {
            assert_eq!(found[field], given[field], "{field} of record {record}");
        }
        assert_eq!(found["request"] == given["request"], is_exact, "record {record}: {found}");
        assert_eq!(found["incomplete"].is_null(), is_exact, "record {record}: {found}");
    }

    cli(&sandbox).json(&["trace", "export", name, "--output", "copy.html"]);
    let copy = cli(&sandbox).run(&["trace", "cat", "copy.html"]).stdout;
    assert_eq!(lines(&copy).len(), found.len());
    for private in ["example-project", "user@example.com", "Example User", "/home/user"] {
        assert!(!copy.contains(private), "{private} is in the export");
    }
    (found, cli(&sandbox).json(&["trace", "list"])["traces"][0]["title"].take())
}

#[test]
fn a_trace_of_the_ide_is_recovered_exactly() {
    let (calls, title) = check("seed-basic", "2025.11.28_10.15.00 - Fix_ a_b Test_.html", &[]);
    assert_eq!(title, "Fix: a/b Test?");
    assert_eq!(calls[4]["summary"]["refusal"]["retryAfter"], 6286.0);
    assert_eq!(calls[5]["summary"]["model"], "gemini-3-pro-low");
}

#[test]
fn a_verbose_trace_loses_its_secrets_and_is_dated_across_midnight() {
    let (calls, _) = check("seed-verbose", "2025.11.28_23.59.55.html", &[14]);
    assert_eq!(calls[6]["started"], "2025-11-28T23:59:59.386Z");
    assert_eq!(calls[7]["started"], "2025-11-29T00:00:00.117Z");
    assert_eq!(calls.iter().filter(|call| call["summary"].is_object()).count(), 1);
}

#[test]
fn two_conversations_are_told_apart_and_a_lost_call_is_marked() {
    let (calls, title) = check("seed-lossy", "2026.11.20_09.00.00.html", &[10]);
    assert_eq!(title, "Task A Title");
    assert_eq!(calls[6]["summary"]["gist"], "line separator");
    let purposes: Vec<_> = calls[..5].iter().map(|call| &call["summary"]["purpose"]).collect();
    assert_eq!(purposes, ["title", "agent", "agent", "review", "review"]);
}

fn written(calls: impl IntoIterator<Item = (String, Value, Value)>) -> Vec<Vec<Call>> {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::new(folder.path().to_owned(), "<html>\n</html>\n");
    for (endpoint, request, response) in calls {
        let head = CallOverview { label: "CLOUD".into(), endpoint, ..CallOverview::default() };
        let (request, response) = (Some(request), Some(response));
        writer.write(Call { head, request, response, ..Call::default() }).unwrap();
    }
    let read = |file| Trace::open(&[file]).unwrap().calls().map(Result::unwrap).collect();
    writer.finish().into_iter().map(read).collect()
}

fn summary(name: &str) -> Value {
    let response = body::decode(sample(&format!("trace/{name}")).as_bytes());
    json!(
        written([("/v1internal:streamGenerateContent".into(), json!({}), response)])[0][0]
            .head
            .summary
    )
}

#[test]
fn streams_give_their_last_counts() {
    let tokens = |[prompt, candidates, thoughts, cached]: [u64; 4]| json!({"input": prompt - cached, "cached": cached, "output": candidates + thoughts, "thinking": thoughts});
    let (tool, cached) =
        (summary("stream-tool-call.sse"), summary("stream-thought-call-cached.sse"));
    assert_eq!([&tool["gist"], &cached["gist"]], ["get_weather", "Read"]);
    assert_eq!(tool["tokens"], tokens([48, 16, 138, 0]));
    assert_eq!(cached["tokens"], tokens([10408, 81, 169, 8351]));
    assert_eq!(summary("stream-text-1.5.14.sse")["tokens"], tokens([11718, 47, 61, 8971]));
}

#[test]
fn errors_give_their_reason_and_delay_or_leave_them_unknown() {
    let refusal = |name: &str| {
        let refusal = &summary(&format!("error-{name}.json"))["refusal"];
        json!(["code", "reason", "resetsAt", "retryAfter"].map(|field| &refusal[field]))
    };
    assert_eq!(
        refusal("429-quota"),
        json!([429, "QUOTA_EXHAUSTED", "2026-05-27T16:32:54Z", 256_527.791_609_974])
    );
    assert_eq!(
        refusal("429-rate-limit"),
        json!([429, "RATE_LIMIT_EXCEEDED", "2026-01-02T16:30:12Z", 0.976_066_617])
    );
    assert_eq!(refusal("429-bare"), json!([429, null, null, null]));
    assert_eq!(refusal("503-capacity"), json!([503, "MODEL_CAPACITY_EXHAUSTED", null, null]));
}

#[test]
fn real_requests_of_one_conversation_share_a_file_and_read_back_equal() {
    let title = json!({"response": {"candidates": [{"content": {"parts": [{"text": "Title"}]}}]}});
    for name in ["trace/agy-1.0.16-retries", "trace/agy-1.1.18", "engine/fix_failing_test"] {
        let sent = lines(&sample(&format!("{name}.requests.jsonl")));
        let calls = sent.iter().map(|sent| {
            let path = sent["path"].as_str().or_else(|| sent["line"].as_str()?.split(' ').nth(1));
            (path.unwrap().to_owned(), sent["body"].clone(), title.clone())
        });
        let files = written(calls);
        assert_eq!(files.len(), 1, "{name}");
        let found = files[0].iter().flat_map(|call| &call.request);
        assert!(found.eq(sent.iter().map(|sent| &sent["body"])), "{name}");
    }
}
