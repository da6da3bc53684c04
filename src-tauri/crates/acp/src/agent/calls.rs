//! The tool calls of a turn over ACP, and what each does to files.

use std::collections::HashMap;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use perigee_antigravity::agy::native::{self, FileEffect};
use serde_json::Value;

/// The keys under which other makers' agents name files in a call's input.
const PATH_KEYS: [&str; 8] = [
    "path",
    "file_path",
    "filePath",
    "notebook_path",
    "source",
    "destination",
    "old_path",
    "new_path",
];
/// The keys that name a command or an MCP server. Some agents give such a call the kind of what it
/// seems to do.
const PROGRAM_KEYS: [&str; 3] = ["command", "cmd", "server"];

/// The calls that have not ended. An update may name one by its id alone.
#[derive(Default)]
pub(super) struct OpenCalls(HashMap<ToolCallId, KnownCall>);

/// The latest value of each of a call's fields.
#[derive(Clone, Default)]
pub(super) struct KnownCall {
    pub id: String,
    pub title: Option<String>,
    /// The tool's own name.
    pub name: String,
    pub kind: ToolKind,
    status: ToolCallStatus,
    /// `agy` gives that of a command in its output.
    exit_code: Option<i64>,
    /// The tool's arguments, whose keys each agent chooses for itself.
    pub input: Value,
    pub locations: Vec<PathBuf>,
    pub diffed_files: Vec<PathBuf>,
    /// Every file that it has named. A later update may replace the diff that named one.
    named_files: Vec<PathBuf>,
}

impl OpenCalls {
    /// Takes news of a call, and returns all that is now known of it.
    pub fn update(&mut self, news: ToolCallUpdate) -> KnownCall {
        let mut call = self.0.remove(&news.tool_call_id).unwrap_or_default();
        call.id = news.tool_call_id.to_string();
        call.update(news.fields);
        if !call.has_ended() {
            self.0.insert(news.tool_call_id, call.clone());
        }
        call
    }
}

impl KnownCall {
    pub fn has_ended(&self) -> bool {
        matches!(self.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
    }

    pub fn has_failed(&self) -> bool {
        self.status == ToolCallStatus::Failed || self.exit_code.is_some_and(|code| code != 0)
    }

    /// The text under `key` in its input.
    pub fn argument(&self, key: &str) -> Option<&str> {
        self.input.get(key)?.as_str()
    }

    pub fn effect(&self, is_agy: bool) -> FileEffect {
        let by_name = FileEffect::of_tool(&self.name, &self.input);
        if is_agy && by_name != FileEffect::Unknown {
            return by_name;
        }
        for key in native::PROGRAM_KEYS.into_iter().chain(PROGRAM_KEYS) {
            if self.input.get(key).is_some_and(|program| !program.is_null()) {
                return FileEffect::of_command(self.argument(key).unwrap_or_default());
            }
        }
        let files = &self.named_files;
        // The kind `think` stays unknown, because some agents give it to their subagents.
        match self.kind {
            ToolKind::Read | ToolKind::Search | ToolKind::Fetch | ToolKind::SwitchMode
                if self.diffed_files.is_empty() =>
            {
                FileEffect::Nothing
            }
            ToolKind::Edit | ToolKind::Delete if !files.is_empty() => {
                FileEffect::Writes(files.clone())
            }
            ToolKind::Move if files.len() >= 2 => FileEffect::Writes(files.clone()),
            _ => FileEffect::Unknown,
        }
    }

    fn update(&mut self, news: ToolCallUpdateFields) {
        self.title = news.title.or(self.title.take());
        self.kind = news.kind.unwrap_or(self.kind);
        self.status = news.status.unwrap_or(self.status);
        if let Some(name) = news.name {
            self.name = name;
        }
        if let Some(input) = news.raw_input {
            self.input = input;
        }
        if let Some(output) = news.raw_output {
            self.exit_code = output["exit_code"].as_i64();
        }
        if let Some(locations) = news.locations {
            self.locations = locations.into_iter().map(|location| location.path).collect();
        }
        if let Some(content) = news.content {
            self.diffed_files = content.into_iter().filter_map(diffed_file).collect();
        }

        let keys = native::PATH_KEYS.into_iter().chain(PATH_KEYS);
        let mut files: Vec<_> =
            keys.filter_map(|key| self.argument(key)).map(PathBuf::from).collect();
        files.extend_from_slice(&self.locations);
        files.extend_from_slice(&self.diffed_files);
        for file in files {
            if !file.as_os_str().is_empty() && !self.named_files.contains(&file) {
                self.named_files.push(file);
            }
        }
    }
}

fn diffed_file(content: ToolCallContent) -> Option<PathBuf> {
    match content {
        ToolCallContent::Diff(diff) => Some(diff.path),
        _ => None,
    }
}

/// Reads a call's fields as they are on the wire.
#[cfg(test)]
pub(super) fn call_from_json(mut fields: Value) -> ToolCallUpdate {
    fields["toolCallId"] = "1".into();
    serde_json::from_value(fields).unwrap()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn writes(paths: &[&str]) -> FileEffect {
        FileEffect::Writes(paths.iter().map(PathBuf::from).collect())
    }

    #[test]
    fn a_calls_effect_is_read_from_its_kind_input_locations_and_diffs() {
        for (call, expected) in [
            (json!({"kind": "read", "locations": [{"path": "a"}]}), FileEffect::Nothing),
            (json!({"kind": "read", "rawInput": {"command": ["sed"]}}), FileEffect::Unknown),
            (json!({"kind": "edit", "rawInput": {"file_path": "a"}}), writes(&["a"])),
            (json!({"kind": "edit", "title": "Edit a"}), FileEffect::Unknown),
            (json!({"kind": "delete", "locations": [{"path": "a"}]}), writes(&["a"])),
            (json!({"kind": "move", "locations": [{"path": "a"}]}), FileEffect::Unknown),
            (
                json!({"kind": "move", "rawInput": {"source": "a", "destination": "b"}}),
                writes(&["a", "b"]),
            ),
            (json!({"kind": "execute", "locations": [{"path": "a"}]}), FileEffect::Unknown),
            (json!({"kind": "other", "name": "schedule"}), FileEffect::Nothing),
            (json!({"kind": "other", "name": "invoke_subagent"}), FileEffect::UnknownUntilTurnEnds),
        ] {
            assert_eq!(
                OpenCalls::default().update(call_from_json(call.clone())).effect(true),
                expected,
                "{call}"
            );
        }
    }

    #[test]
    fn a_file_stays_known_when_its_diff_is_replaced_by_the_result() {
        let mut calls = OpenCalls::default();
        let diff = json!([{"type": "diff", "path": "a", "newText": ""}]);
        calls.update(call_from_json(json!({"kind": "edit", "content": diff})));
        let ended = calls.update(call_from_json(json!({"status": "completed", "content": []})));
        assert_eq!(ended.effect(false), writes(&["a"]));
    }
}
