//! What a tool call does to files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

const LEAVE_FILES_ALONE: [&str; 18] = [
    "ask_custom_permission",
    "ask_permission",
    "ask_question",
    "command_status",
    "find_by_name",
    "finish",
    "grep_search",
    "list_dir",
    "list_permissions",
    "manage_subagents",
    "read_file",
    "read_url_content",
    "schedule",
    "search_web",
    "update_steps",
    "view_file",
    "wait",
    "wait_5_seconds",
];
/// The first two are the names from 1.4.3.
const WRITE_ONE_FILE: [&str; 5] = [
    "edit_file",
    "write_file",
    "multi_replace_file_content",
    "replace_file_content",
    "write_to_file",
];
const START_OTHER_WORK: [&str; 4] =
    ["invoke_subagent", "run_workflow", "send_command_input", "send_message"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileEffect {
    /// It reads, searches, asks or waits.
    Nothing,
    /// It edits, deletes or moves these files, of which there is at least one. The paths are as
    /// the agent gave them: absolute or relative to the project, and not canonical.
    Writes(Vec<PathBuf>),
    /// It may change any file while it runs, as a command or an MCP tool may.
    Unknown,
    /// It is a command that leaves a process in the background.
    UnknownInBackground,
    /// It starts work that goes on after the call has ended, such as a subagent's.
    UnknownUntilTurnEnds,
}

impl FileEffect {
    /// The effect of one of Antigravity's tools, under its old or its new name.
    pub fn of_tool(name: &str, arguments: &Value) -> Self {
        if LEAVE_FILES_ALONE.contains(&name) {
            return Self::Nothing;
        }
        let types_into_command = name == "manage_task" && arguments["Action"] == "send_input";
        if START_OTHER_WORK.contains(&name) || types_into_command {
            return Self::UnknownUntilTurnEnds;
        }
        let path = arguments["TargetFile"].as_str().or(arguments["Path"].as_str());
        match path {
            Some(path) if WRITE_ONE_FILE.contains(&name) && !path.is_empty() => {
                Self::Writes(vec![path.into()])
            }
            _ => Self::of_command(arguments["CommandLine"].as_str().unwrap_or_default()),
        }
    }

    /// The effect of a shell command.
    pub fn of_command(line: &str) -> Self {
        let without_operators = ["&&", ">&", "<&", "&>", "|&"]
            .iter()
            .fold(line.trim_start_matches(['&', ' ']).to_owned(), |line, it| line.replace(it, " "));
        // Within a word, as in a URL, an ampersand starts nothing.
        let detaches = |word: &str| {
            word.trim_end_matches([')', '"', '\'']).ends_with('&')
                || ["setsid", "Start-Job", "Start-Process"].contains(&word)
        };
        if without_operators.split_whitespace().any(detaches) {
            Self::UnknownInBackground
        } else {
            Self::Unknown
        }
    }

    /// The files that it may write. `None` is any.
    pub fn files(&self) -> Option<Vec<PathBuf>> {
        match self {
            Self::Nothing => Some(Vec::new()),
            Self::Writes(files) => Some(files.clone()),
            Self::Unknown | Self::UnknownInBackground | Self::UnknownUntilTurnEnds => None,
        }
    }

    /// Whether files may still change after the call has ended.
    pub fn outlasts_call(&self) -> bool {
        matches!(self, Self::UnknownInBackground | Self::UnknownUntilTurnEnds)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn old_and_new_tools_say_what_they_write() {
        let writes = FileEffect::Writes(vec!["a.rs".into()]);
        for (name, arguments, expected) in [
            ("write_to_file", json!({"TargetFile": "a.rs"}), writes.clone()),
            ("edit_file", json!({"Path": "a.rs", "Target": "x"}), writes),
            ("write_file", Value::Null, FileEffect::Unknown),
            ("read_file", json!({"Path": "a.rs"}), FileEffect::Nothing),
            ("run_command", json!({"CommandLine": "ls"}), FileEffect::Unknown),
            ("run_command", json!({"CommandLine": "a && b 2>&1 'x?y&z'"}), FileEffect::Unknown),
            ("run_command", json!({"CommandLine": "(a; b) & c"}), FileEffect::UnknownInBackground),
            ("mcp_files_write", json!({"Path": "a.rs"}), FileEffect::Unknown),
            ("invoke_subagent", Value::Null, FileEffect::UnknownUntilTurnEnds),
        ] {
            assert_eq!(FileEffect::of_tool(name, &arguments), expected, "{name}");
        }
    }
}
