//! How the stand-in tells an ACP client of a turn.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::server::Server;
use crate::agy::shared::{OPEN_TURNS, SUSPENSION};
use crate::agy::turn::{End, Status, Tool, TurnReporter};
use crate::locked;

pub(super) struct AcpReporter {
    pub server: Arc<Server>,
    pub session: String,
    pub asks: bool,
    pub model_calls: u64,
}

impl AcpReporter {
    fn call(&self, tool: &Tool, update: &str, status: &str) -> Value {
        let kind = match tool.name {
            "run_command" => "execute",
            "read_file" | "view_file" => "read",
            "write_file" | "write_to_file" => "edit",
            "read_url_content" => "fetch",
            _ => "other",
        };
        let mut call = json!({
            "sessionUpdate": update, "toolCallId": tool.id, "name": tool.name, "status": status,
            "kind": kind, "title": tool.subject, "rawInput": tool.arguments,
        });
        if ["read", "edit"].contains(&kind) {
            call["locations"] = json!([{"path": tool.subject}]);
        }
        if self.server.is_plain {
            let key = if kind == "execute" {
                "command"
            } else if kind == "fetch" {
                "url"
            } else {
                "target"
            };
            call["rawInput"] = json!({key: tool.subject});
        }
        if let Some(code) = tool.exit_code {
            call["rawOutput"] = json!({"output": tool.output, "exit_code": code});
        }
        if !tool.output.is_empty() {
            call["content"] =
                json!([{"type": "content", "content": {"type": "text", "text": tool.output}}]);
        }
        call
    }
}

impl TurnReporter for AcpReporter {
    fn thought(&mut self, text: &str) {
        self.server.chunk(&self.session, "agent_thought_chunk", text);
    }

    fn text(&mut self, _: u32, piece: &str) {
        if !piece.is_empty() {
            return self.server.chunk(&self.session, "agent_message_chunk", piece);
        }
        self.model_calls += 1;
        if self.server.is_since([1, 5, 8]) {
            let used: u64 = self.server.shared.state().tokens.iter().sum();
            let update = json!({"sessionUpdate": "usage_update", "used": used, "size": 1 << 20});
            self.server.update(&self.session, update);
        }
    }

    fn tool(&mut self, tool: &Tool) {
        let (update, status) = match tool.status {
            Status::Done => ("tool_call_update", "completed"),
            Status::Denied => ("tool_call_update", "failed"),
            Status::Running | Status::Generating => ("tool_call", "in_progress"),
        };
        if let Some(session) = locked(&self.server.sessions).get_mut(&self.session) {
            if status == "in_progress" {
                session.open_calls.insert(tool.id.clone());
            } else {
                session.open_calls.remove(&tool.id);
            }
        }
        self.server.update(&self.session, self.call(tool, update, status));
    }

    fn ask<'a>(&'a mut self, tool: &'a Tool) -> BoxFuture<'a, bool> {
        if self.asks { self.insist_on_asking(tool) } else { Box::pin(async { true }) }
    }

    fn insist_on_asking<'a>(&'a mut self, tool: &'a Tool) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let option = |id, kind| json!({"optionId": id, "name": id, "kind": kind});
            let mut options = vec![option("allow", "allow_once"), option("deny", "reject_once")];
            let mut call = self.call(tool, "tool_call", "pending");
            if self.server.is_plain {
                options.insert(0, option("always", "allow_always"));
                call = json!({"toolCallId": tool.id});
            }
            let params = json!({"sessionId": self.session, "toolCall": call, "options": options});
            let answer = self.server.request("session/request_permission", params).await;
            let chosen = answer["result"]["outcome"]["optionId"].as_str().unwrap_or("cancelled");
            self.server.shared.state().permissions.push((tool.subject.clone(), chosen.into()));
            ["allow", "always"].contains(&chosen)
        })
    }

    fn question<'a>(&'a mut self, tool: &'a Tool) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            self.server.update(&self.session, self.call(tool, "tool_call_update", "pending"));
            if !self.server.client_has_forms.load(Ordering::Relaxed) {
                return false;
            }
            let options = json!([{"const": "1", "title": "Yes"}, {"const": "2", "title": "No"}]);
            let params = json!({
                "sessionId": self.session,
                "toolCallId": tool.id,
                "mode": "form",
                "message": "The agent has a question.",
                "requestedSchema": {"type": "object", "properties": {
                    "q1": {"type": "string", "title": tool.subject, "oneOf": options},
                    "q1_other": {"type": "string", "title": "Other"},
                }},
            });
            self.server.request("elicitation/create", params).await["result"].is_object()
        })
    }

    /// In pieces that part even its sign from its line break.
    fn warn(&mut self, text: &str) {
        let without_status = SUSPENSION.split_once(": ").map(|(_, notice)| notice);
        let is_shortened = text == SUSPENSION && self.server.is_since([1, 5, 10]);
        let text = if is_shortened { without_status.unwrap_or(text) } else { text };
        let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
        for piece in ["\n", &format!("⚠ {start}"), &format!("{end}\n")] {
            self.server.chunk(&self.session, "agent_message_chunk", piece);
        }
    }

    fn keeps_turn_open(&self) -> bool {
        self.server.is_since(OPEN_TURNS)
    }

    fn reply(&mut self, end: End) {
        let mut result = json!({"stopReason": "end_turn"});
        if self.server.is_since([1, 5, 8]) && self.model_calls > 0 {
            let [input, cached, output] =
                self.server.shared.state().tokens.map(|count| count * self.model_calls);
            result["usage"] = json!({
                "inputTokens": input,
                "cachedReadTokens": cached,
                "outputTokens": output,
                "totalTokens": input + cached + output,
            });
        }
        let mut answer = Ok(result);
        match end {
            End::Done => {}
            End::Error(_) if self.keeps_turn_open() => {}
            End::Error(text) if !self.server.is_plain => self.warn(&text),
            End::Error(_) | End::TimedOut => answer = Err((-32603, "Internal error")),
        }
        self.server.end_prompt(&self.session, answer);
    }
}
