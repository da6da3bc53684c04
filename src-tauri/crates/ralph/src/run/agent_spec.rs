//! Which agent does a run's work, and what is needed to reach it.

use std::path::PathBuf;

use perigee_antigravity::panel::Window;
use perigee_antigravity::quota::Client;
use perigee_base::settings::SignIn;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// An agent as users and scripts name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    #[default]
    Ide,
    Agy,
    /// A command line that speaks ACP.
    Command(String),
    /// The user's own conversation, which the guard follows.
    Conversation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredAgent", into = "StoredAgent")]
pub enum AgentSpec {
    /// A window of the IDE or the app.
    Ide {
        window: RunWindow,
        /// The port that the user named. Without one it is looked for, also after a restart.
        port: Option<u16>,
    },
    Agy {
        sign_in: SignIn,
    },
    /// A command line that speaks ACP.
    Command(String),
    /// The user's own conversation. The user writes its prompts, and no process drives it.
    Conversation {
        id: String,
        client: Option<Client>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunWindow {
    pub id: String,
    pub title: String,
    /// The folders that it has open. Empty if it does not say.
    #[serde(default)]
    pub folders: Vec<PathBuf>,
    /// Where its files are, if not on this machine.
    pub remote: Option<String>,
    /// It is the 2.x app or the Agent Manager, and not an editor.
    pub standalone: bool,
}

/// The fields of a stored spec that say which agent it has.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredAgent {
    agent: AgentKind,
    sign_in: SignIn,
    port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    window: Option<RunWindow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client: Option<Client>,
}

impl AgentSpec {
    pub fn kind(&self) -> AgentKind {
        match self {
            Self::Ide { .. } => AgentKind::Ide,
            Self::Agy { .. } => AgentKind::Agy,
            Self::Command(line) => AgentKind::Command(line.clone()),
            Self::Conversation { .. } => AgentKind::Conversation,
        }
    }

    pub fn is_conversation(&self) -> bool {
        matches!(self, Self::Conversation { .. })
    }

    pub fn window(&self) -> Option<&RunWindow> {
        match self {
            Self::Ide { window, .. } => Some(window),
            Self::Agy { .. } | Self::Command(_) | Self::Conversation { .. } => None,
        }
    }

    /// The title of its window, or its program.
    pub fn title(&self) -> &str {
        match self {
            Self::Ide { window, .. } => &window.title,
            Self::Agy { .. } => "agy",
            Self::Command(line) => line,
            Self::Conversation { client: Some(Client::Cli), .. } => "your conversation in agy",
            Self::Conversation { .. } => "your conversation in Antigravity",
        }
    }

    /// What it signs in with. Only `agy` can be told to use anything but the user's account.
    pub fn sign_in(&self) -> SignIn {
        match self {
            Self::Agy { sign_in } => *sign_in,
            Self::Ide { .. } | Self::Command(_) | Self::Conversation { .. } => SignIn::Account,
        }
    }

    /// The product whose quota it spends, if it spends any.
    pub fn client(&self) -> Client {
        match self {
            Self::Ide { window, .. } if window.standalone => Client::App,
            Self::Ide { .. } => Client::Ide,
            Self::Agy { .. } | Self::Command(_) => Client::Cli,
            Self::Conversation { client, .. } => client.unwrap_or(Client::Cli),
        }
    }

    /// Whether it goes on working when the run's process dies.
    pub fn outlives_run(&self) -> bool {
        matches!(self, Self::Ide { .. })
    }
}

impl Default for AgentSpec {
    fn default() -> Self {
        Self::Agy { sign_in: SignIn::Account }
    }
}

impl From<StoredAgent> for AgentSpec {
    fn from(stored: StoredAgent) -> Self {
        let StoredAgent { agent, sign_in, port, window, conversation, client } = stored;
        match agent {
            AgentKind::Ide => Self::Ide { window: window.unwrap_or_default(), port },
            AgentKind::Agy => Self::Agy { sign_in },
            AgentKind::Command(line) => Self::Command(line),
            AgentKind::Conversation => {
                Self::Conversation { id: conversation.unwrap_or_default(), client }
            }
        }
    }
}

impl From<AgentSpec> for StoredAgent {
    fn from(spec: AgentSpec) -> Self {
        let stored = Self { agent: spec.kind(), sign_in: spec.sign_in(), ..Self::default() };
        match spec {
            AgentSpec::Ide { window, port } => Self { window: Some(window), port, ..stored },
            AgentSpec::Agy { .. } | AgentSpec::Command(_) => stored,
            AgentSpec::Conversation { id, client } => {
                Self { conversation: Some(id), client, ..stored }
            }
        }
    }
}

impl From<&Window> for RunWindow {
    fn from(window: &Window) -> Self {
        Self {
            id: window.id.clone(),
            title: window.title.clone(),
            folders: window.folders().to_vec(),
            remote: window.remote.clone(),
            standalone: window.is_standalone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_released_spec_gives_its_window_only_to_a_run_in_the_ide() {
        let window = json!({"id": "W", "title": "shop", "remote": null, "standalone": true});
        let read = |agent| {
            let stored = json!({"agent": agent, "port": 9000, "window": window});
            serde_json::from_value::<AgentSpec>(stored).unwrap()
        };
        let in_ide = read(json!("ide"));
        assert!(matches!(&in_ide, AgentSpec::Ide { window, port: Some(9000) } if window.id == "W"));
        assert_eq!(serde_json::from_value::<AgentSpec>(json!(in_ide)).unwrap(), in_ide);
        assert_eq!(read(json!("agy")), AgentSpec::Agy { sign_in: SignIn::Account });
        assert_eq!(read(json!({"command": "x"})), AgentSpec::Command("x".into()));
    }
}
