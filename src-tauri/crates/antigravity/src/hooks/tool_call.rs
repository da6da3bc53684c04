//! What the tool call in a hook's input does, under the old and the new names of tools.

use serde_json::Value;

use crate::agy::native::FileEffect;
use crate::conversation::path_of_uri;

/// The arguments that name the file or folder of a tool that writes, edits or reads.
const PATH_ARGUMENTS: [&str; 6] =
    ["Path", "TargetFile", "AbsolutePath", "DirectoryPath", "SearchDirectory", "SearchPath"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HookToolCall {
    pub name: String,
    pub args: Value,
    /// The same before and after the call, from agy 1.5.4.
    pub id: Option<String>,
}

/// What a tool call does. A path is as the agent gave it: not canonical, and with either slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolEffect {
    /// Runs a shell command. Only versions before 1.4.3 name the folder.
    Command { line: String, folder: Option<String> },
    /// Types this text into a command that is running.
    TypedInput(String),
    /// Runs this Python script, whose own actions call no hook.
    Workflow(String),
    /// Creates a file, replaces it, or appends to it.
    Write(String),
    /// Changes a part of a file.
    Edit(String),
    /// Reads a file, or lists or searches a folder.
    Read(String),
    /// Fetches a URL.
    Fetch(String),
    /// Calls a tool of an MCP server, as `server/tool`, or as `plugin_server_tool` where the call
    /// has only that name, which cannot be split.
    Mcp(String),
    /// Starts a subagent, whose own tool calls reach the hooks.
    StartSubagent,
    /// Sends a message to this conversation, as a subagent does to its parent.
    Message { recipient: String },
    /// Asks, waits, plans, draws or searches the web.
    Nothing,
    /// The tool or its arguments are not known.
    Unknown,
}

impl HookToolCall {
    pub fn effect(&self) -> ToolEffect {
        self.known_effect().unwrap_or(ToolEffect::Unknown)
    }

    /// Which files the call may change, and until when.
    pub fn file_effect(&self) -> FileEffect {
        FileEffect::of_tool(&self.name, &self.args)
    }

    /// Whether it is a command that asks to run outside agy's sandbox.
    pub fn leaves_sandbox(&self) -> bool {
        self.args["BypassSandbox"] == true
    }

    /// The arguments whose names suggest a file, for a tool whose effect is unknown.
    pub fn possible_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for (name, value) in self.args.as_object().into_iter().flatten() {
            let name = name.to_lowercase();
            if let Some(path) = value.as_str()
                && (name.ends_with("path") || name.ends_with("file"))
            {
                paths.push(path_of_uri(path));
            }
        }
        paths
    }

    fn known_effect(&self) -> Option<ToolEffect> {
        let path = || Some(path_of_uri(&PATH_ARGUMENTS.iter().find_map(|key| self.text(key))?));
        let is_typing = self.args["Action"] == "send_input";
        Some(match self.name.as_str() {
            "run_command" => {
                ToolEffect::Command { line: self.text("CommandLine")?, folder: self.text("Cwd") }
            }
            "manage_task" if is_typing => {
                ToolEffect::TypedInput(self.args["Input"].as_str()?.into())
            }
            "send_command_input" => {
                self.text("Input").map_or(ToolEffect::Nothing, ToolEffect::TypedInput)
            }
            "run_workflow" => ToolEffect::Workflow(self.text("Script")?),
            "write_file" | "write_to_file" => ToolEffect::Write(path()?),
            "edit_file" | "replace_file_content" | "multi_replace_file_content" => {
                ToolEffect::Edit(path()?)
            }
            "read_file" | "view_file" | "list_dir" | "find_by_name" | "grep_search" => {
                ToolEffect::Read(path()?)
            }
            "read_url_content" => ToolEffect::Fetch(self.text("Url")?),
            "call_mcp_tool" => {
                ToolEffect::Mcp(format!("{}/{}", self.text("ServerName")?, self.text("ToolName")?))
            }
            "invoke_subagent" => ToolEffect::StartSubagent,
            "send_message" => ToolEffect::Message { recipient: self.text("Recipient")? },
            "manage_task" | "define_subagent" | "generate_image" => ToolEffect::Nothing,
            _ if self.file_effect() == FileEffect::Nothing => ToolEffect::Nothing,
            name => ToolEffect::Mcp(name.strip_prefix("mcp_")?.to_owned()),
        })
    }

    fn text(&self, argument: &str) -> Option<String> {
        self.args[argument].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }
}
