//! Long conversations, shaped and sized after captures of `agy`, as the recorder writes them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use perigee_trace::file::Writer;
use perigee_trace::{Call, CallOverview};
use serde_json::{Value, json};

/// The history is compacted when it reaches this, which keeps a request within 860 KB.
const HISTORY_BYTES: usize = 820_000;
/// What a call takes on disk besides its tool's output.
const CALL_BYTES: usize = 4_000;

const CASCADE: &str = "1860aa09-bf99-4243-bf94-4442153d4a55";
const TRAJECTORY: &str = "21a5fb21-5301-4bda-8393-e03b176b5f8b";

/// Writes one conversation of `calls` calls that takes about `bytes`, and returns its file.
pub fn write(folder: &Path, viewer: &'static str, calls: usize, bytes: usize) -> PathBuf {
    let mut writer = Writer::new(folder.to_owned(), viewer);
    for call in conversation((bytes / calls).saturating_sub(CALL_BYTES)).take(calls) {
        writer.write(call).expect("room for the trace");
    }
    writer.finish().remove(0)
}

/// In each turn the model thinks, speaks and reads a file that takes `output_bytes` on disk.
pub fn conversation(output_bytes: usize) -> impl Iterator<Item = Call> {
    let mut request = first_request();
    let mut history_bytes = 0;
    (0..).map(move |turn: usize| {
        let started = Timestamp::from_second(1_795_000_000 + 7 * turn as i64).expect("a time");
        let (time, step) = (started.as_millisecond(), 2 * turn);
        request["requestId"] = format!("agent/{CASCADE}/{time}/{TRAJECTORY}/{}", step + 1).into();
        request["request"]["labels"]["last_step_index"] = step.to_string().into();
        request["request"]["labels"]["request_id"] = format!("{TRAJECTORY}-{turn}").into();
        let (id, path) = (format!("call_{turn:018}"), format!("/home/user/shop/src/part{turn}.ts"));
        let said = json!({"text": format!("The fault may be in part {turn}, so I will read it.")});
        let tool = json!({
            "functionCall": {"name": "read_file", "args": {"Path": path}, "id": id},
            "thoughtSignature": format!("{turn:08}").repeat(78),
        });
        let thought = json!({"thought": true, "text": prose(300)});
        let call = call(started, &request, [&thought, &said, &tool], 10_000 + history_bytes / 4);

        let output = json!({"output": code(turn, output_bytes)});
        let result =
            json!({"functionResponse": {"id": id, "name": "read_file", "response": output}});
        let history = request["request"]["contents"].as_array_mut().expect("a history");
        history_bytes += output_bytes + 1_000;
        if history_bytes > HISTORY_BYTES {
            *history = vec![json!({"role": "user", "parts": [{"text": prose(4_000)}]})];
            history_bytes = 0;
        }
        history.push(json!({"role": "model", "parts": [said, tool]}));
        history.push(json!({"role": "model", "parts": [result]}));
        call
    })
}

fn first_request() -> Value {
    let tools = (0..14).map(|number| {
        let argument = |name| (name, json!({"type": "STRING", "description": prose(250)}));
        let properties = Value::from_iter(["Path", "Start", "End", "Summary"].map(argument));
        let parameters = json!({"type": "OBJECT", "properties": properties, "required": ["Path"]});
        let name = if number == 0 { "read_file".into() } else { format!("tool_{number}") };
        json!({"name": name, "description": prose(450), "parameters": parameters})
    });
    let prompt = "<USER_REQUEST>\nMake the tests pass\n</USER_REQUEST>";
    json!({
        "project": "example-project",
        "requestId": "",
        "request": {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "systemInstruction": {"role": "user", "parts": [{"text": prose(15_700)}]},
            "tools": [{"functionDeclarations": tools.collect::<Value>()}],
            "labels": {"cascade_id": CASCADE, "root_cascade_id": CASCADE, "trajectory_id": TRAJECTORY},
            "generationConfig": {"maxOutputTokens": 262_144, "thinkingConfig": {"includeThoughts": true}},
            "sessionId": "-970000000000000001",
        },
        "model": "gemini-4-neon-medium",
        "userAgent": "antigravity",
        "requestType": "agent",
    })
}

fn call(started: Timestamp, request: &Value, parts: [&Value; 3], prompt_tokens: usize) -> Call {
    let second = started.as_second();
    let event = |part: &Value| {
        let usage = json!({
            "promptTokenCount": prompt_tokens,
            "candidatesTokenCount": 47,
            "totalTokenCount": prompt_tokens + 108,
            "cachedContentTokenCount": prompt_tokens / 8192 * 8192,
            "thoughtsTokenCount": 61,
        });
        let response = json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}}],
            "usageMetadata": usage,
            "modelVersion": "gemini-4-neon",
            "responseId": format!("{second:023}"),
        });
        json!({"response": response, "traceId": format!("{second:016x}"), "metadata": {}})
    };
    let mut response: Value = parts.map(event).into_iter().collect();
    response[2]["response"]["candidates"][0]["finishReason"] = "STOP".into();
    let req_headers = json!({
        "host": "127.0.0.1:50123",
        "user-agent": "antigravity/cli/1.5.14 (aidev_client; os_type=linux; arch=amd64; cl=1026970498; auth_method=consumer)",
        "transfer-encoding": "chunked",
        "authorization": "[REDACTED]",
        "content-type": "application/json",
        "accept-encoding": "gzip",
    });
    let resp_headers = json!({
        "content-type": "text/event-stream",
        "content-disposition": "attachment",
        "vary": ["Origin", "X-Origin", "Referer"],
        "transfer-encoding": "chunked",
        "date": started.strftime("%a, %d %b %Y %T GMT").to_string(),
        "server": "ESF",
        "x-xss-protection": "0",
        "x-frame-options": "SAMEORIGIN",
        "x-content-type-options": "nosniff",
        "server-timing": format!("gfet4t7; dur={}", 900 + second % 700),
        "x-cloudaicompanion-trace-id": format!("{second:016x}"),
        "alt-svc": "h3=\":443\"; ma=2592000,h3-29=\":443\"; ma=2592000",
    });
    let head = CallOverview {
        label: "CLOUD".into(),
        endpoint: "/v1internal:streamGenerateContent?alt=sse".into(),
        duration: Some((2_001 + second % 2_900) as f64 / 1000.0),
        started: Some(started),
        method: Some("POST".into()),
        host: Some("daily-cloudcode-pa.googleapis.com".into()),
        status: Some(200),
        first_event: Some((901 + second % 700) as f64 / 1000.0),
        ..CallOverview::default()
    };
    Call {
        head,
        request: Some(request.clone()),
        req_headers: req_headers.as_object().cloned(),
        response: Some(response),
        resp_headers: resp_headers.as_object().cloned(),
    }
}

fn prose(bytes: usize) -> String {
    "Read a file before you change it, and say what you found. "
        .chars()
        .cycle()
        .take(bytes)
        .collect()
}

/// With as many characters to escape as source code has.
fn code(turn: usize, bytes: usize) -> String {
    const LINE_ON_DISK: usize = 94;
    let line = |number| {
        format!(
            "{number:4}:   const total{turn:05} = items.filter((item) => item.kind === \"sale\").map(price);\n"
        )
    };
    (1..=bytes / LINE_ON_DISK).map(line).collect()
}
