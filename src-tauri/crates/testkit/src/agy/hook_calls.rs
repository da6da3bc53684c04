//! The hook calls of one turn, and the transcript that their input names.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::hooks::{Hooks, ToolRuling};
use super::shared::{Prompted, Shared};
use super::tool::Tool;

/// agy ignores any `continue` after this many.
const MAX_CONTINUES: u32 = 10;

pub(super) struct HookCalls {
    /// `None` if no hook is installed. Then no transcript is written either.
    hooks: Option<Hooks>,
    /// The fields that every event has.
    common: Value,
    names_events: bool,
    transcript: PathBuf,
    invocation: u32,
    continues: u32,
}

impl HookCalls {
    pub fn new(shared: &Shared, prompt: &Prompted) -> Self {
        let Prompted { conversation, dir, model, text, call, .. } = prompt;
        let mut environment = call.env.clone();
        environment.insert("ANTIGRAVITY_CONVERSATION_ID".into(), conversation.clone());
        let hooks = Hooks { config_folder: shared.gemini_folder.join("config"), environment };

        let brain = shared.conversations_folder(conversation).with_file_name("brain");
        let artifacts = brain.join(conversation);
        let transcript = artifacts.join(".system_generated/logs/transcript_full.jsonl");
        let mut common = json!({
            "artifactDirectoryPath": artifacts,
            "conversationId": conversation,
            "modelName": model,
            "transcriptPath": transcript,
            "workspacePaths": [dir],
        });
        if shared.since([1, 4, 7]) {
            common["lastUserInput"] = json!(text);
        }
        let names_events = shared.since([1, 5, 4]);
        if names_events {
            common["cwd"] = json!(dir);
        }
        let hooks = hooks.are_installed().then_some(hooks);
        Self { hooks, common, names_events, transcript, invocation: 0, continues: 0 }
    }

    pub async fn begin_turn(&mut self, prompt: &str) {
        let request = format!("<USER_REQUEST>\n{prompt}\n</USER_REQUEST>");
        self.add_row("USER_EXPLICIT", "USER_INPUT", &request);
        self.around_model_call("PreInvocation").await;
    }

    /// Starts anew when background work has ended, with no prompt and the old user text.
    pub async fn wake(&mut self) {
        self.add_row("SYSTEM", "SYSTEM_MESSAGE", "A task has ended.");
        self.invocation = 0;
        self.around_model_call("PreInvocation").await;
    }

    pub fn note_reply(&self, text: &str) {
        self.add_row("MODEL", "PLANNER_RESPONSE", text);
    }

    pub async fn before_tool(&mut self, tool: &Tool) -> ToolRuling {
        let Some(hooks) = &self.hooks else { return ToolRuling::NoOpinion };
        hooks.before_tool(&self.tool_input("PreToolUse", tool)).await
    }

    /// The error is empty even if a command failed.
    pub async fn after_tool(&mut self, tool: &Tool) {
        let Some(hooks) = &self.hooks else { return };
        let mut input = self.tool_input("PostToolUse", tool);
        input["error"] = "".into();
        hooks.tell("PostToolUse", &input).await;
        self.add_row("MODEL", "GENERIC", &tool.output);
    }

    /// The model is called again, as it is with the results of its tools.
    pub async fn next_model_call(&mut self) {
        self.around_model_call("PostInvocation").await;
        self.invocation += 1;
        self.around_model_call("PreInvocation").await;
    }

    /// Returns the message with which a hook sends the model back, if one does.
    pub async fn stop(&mut self, error: Option<&str>, is_fully_idle: bool) -> Option<String> {
        self.around_model_call("PostInvocation").await;
        let mut input = self.input("Stop");
        input["terminationReason"] = if error.is_some() { "ERROR" } else { "NO_TOOL_CALL" }.into();
        input["error"] = error.unwrap_or_default().into();
        input["fullyIdle"] = is_fully_idle.into();
        input["executionNum"] = self.continues.into();
        let reason = self.hooks.as_ref()?.at_stop(&input).await?;
        if self.continues == MAX_CONTINUES {
            return None;
        }
        let message = format!("Stop hook blocked termination: {reason}");
        self.add_row("SYSTEM", "SYSTEM_MESSAGE", &message);
        self.continues += 1;
        self.invocation += 1;
        self.around_model_call("PreInvocation").await;
        Some(message)
    }

    async fn around_model_call(&self, event: &str) {
        let Some(hooks) = &self.hooks else { return };
        let mut input = self.input(event);
        input["invocationNum"] = self.invocation.into();
        input["initialNumSteps"] = self.rows().into();
        hooks.tell(event, &input).await;
    }

    fn input(&self, event: &str) -> Value {
        let mut input = self.common.clone();
        if self.names_events {
            input["hookEventName"] = event.into();
        }
        input
    }

    fn tool_input(&self, event: &str, tool: &Tool) -> Value {
        let mut input = self.input(event);
        input["stepIdx"] = tool.index.into();
        input["toolCall"] = json!({ "name": tool.name, "args": tool.arguments });
        if self.names_events {
            input["toolCall"]["id"] = tool.id.as_str().into();
        }
        input
    }

    fn rows(&self) -> usize {
        fs::read_to_string(&self.transcript).unwrap_or_default().lines().count()
    }

    fn add_row(&self, source: &str, kind: &str, content: &str) {
        if self.hooks.is_none() {
            return;
        }
        let row = json!({
            "step_index": self.rows(),
            "source": source,
            "type": kind,
            "status": "DONE",
            "content": content,
        });
        fs::create_dir_all(self.transcript.with_file_name("")).expect("the transcript's folder");
        let file = File::options().create(true).append(true).open(&self.transcript);
        let written = file.and_then(|mut file| file.write_all(format!("{row}\n").as_bytes()));
        written.expect("a row in the transcript");
    }
}
