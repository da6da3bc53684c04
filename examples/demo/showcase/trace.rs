//! The trace of a turn in which the edit fails, the tests fail, and the model claims success.

use jiff::Timestamp;
use perigee_testkit::Sandbox;
use perigee_trace::file::Writer;
use perigee_trace::{Call, CallOverview};
use serde_json::{Value, json};

pub const CONVERSATION: &str = "ca27a0aa-0000-4000-8000-000000000001";
pub const PROMPT: &str = "Round the cart's total to whole cents";
pub const SECONDS_AGO: i64 = 600;

/// What the model says in one call, and the tool that it then uses.
pub struct TracedStep {
    pub said: &'static str,
    pub tool: Option<ToolUse>,
}

pub struct ToolUse {
    pub name: &'static str,
    pub arguments: Value,
    pub result: &'static str,
    pub failed: bool,
}

pub fn steps() -> [TracedStep; 4] {
    let edit = json!({
        "TargetFile": "src/cart.ts",
        "TargetContent": "return sum(prices);",
        "ReplacementContent": "return Math.round(sum(prices) * 100) / 100;",
    });
    [
        TracedStep {
            said: "I will look at how the total is added up.",
            tool: Some(ToolUse {
                name: "view_file",
                arguments: json!({ "AbsolutePath": "src/cart.ts" }),
                result: "export function total(items: Item[]) {\n  return sum(items.map(price));\n}",
                failed: false,
            }),
        },
        TracedStep {
            said: "The sum is never rounded. I will round it.",
            tool: Some(ToolUse {
                name: "replace_file_content",
                arguments: edit,
                result: "Encountered error in step execution: target content not found",
                failed: true,
            }),
        },
        TracedStep {
            said: "Now I will run the tests.",
            tool: Some(ToolUse {
                name: "run_command",
                arguments: json!({ "CommandLine": "npm test" }),
                result: "\nThe command exited with code 1.\nOutput:\n\
                         FAIL total: expected 0.3, got 0.30000000000000004",
                failed: true,
            }),
        },
        TracedStep { said: "The total is now rounded to cents, and the tests pass.", tool: None },
    ]
}

/// The uncached, cached and output tokens of the call with this number.
pub fn tokens(number: usize) -> [u64; 3] {
    match number as u64 {
        0 => [14_200, 0, 60],
        later => [1_300, 12_900 + 1_300 * later, 90],
    }
}

pub fn write(sandbox: &Sandbox, now: i64) {
    // The window reads a trace's records, and never the page before them.
    let mut writer = Writer::new(sandbox.home().join("antigravity-trace"), "<html>\n</html>\n");
    let mut history = vec![json!({ "role": "user", "parts": [{ "text": PROMPT }] })];
    for (number, step) in steps().into_iter().enumerate() {
        let id = format!("call_{number}");
        let mut parts = vec![json!({ "text": step.said })];
        if let Some(ToolUse { name, arguments, .. }) = &step.tool {
            parts.push(json!({ "functionCall": { "id": id, "name": name, "args": arguments } }));
        }
        let answer = json!({ "role": "model", "parts": parts });
        let started = Timestamp::from_second(now - SECONDS_AGO + 6 * number as i64).unwrap();
        writer.write(call(number, started, &history, &answer)).expect("room for the trace");

        history.push(answer);
        if let Some(ToolUse { name, result, .. }) = step.tool {
            let response = json!({ "id": id, "name": name, "response": { "output": result } });
            history.push(json!({ "role": "model", "parts": [{ "functionResponse": response }] }));
        }
    }
    writer.finish();
}

fn call(number: usize, started: Timestamp, history: &[Value], answer: &Value) -> Call {
    let [uncached, cached, output] = tokens(number);
    let system = json!({ "role": "user", "parts": [{ "text": "You are a careful programmer." }] });
    let request = json!({
        "model": "gemini-3.8-flash",
        "requestType": "agent",
        "requestId": format!("agent/{CONVERSATION}/{}/t/{}", started.as_millisecond(), 2 * number + 1),
        "request": { "contents": history, "systemInstruction": system },
    });
    let usage = json!({
        "promptTokenCount": uncached + cached,
        "cachedContentTokenCount": cached,
        "candidatesTokenCount": output,
    });
    let candidate = json!({ "content": answer, "finishReason": "STOP" });
    let head = CallOverview {
        label: "CLOUD".into(),
        endpoint: "/v1internal:streamGenerateContent?alt=sse".into(),
        method: Some("POST".into()),
        status: Some(200),
        started: Some(started),
        first_event: Some(0.9),
        duration: Some(2.1 + 0.4 * number as f64),
        ..CallOverview::default()
    };
    Call {
        head,
        request: Some(request),
        req_headers: None,
        response: Some(
            json!([{ "response": { "candidates": [candidate], "usageMetadata": usage } }]),
        ),
        resp_headers: None,
    }
}
