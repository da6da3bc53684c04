//! The part of a turn that Google's real engine takes.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::json;

use super::{End, Prompted, Status, Tool, Turn};
use crate::agent::EngineRunner;
use crate::window::state::{Item, fresh_number};

impl Turn<'_> {
    /// Each of the engine's steps is told once, when it is whole. The engine waits for no hook, so
    /// the hooks hear of its tools only afterwards.
    pub(super) async fn engine(&mut self, runner: &EngineRunner) -> ControlFlow<End> {
        let Prompted { conversation, text, dir, .. } = self.prompt.clone();
        let (saves, mut told) = (self.shared.conversations_folder(&conversation), HashSet::new());
        let (mut tools, mut reply) = (Vec::new(), String::new());
        let ran = runner.stream(&dir, &saves, &conversation, &text, |step, items| {
            let index = step["step_index"].as_u64().unwrap_or_default() as u32;
            if step["status"] != "DONE" || !told.insert(index) {
                return;
            }
            for item in items {
                let (name, key, subject, output) = match item {
                    Item::Command { command, output, .. } => {
                        ("run_command", "CommandLine", command, output)
                    }
                    Item::Tool { verb: "Edited", subject } => {
                        ("write_file", "Path", subject, String::new())
                    }
                    Item::Tool { subject, .. } => ("read_file", "Path", subject, String::new()),
                    Item::Answer { text } if !text.is_empty() => {
                        self.reporter.text(index, &text);
                        self.reporter.text(index, "");
                        reply = text;
                        continue;
                    }
                    _ => continue,
                };
                let (id, arguments) = (format!("call_{}", fresh_number()), json!({key: subject}));
                let tool = Tool {
                    index,
                    id,
                    name,
                    arguments,
                    subject,
                    status: Status::Running,
                    output,
                    exit_code: None,
                };
                self.reporter.tool(&tool);
                let tool = Tool { status: Status::Done, ..tool };
                self.reporter.tool(&tool);
                tools.push(tool);
            }
        });
        let ran = ran.await;
        for tool in tools {
            self.hooks.after_tool(&tool).await;
        }
        self.hooks.note_reply(&reply);
        ran.map_or_else(|error| Break(End::Error(error)), Continue)
    }
}
