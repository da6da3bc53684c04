//! What is particular to `agy acp`, beside its [warnings](super::warning).

mod effect;
mod warnings;

use std::time::Duration;

use perigee_base::process::set_variables;
use serde_json::Value;
use tokio::process::Command;

pub use self::effect::FileEffect;
pub use self::warnings::{Filtered, WarningFilter};
use super::sign_in::Credentials;
pub use super::trouble::prints_suspension;
use super::versions::{HEEDS_CWD, OPEN_TURNS, has};
use super::{Agy, Version};
use crate::Request;

/// The subcommand.
pub const ARGUMENT: &str = "acp";
/// The whole command, as messages name it.
pub const COMMAND: &str = "agy acp";
/// Its `agentInfo.name`, by which it is known behind any command.
const NAME: &str = "Antigravity ACP Server";

/// The tool with which the model asks the user.
pub const QUESTION_TOOL: &str = "ask_question";
/// The tool that sets a timer, and runs until the timer rings.
pub const TIMER_TOOL: &str = "schedule";
/// A question `NAME` has a field with this suffix, for an answer in the user's own words.
pub const OWN_WORDS_SUFFIX: &str = "_other";
/// The keys under which its tools name files.
pub const PATH_KEYS: [&str; 3] = ["TargetFile", "AbsolutePath", "Path"];
/// The keys under which its tools name a command or another server.
pub const PROGRAM_KEYS: [&str; 2] = ["CommandLine", "ServerName"];
/// After a warning that is a dead end, this much silence shows that the model was not quoting it.
pub const DEAD_END_SILENCE: Duration = Duration::from_secs(3);

const SWITCHES: [&str; 3] =
    ["--sandbox", "--dangerously-skip-permissions", "--process-per-session"];
const WITH_VALUE: [&str; 5] =
    ["--add-dir", "--log-file", "--gemini-dir", "--app-data-dir", "--cloud_code_endpoint"];

/// How an agent's work in the background stands to its turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackgroundWork {
    /// The agent may reply first, and go on working afterwards.
    #[default]
    MayOutliveReply,
    /// The agent replies only when all work has ended, and it waits for none now.
    Idle,
    /// The turn stays open for a timer, a command or a subagent.
    Awaited,
    /// The model has finished its answer, and only running tools keep the turn open.
    OnlyToolsLeft,
}

/// What a client must know of an ACP agent's ways. The default is for another maker's agent.
#[derive(Clone, Copy, Default)]
pub struct AgentQuirks {
    pub is_agy: bool,
    pub keeps_turns_open: bool,
    pub refuses_unknown_sessions: bool,
}

impl AgentQuirks {
    pub fn of_agy(version: Option<&Version>) -> Self {
        Self {
            is_agy: true,
            keeps_turns_open: version.is_some_and(keeps_turns_open),
            refuses_unknown_sessions: version.is_some_and(refuses_unknown_sessions),
        }
    }

    /// Goes by the agent's answer to `initialize`, by which `agy` is known behind any command.
    pub fn of_introduction(introduction: &Value) -> Self {
        let agent = &introduction["agentInfo"];
        if agent["name"] != NAME {
            return Self::default();
        }
        let version = agent["version"].as_str().and_then(|version| version.parse().ok());
        Self::of_agy(version.as_ref())
    }
}

/// The command that starts `agy acp` on these credentials.
pub async fn command(agy: &Agy, version: &Version, credentials: &Credentials) -> Command {
    let mut command = agy.command().await;
    command.arg(ARGUMENT);
    command.args(credentials.arguments(version));
    set_variables(command.as_std_mut(), &credentials.variables(version));
    command
}

/// Flags that were written for print mode, sorted for `agy acp`, which would refuse some.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ExtraFlags {
    pub arguments: Vec<String>,
    /// These two are set for each new session.
    pub model: Option<String>,
    pub mode: Option<String>,
    pub unknown: Vec<String>,
}

impl ExtraFlags {
    pub fn of(words: Vec<String>) -> Self {
        let (mut extra, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let (flag, joined) = word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
            let mut value = || joined.map(str::to_owned).or_else(|| words.next());
            match flag {
                "--model" => extra.model = value(),
                "--mode" => extra.mode = value(),
                _ if SWITCHES.contains(&flag) => extra.arguments.push(word),
                _ if WITH_VALUE.contains(&flag) => {
                    extra.arguments.extend([flag.to_owned()].into_iter().chain(value()));
                }
                _ => extra.unknown.push(word),
            }
        }
        extra
    }

    /// The flags that `agy` takes, as they are written for print mode.
    pub fn known_words(&self) -> Vec<String> {
        let mut words = self.arguments.clone();
        for (flag, value) in [("--model", &self.model), ("--mode", &self.mode)] {
            if let Some(value) = value {
                words.extend([flag.to_owned(), value.clone()]);
            }
        }
        words
    }

    /// The sentence that names the flags that were left out, if there are any.
    pub fn complaint(&self) -> Option<String> {
        if self.unknown.is_empty() {
            return None;
        }
        Some(format!("`{COMMAND}` does not take {} from AGY_EXTRA_ARGS.", self.unknown.join(" ")))
    }
}

/// Whether commands run where `agy acp` was started, and not in their session's folder.
pub fn ignores_cwd(version: &Version) -> bool {
    !has(version, &HEEDS_CWD)
}

/// Whether a prompt stays open until its timers, background commands and subagents have ended.
pub fn keeps_turns_open(version: &Version) -> bool {
    has(version, &OPEN_TURNS)
}

/// Whether a call of this tool keeps the turn open after the call has ended, as a subagent's does.
pub fn holds_turn_open(version: &Version, tool: &str, input: &Value) -> bool {
    keeps_turns_open(version)
        && FileEffect::of_tool(tool, input) == FileEffect::UnknownUntilTurnEnds
}

/// Whether `session/load` fails for an unknown id. What `session/resume` does is not known.
pub fn refuses_unknown_sessions(version: &Version) -> bool {
    has(version, &OPEN_TURNS)
}

/// Whether a cancel stops the session's work, and also reports its tool calls as ended.
pub fn confirms_cancels(version: &Version) -> bool {
    has(version, &OPEN_TURNS)
}

/// Whether a tool of this name can leave a generated image.
pub fn may_draw(tool: &str) -> bool {
    ["generate_image", "invoke_subagent"].contains(&tool)
}

/// The reverse of [`model_and_level`].
pub fn model_id(model: &str, level: &str) -> String {
    format!("{model}-{level}")
}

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
