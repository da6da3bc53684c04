//! What the agent asks permission for.

/// The variable that Antigravity gives each command of its agent, and not the user's terminals.
pub const AGENT_COMMAND_MARK: &str = "ANTIGRAVITY_AGENT=1";

/// A request as the panel words it. Paths are text: the window may be on another machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Command {
        command: String,
        /// Where it would run, if shown. The panel may shorten it, as in `…/project`.
        folder: Option<String>,
    },
    File {
        path: String,
        /// False only if the prompt clearly asks to read.
        write: bool,
    },
    Url {
        url: String,
    },
    /// A tool of an MCP server, usually as `server/tool`.
    Mcp {
        tool: String,
    },
    /// A permission prompt that is none of the above.
    Other {
        text: String,
    },
}

impl Request {
    /// The command, path, URL or tool.
    pub fn subject(&self) -> &str {
        match self {
            Self::Command { command: subject, .. }
            | Self::File { path: subject, .. }
            | Self::Url { url: subject }
            | Self::Mcp { tool: subject }
            | Self::Other { text: subject } => subject,
        }
    }
}
