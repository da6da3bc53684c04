//! Print mode: `agy -p`.

use std::future::{pending, ready};
use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::process::{Input, Process};
use super::shared::{MODELS, Prompted, Shared};
use super::turn::{self, End, Status, Tool, TurnReporter};

const FLAGS_SINCE: [(&str, [u64; 3]); 5] = [
    ("--model", [1, 0, 5]),
    ("--output-format", [1, 1, 8]),
    ("--disable-slash-commands", [1, 1, 9]),
    ("--input-format", [1, 1, 15]),
    ("--settings", [1, 4, 0]),
];

struct Printer {
    shared: Arc<Shared>,
    process: Arc<Process>,
    id: String,
    response: String,
    has_denied: bool,
    code: u8,
}

/// Lists the flags of its version. Returns the exit code.
pub(super) fn help(shared: &Shared, process: &Process) -> u8 {
    for (flag, since) in FLAGS_SINCE {
        if shared.since(since) {
            process.complain(format!("  {flag} string\n"));
        }
    }
    0
}

/// Returns the exit code.
pub(super) async fn serve(shared: Arc<Shared>, process: Arc<Process>, mut input: Input) -> u8 {
    let call = &process.call;
    let unknown = FLAGS_SINCE.iter().find(|(flag, since)| call.has(flag) && !shared.since(*since));
    // PyPI's agy-acp streams its input with no `-p`.
    let text = call.value("-p").or(call.has("--input-format").then_some(""));
    let (None, Some(text)) = (unknown, text) else {
        process.complain(format!(
            "flag provided but not defined: {}\n",
            unknown.map_or("", |it| it.0)
        ));
        return 2;
    };
    if shared.state().is_signed_out {
        process.complain("Authentication required. Please visit the URL to log in:");
        return pending().await;
    }
    if ["/usage", "/credits"].contains(&text) && shared.since([1, 1, 11]) {
        let usage = if text == "/usage" { shared.state().usage.clone() } else { None };
        process.line(usage.unwrap_or_else(|| json!({"status": "ERROR", "error": "offline"})));
        return 0;
    }
    let mut printer = Printer {
        shared: shared.clone(),
        process: process.clone(),
        id: String::new(),
        response: String::new(),
        has_denied: false,
        code: 0,
    };
    let name = call.value("--model").unwrap_or(MODELS[0].1);
    let is_named =
        |&(id, label): &(&str, &str)| name == label || name == id && shared.since([1, 1, 5]);
    let Some((model, _)) = MODELS.into_iter().find(is_named) else {
        let error =
            format!("invalid model selection (--model {name:?}): model {name} is not recognized");
        process.complain(format!("error: {error}\n"));
        printer.event("result", json!({"status": "ERROR", "response": "", "error": error}));
        return 1;
    };
    printer.id = match call.value("--conversation") {
        Some(id) if shared.knows(id) => id.to_owned(),
        other => {
            other.inspect(|id| {
                process.complain(format!("warning: conversation {id:?} not found\n"))
            });
            shared.open_conversation(call.dir.clone(), call)
        }
    };
    if printer.streams() {
        let init = json!({"model": model, "cwd": call.dir, "tools": [], "permission_mode": "request-review"});
        process.line(json!({"event": "init", "conversation_id": printer.id, "init": init}));
    }

    let chooses_key = call.value("--settings").is_some_and(|it| it.contains(r#""gemini""#));
    let uses_key = chooses_key && call.env.contains_key("GEMINI_API_KEY");
    let sign_in = if uses_key { "api-key" } else { "account" };
    let streams_in = call.has("--input-format");
    let mut given = (!streams_in).then(|| text.to_owned());
    while let Some(mut text) = if streams_in { next_prompt(&mut input).await } else { given.take() }
    {
        text.truncate(text.floor_char_boundary(192 << 10));
        printer.step(0, "DONE", "user_input", json!({}));
        let (conversation, dir) = (printer.id.clone(), call.dir.clone());
        let prompt = Prompted {
            text,
            conversation,
            model,
            mode: String::new(),
            sign_in,
            dir,
            call: call.clone(),
        };
        turn::take(&shared, &process, &mut printer, prompt).await;
    }
    printer.code
}

async fn next_prompt(input: &mut Input) -> Option<String> {
    let line: Value = serde_json::from_str(&input.next_line().await.ok()??).ok()?;
    let content = &line["message"]["content"];
    content.as_str().or(content[0]["text"].as_str()).map(str::to_owned)
}

impl Printer {
    fn streams(&self) -> bool {
        self.process.call.value("--output-format") == Some("stream-json")
    }

    fn event(&self, kind: &str, mut body: Value) {
        body["conversation_id"] = self.id.as_str().into();
        if self.streams() {
            self.process.line(json!({"event": kind, kind: body}));
        }
    }

    fn step(&self, index: u32, state: &str, step_type: &str, mut body: Value) {
        body["step_index"] = index.into();
        body["state"] = state.into();
        body["step_type"] = step_type.into();
        self.event("step_update", body);
    }

    /// Keeps a new error, or else returns an earlier one.
    fn error(&self, new: Option<String>) -> Option<String> {
        let mut state = self.shared.state();
        let repeats = state.version >= [1, 1, 27];
        let kept = &mut state.threads.get_mut(&self.id)?.last_error;
        if new.is_some() || !repeats {
            *kept = new;
        }
        kept.clone()
    }
}

impl TurnReporter for Printer {
    fn thought(&mut self, _: &str) {}

    fn text(&mut self, index: u32, piece: &str) {
        self.response += piece;
        if !piece.is_empty() {
            return self.step(index, "ACTIVE", "agent_response", json!({"text_delta": piece}));
        }
        let [input, cached, output] = self.shared.state().tokens;
        let usage =
            json!({"input_tokens": input, "output_tokens": output, "cache_read_tokens": cached});
        self.step(index, "DONE", "agent_response", json!({"usage": usage}));
    }

    fn tool(&mut self, tool: &Tool) {
        let mut info = json!({"name": tool.name, "parameters": tool.arguments});
        let state = match tool.status {
            Status::Done => {
                info["output"] = tool.output.as_str().into();
                "DONE"
            }
            Status::Denied => {
                let message = "permission check failed: user denied permission to run command";
                info["error"] = json!({"type": "TOOL_ERROR", "message": message});
                "ERROR"
            }
            Status::Running | Status::Generating => "ACTIVE",
        };
        self.step(tool.index, state, "tool", json!({"tool_name": tool.name, "tool_info": info}));
    }

    fn ask<'a>(&'a mut self, _: &'a Tool) -> BoxFuture<'a, bool> {
        let is_allowed = self.process.call.has("--dangerously-skip-permissions");
        self.has_denied |= !is_allowed;
        Box::pin(ready(is_allowed))
    }

    fn reply(&mut self, end: End) {
        let response = std::mem::take(&mut self.response);
        let mut result = json!({"status": "SUCCESS", "response": response, "num_turns": 1, "duration_seconds": 0.1});
        if std::mem::take(&mut self.has_denied) {
            self.process
                .complain("a tool required a permission that headless mode cannot prompt for\n");
            if self.shared.since([1, 1, 27]) {
                result["denied_actions"] = json!([{"action": "command", "display_name": "Bash"}]);
            }
        }
        let error = match end {
            End::Done => self.error(None),
            End::Error(text) => {
                self.step(0, "DONE", "error_message", json!({}));
                self.error(Some(text))
            }
            End::TimedOut if self.shared.since([1, 1, 28]) => {
                self.process.complain("[agy] print timeout after 5s with turn in progress\n");
                None
            }
            End::TimedOut => Some("print timeout after 5s".to_owned()),
        };
        if let Some(error) = error {
            self.process.complain(format!("error: {error}\n"));
            (result["status"], result["error"]) = ("ERROR".into(), error.into());
            self.code = if self.shared.since([1, 2, 6]) { 3 } else { 1 };
        }
        if !self.streams() {
            self.process.line(response);
        }
        self.event("result", result);
    }
}
