//! What is particular to `agy acp`, beside its [warnings](super::warning).

use serde_json::Value;

use crate::Request;

/// The subcommand.
pub const ARGUMENT: &str = "acp";
/// Its `agentInfo.name`, by which it is known behind any command.
pub const NAME: &str = "Antigravity ACP Server";

/// A model's id as `agy models` has it, split into the values of the options for the model and for
/// the thought level.
pub fn model_and_level(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once('-')
        .filter(|(_, level)| ["low", "medium", "high", "xhigh", "max"].contains(level))
}

/// What a tool call asks for, if its `rawInput` is that of one of Antigravity's tools that take a
/// command, a file, a URL or another server's tool. `write` is what its kind does to files, if
/// it is about files.
pub fn request(input: &Value, write: Option<bool>) -> Option<Request> {
    let text = |key: &str| input[key].as_str().map(str::to_owned);
    let paths = ["TargetFile", "AbsolutePath", "Path", "DirectoryPath", "SearchPath"];
    if let Some((server, tool)) = text("ServerName").zip(text("ToolName")) {
        Some(Request::Mcp { tool: format!("{server}/{tool}") })
    } else if let Some(command) = text("CommandLine") {
        Some(Request::Command { command, folder: text("Cwd") })
    } else if let Some(url) = text("Url") {
        Some(Request::Url { url })
    } else {
        paths
            .into_iter()
            .find_map(text)
            .zip(write)
            .map(|(path, write)| Request::File { path, write })
    }
}
