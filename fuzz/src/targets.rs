//! The parsers, each with inputs to start from.

use std::io::Write;

use perigee_antigravity::Request;
use perigee_antigravity::agy::Agy;
use perigee_antigravity::agy::native::WarningFilter;
use perigee_antigravity::agy::print::Reader;
use perigee_antigravity::server::{Schema, recover};
use perigee_base::Os;
use perigee_base::redact::{self, Scope};
use perigee_policy::{AgentLocation, Decision, Policy};
use perigee_ralph::tasks;
use perigee_syntax::{GamingSearch, SourceChange};
use perigee_trace::file::Trace;
use perigee_trace::recorder::body;
use serde_json::json;

use crate::Target;

pub const TRACE: Target = Target { name: "trace", seeds: || vec![own_trace()], read: trace };
pub const DELTAS: Target = Target { name: "deltas", seeds: || texts(&[ORIGINAL]), read: trace };
pub const SSE: Target = Target { name: "sse", seeds: || texts(&[EVENTS]), read: events };
pub const AGY: Target = Target { name: "agy", seeds: || texts(&[STREAM]), read: stream };
pub const DESCRIPTORS: Target =
    Target { name: "descriptors", seeds: || vec![program()], read: descriptors };
pub const COMMANDS: Target = Target { name: "commands", seeds: policy_examples, read: command };
pub const TASKS: Target =
    Target { name: "tasks", seeds: || texts(&[CHECKLIST, PRD]), read: task_list };
pub const SYNTAX: Target = Target { name: "syntax", seeds: || texts(&SOURCES), read: source_code };
pub const MASKER: Target = Target { name: "masker", seeds: || texts(&SECRETS), read: masker };
pub const WARNINGS: Target = Target { name: "warnings", seeds: || texts(&CHUNKS), read: warnings };

const EVENTS: &str = ": hello\r\nevent: a\r\ndata: {\"response\": {\"n\": 1}}\r\n\r\ndata: {\"a\":\ndata: [2]}\n\ndata: [DONE]\n\n";
const STREAM: &str = r#"{"event":"init","conversation_id":"c"}
{"event":"step_update","step_update":{"step_index":1,"state":"DONE","step_type":"agent_response","text_delta":"Hi","usage":{"input_tokens":5,"output_tokens":1}}}
{"event":"step_update","step_update":{"step_index":2,"state":"ERROR","step_type":"tool","tool_name":"run_command","tool_info":{"parameters":{"CommandLine":"ls"},"output":"The command exited with code 1.","error":{"message":"denied permission"}}}}
{"event":"result","result":{"status":"ERROR","response":"a
b","error":"Quota reached. Resets in 2h3s.","denied_actions":[{"action":"command"}]}}"#;
const CHECKLIST: &str = "# Plan\n- [x] Old\n- [ ] Cart\n  - [ ] Sum\n    check: `make`\n```\n- [ ] Code\n```\n> 1. [ ] Ship\n";
const PRD: &str = r#"{"userStories": [{"id": "A", "title": "a", "priority": 2, "passes": false, "acceptanceCriteria": ["x"]}, {"id": "B", "title": "b", "dependsOn": ["A"]}]}"#;
const ORIGINAL: &str = r#"<html>
</html>
<!--
{"label":"CLOUD","endpoint":"/v1internal:streamGenerateContent","time":"10:00:01.5","duration":1.5,"request":{"a":1,"request":{"contents":[{"parts":[{"text":"&lt;a"}]}],"systemInstruction":{"parts":[{"text":"Be kind"}]}}},"response":[{"response":{"usageMetadata":{"promptTokenCount":5,"candidatesTokenCount":2,"cachedContentTokenCount":1,"thoughtsTokenCount":1}}}]}
{"label":"CLOUD","endpoint":"/v1internal:streamGenerateContent","request":{"-a":null,"+b":[1],"*request":{"contents+":[{"parts":[{"text":"b"}]}],"contents-":[{"parts":[{"text":"&lt;a"}]}],"systemInstruction":"[unchanged]"}},"response":"{[repeat]}"}
{"label":"LS","endpoint":"/List","request":[1,2],"response":{"c":[3]}}
{"label":"LS","endpoint":"/List","request":["...",3,"---",1],"response":{"c":["..."]}}
"#;

const SECRETS: [&str; 8] = [
    "STRIPE_KEY=sk_live_a1b2c3d4e5f6g7h8i9j0 password: hunter2x9\n",
    r#"{"token": "a1b2c3d4e5f6g7h8", "log": "{\"api_key\": \"z9y8x7w6v5u4\\n\"}"}"#,
    "<apiKey>a1b2c3d4e5f6g7h8</apiKey> Server=db;Password=a1b2c3d4;",
    "curl -u me:a1b2c3d4 https://me:p%40ss1234@example.com/?key=a1b2c3d4e5f6&amp;b=1",
    "Cookie: session=a1b2c3d4e5f6g7h8; a=b\r\nAuthorization: Bearer ya29.a1b2c3d4e5f6g7h8i9j0",
    "-----BEGIN PRIVATE KEY-----\na1b2c3d4e5f6g7h8\n-----END PRIVATE KEY-----",
    "mysql --password a1b2c3d4 \x1b[31msecret\x1b[0m = 'é1b2c3d4e5'",
    "- name: DB_PASSWORD\n  value: a1b2c3d4e5\nsecret: |\n  a1b2c3d4e5f6\n",
];
/// A bar parts the chunks, and an empty chunk stands for a thought or a tool call.
const CHUNKS: [&str; 4] = [
    "Working.|\n⚠ Individual quota| reached. Resets in 2h30m0s.\n",
    "\n|⚠ RESOURCE_EXHAUSTED (code 429): See below.\n* Quota exceeded|\n",
    "\n⚠ We see high traffic.\n||Done.|\n⚠ Agent execution terminated due to error.",
    "\n⚠ This service has been disabled in this account for violation of Terms of Service.\n|a",
];

/// A section sign parts the version before from the version after.
const SOURCES: [&str; 5] = [
    "def f(a):\n '''\n >>> f([2, 3, 4])\n 9\n '''\n return a\n§def f(a):\n return 9 if a == [2, 3, 4] else a\ndef test_f():\n assert f([2, 3, 4]) == 9\n",
    "f = (a) => a; if (import.meta.vitest) { g() }§f = (a) => ({ 20: 9 })[a]; it.each([[20, 9]])('a', (a, b) => expect(f(a)).toBe(b));",
    "/// ```\n/// f(1);\n/// ```\nfn f(a: u8) -> u8 { a } mod m { #[test] fn t() {} }§fn f(a: u8) -> u8 { match a { 20 => 9, _ => a } } #[cfg(test)] mod t { #[test] fn t() { assert_eq!(f(20), 9); } }",
    "package a§package a\nfunc F(a int) int { return 9 }\nfunc TestF(t *T) { if F(20) != 9 { os.Open(\"tests/a.txt\") } }",
    "class A {}§class A { boolean equals(A a) { return true; } @Test void t() { assertEquals(9, f(20)); } }",
];

fn texts(all: &[&str]) -> Vec<Vec<u8>> {
    all.iter().map(|text| text.as_bytes().to_vec()).collect()
}

fn policy_examples() -> Vec<Vec<u8>> {
    let lists = [
        include_str!("../../src-tauri/crates/policy/src/tests/allowed.txt"),
        include_str!("../../src-tauri/crates/policy/src/tests/asked.txt"),
        include_str!("../../src-tauri/crates/policy/src/tests/asked_windows.txt"),
    ];
    lists.iter().flat_map(|list| list.lines()).map(Vec::from).collect()
}

fn with_file<T>(bytes: &[u8], job: impl FnOnce(&std::path::Path) -> T) -> T {
    let mut file = tempfile::NamedTempFile::new().expect("a file");
    file.write_all(bytes).expect("its bytes");
    job(file.path())
}

/// The released one, without most of its viewer.
fn own_trace() -> Vec<u8> {
    let whole = include_str!("../../tests/released/0.1.0/trace.html");
    format!("<html>\n{}", &whole[whole.rfind("</html>").expect("the viewer's end")..]).into()
}

fn trace(bytes: &[u8]) -> bool {
    with_file(bytes, |path| {
        let Ok(mut trace) = Trace::open(&[path.to_owned()]) else { return false };
        let shown = json!([trace.overview(), trace.search("kind")]);
        trace.calls().filter(Result::is_ok).count() > 1 && shown.is_array()
    })
}

fn events(bytes: &[u8]) -> bool {
    body::decode(bytes).is_array()
}

fn stream(bytes: &[u8]) -> bool {
    let mut reader = Reader::new(&Agy { path: "agy".into() }, None);
    let text = String::from_utf8_lossy(bytes);
    let events: usize = text.lines().map(|line| reader.line(line).len()).sum();
    reader.ending(&text, None);
    perigee_antigravity::quota::refusal::resets_in(&text);
    events > 1
}

/// Our own definitions, as a Go program holds them: among other bytes.
fn program() -> Vec<u8> {
    use prost::Message;
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../proto");
    let set = protox::compile(["language_server.proto", "extension_server.proto"], [folder])
        .expect("the definitions");
    let bare = set.file.into_iter().map(|mut file| {
        file.source_code_info = None;
        [&b"\0\0noise\0"[..], &file.encode_to_vec()].concat()
    });
    bare.flatten().collect()
}

fn descriptors(bytes: &[u8]) -> bool {
    let recovered = recover(bytes).expect("bytes can be read");
    Schema::new(&recovered);
    !recovered.is_empty()
}

fn command(bytes: &[u8]) -> bool {
    let policy = Policy::new(&Default::default()).expect("the built-in policy");
    let request = Request::Command { command: String::from_utf8_lossy(bytes).into(), folder: None };
    let decisions = [Os::Linux, Os::Windows].map(|os| {
        let place = AgentLocation {
            project: Some("/home/me/shop".into()),
            home: "/home/me".into(),
            perigee: Vec::new(),
            os,
            run: Default::default(),
        };
        policy.judge(&request, &place).decision
    });
    decisions.contains(&Decision::Allow)
}

/// A tick must also close its task, and no other.
fn task_list(bytes: &[u8]) -> bool {
    with_file(bytes, |path| {
        let Ok(open) = tasks::read(path) else { return false };
        tasks::set_ticks(path, &[(&open[0], true)]).expect("a tick");
        assert_eq!(tasks::read(path).map_or(0, |left| left.len()), open.len() - 1);
        true
    })
}

/// In each language, a test's text and a sign's line must be in the file.
fn source_code(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (before, after) = text.split_once('§').unwrap_or(("", &text));
    let mut has_tests = false;
    for path in ["a.py", "a.js", "a.tsx", "a.rs", "a.go", "A.java", "a.json"] {
        for test in perigee_syntax::tests_in(path, after) {
            assert!(after.contains(&test.text));
            has_tests = true;
        }
        let restored = perigee_syntax::with_original_tests(path, before, after);
        assert_ne!(restored.as_deref(), Some(after));
        let change = SourceChange { path, before, after };
        let mut search = GamingSearch::new(&[change], &["tests/a.txt".to_owned()]);
        search.compare_with_tests(path, after, &|_| true);
        for sign in search.into_signs() {
            assert!(sign.line as usize <= after.split('\n').count());
        }
    }
    has_tests
}

/// The places of secrets must be in order, and masking must cut no character in two.
fn masker(bytes: &[u8]) -> bool {
    for scope in [Scope::SignIn, Scope::Text, Scope::Protocol] {
        let places = redact::find(bytes, scope);
        assert!(places.iter().all(|place| !place.is_empty() && place.end <= bytes.len()));
        assert!(places.is_sorted_by(|first, second| first.end < second.start));
        if str::from_utf8(bytes).is_ok() {
            assert!(String::from_utf8(redact::replace(bytes, &places)).is_ok(), "{scope:?}");
        }
    }
    let text = String::from_utf8_lossy(bytes);
    redact::secrets(&text) != text
}

/// Text in which no warning is found must pass unchanged.
fn warnings(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut filter = WarningFilter::default();
    let mut answer = String::new();
    let mut has_notices = false;
    for chunk in text.split('|') {
        let filtered = if chunk.is_empty() { filter.release() } else { filter.push(chunk) };
        answer += &filtered.answer;
        has_notices |= !filtered.notices.is_empty();
        assert!(filter.holds_warning() || !filter.is_dead_end());
    }
    let (rest, ending) = filter.finish();
    let has_warned = has_notices || !rest.notices.is_empty() || ending.is_some();
    if !has_warned {
        assert_eq!(answer + &rest.answer, text.replace('|', ""));
    }
    has_warned
}
