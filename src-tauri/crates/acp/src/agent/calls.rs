//! The tool calls of a turn over ACP, and what each does to files.

use std::collections::HashMap;
use std::path::PathBuf;

use perigee_antigravity::agy::native::FileEffect;
use serde_json::Value;

use crate::{items, text};

/// The keys under which agents name files in a call's `rawInput`.
const PATH_KEYS: [&str; 11] = [
    "TargetFile",
    "AbsolutePath",
    "Path",
    "path",
    "file_path",
    "filePath",
    "notebook_path",
    "source",
    "destination",
    "old_path",
    "new_path",
];
/// Some agents give a shell command or an MCP tool the kind of what it seems to do.
const PROGRAM_KEYS: [&str; 5] = ["CommandLine", "command", "cmd", "ServerName", "server"];

/// The calls that have not ended. An update may name one by its id alone.
#[derive(Default)]
pub(super) struct ToolCalls(HashMap<String, ToolCall>);

#[derive(Clone, Default)]
pub(super) struct ToolCall {
    /// The latest value of each field.
    pub fields: Value,
    /// Every file that it has named. A later update may replace the diff that named one.
    paths: Vec<PathBuf>,
}

impl ToolCalls {
    /// Returns all that is now known of the call.
    pub fn update(&mut self, news: &Value) -> ToolCall {
        let id = text(&news["toolCallId"]);
        let mut call = self.0.remove(id).unwrap_or_default();
        for (key, value) in news.as_object().into_iter().flatten() {
            if !value.is_null() {
                call.fields[key] = value.clone();
            }
        }
        for path in named_paths(news) {
            if !call.paths.contains(&path) {
                call.paths.push(path);
            }
        }
        if !call.has_ended() {
            self.0.insert(id.to_owned(), call.clone());
        }
        call
    }
}

impl ToolCall {
    pub fn has_ended(&self) -> bool {
        ["completed", "failed"].contains(&text(&self.fields["status"]))
    }

    /// The tool's own name, which `agy` adds to the protocol's fields.
    pub fn name(&self) -> &str {
        text(&self.fields["name"])
    }

    pub fn effect(&self, is_agy: bool) -> FileEffect {
        let input = &self.fields["rawInput"];
        let by_name = FileEffect::of_tool(self.name(), input);
        if is_agy && by_name != FileEffect::Unknown {
            return by_name;
        }
        if let Some(program) = PROGRAM_KEYS.iter().map(|key| &input[key]).find(|it| !it.is_null()) {
            return FileEffect::of_command(text(program));
        }
        let has_diff = items(&self.fields["content"]).iter().any(|it| it["type"] == "diff");
        // The kind `think` stays unknown, because some agents give it to their subagents.
        match text(&self.fields["kind"]) {
            "read" | "search" | "fetch" | "switch_mode" if !has_diff => FileEffect::Nothing,
            "edit" | "delete" if !self.paths.is_empty() => FileEffect::Writes(self.paths.clone()),
            "move" if self.paths.len() >= 2 => FileEffect::Writes(self.paths.clone()),
            _ => FileEffect::Unknown,
        }
    }
}

fn named_paths(news: &Value) -> impl Iterator<Item = PathBuf> {
    let in_input = PATH_KEYS.iter().map(|key| &news["rawInput"][key]);
    let places = items(&news["locations"]).iter().chain(items(&news["content"]));
    let all = in_input.chain(places.map(|place| &place["path"]));
    all.map(text).filter(|path| !path.is_empty()).map(PathBuf::from)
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
            assert_eq!(ToolCalls::default().update(&call).effect(true), expected, "{call}");
        }
    }

    #[test]
    fn a_file_stays_known_when_its_diff_is_replaced_by_the_result() {
        let mut calls = ToolCalls::default();
        let diff = json!([{"type": "diff", "path": "a", "newText": ""}]);
        calls.update(&json!({"toolCallId": "1", "kind": "edit", "content": diff}));
        let ended = calls.update(&json!({"toolCallId": "1", "status": "completed", "content": []}));
        assert_eq!(ended.effect(false), writes(&["a"]));
    }
}
