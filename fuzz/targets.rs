//! The parsers, each with inputs to start from.

use std::io::Write;

use perigee_antigravity::Request;
use perigee_antigravity::agy::Agy;
use perigee_antigravity::agy::print::Reader;
use perigee_antigravity::server::{Schema, recover};
use perigee_base::Os;
use perigee_ralph::policy::{Decision, Place, Policy};
use perigee_ralph::tasks;
use perigee_trace::file::Trace;
use perigee_trace::recorder::body;
use serde_json::json;

pub struct Target {
    pub name: &'static str,
    pub seeds: Vec<Vec<u8>>,
    /// Returns whether the input was understood.
    pub read: fn(&[u8]) -> bool,
}

pub fn all() -> Vec<Target> {
    let texts = |all: &[&str]| all.iter().map(|text| text.as_bytes().to_vec()).collect();
    let commands = [
        include_str!("../src-tauri/crates/ralph/src/policy/tests/allowed.txt"),
        include_str!("../src-tauri/crates/ralph/src/policy/tests/asked.txt"),
        include_str!("../src-tauri/crates/ralph/src/policy/tests/asked_windows.txt"),
    ];
    let commands: Vec<_> = commands.iter().flat_map(|all| all.lines()).collect();
    vec![
        Target { name: "trace", seeds: vec![own_trace()], read: trace },
        Target { name: "deltas", seeds: texts(&[ORIGINAL]), read: trace },
        Target {
            name: "sse",
            seeds: texts(&[EVENTS]),
            read: |bytes| body::decode(bytes).is_array(),
        },
        Target { name: "agy", seeds: texts(&[STREAM]), read: stream },
        Target { name: "descriptors", seeds: vec![program()], read: descriptors },
        Target { name: "commands", seeds: texts(&commands), read: command },
        Target { name: "tasks", seeds: texts(&[CHECKLIST, PRD]), read: task_list },
    ]
}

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

fn with_file<T>(bytes: &[u8], job: impl FnOnce(&std::path::Path) -> T) -> T {
    let mut file = tempfile::NamedTempFile::new().expect("a file");
    file.write_all(bytes).expect("its bytes");
    job(file.path())
}

/// The released one, without most of its viewer.
fn own_trace() -> Vec<u8> {
    let whole = include_str!("../tests/released/0.1.0/trace.html");
    format!("<html>\n{}", &whole[whole.rfind("</html>").expect("the viewer's end")..]).into()
}

fn trace(bytes: &[u8]) -> bool {
    with_file(bytes, |path| {
        let Ok(mut trace) = Trace::open(&[path.to_owned()]) else { return false };
        let shown = json!([trace.overview(), trace.search("kind")]);
        trace.calls().filter(Result::is_ok).count() > 1 && shown.is_array()
    })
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
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/proto");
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
        let place = Place {
            project: Some("/home/me/shop".into()),
            home: "/home/me".into(),
            perigee: Vec::new(),
            os,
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
