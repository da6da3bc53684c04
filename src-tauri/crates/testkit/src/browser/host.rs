//! Where each generation of Antigravity puts its panel: in which page, frame and address.

use std::path::Path;

use axum::Router;
use url::Url;

use super::site::document;

const WORKBENCH: &str = "/out/vs/code/electron-browser/workbench/workbench.html";
const MANAGER: &str = "/out/vs/code/electron-browser/workbench/workbench-jetski-agent.html";
const CASCADE_PANEL: &str = "/extensions/antigravity/cascade-panel.html";
const WEBVIEW: &str = "/webview/index.html";
const WEBVIEW_CONTENT: &str = "/webview/fake.html";
/// Frames from the chat's own server that are not the chat.
const BESIDE_CHAT: [&str; 2] = ["/artifact", "/settings-standalone"];
const LOOKS_LIKE_CHAT: &str = r#"<div data-testid="conversation-view"></div>
    <div data-lexical-editor="true" contenteditable="true"></div>
    <button data-testid="send-button">Send</button>"#;
const FILLING: &str =
    "<style>html, body, iframe { margin: 0; border: 0; width: 100%; height: 100% }</style>";

/// What surrounds a panel. All are served over plain HTTP on loopback, where the IDE has
/// `vscode-file:` addresses and the 2.x app has HTTPS.
#[derive(Clone, Debug)]
pub enum Host {
    /// `workbench.html`, with the panel in the same-origin iframe `antigravity.agentPanel`.
    A,
    /// `workbench.html` itself.
    B,
    /// The 1.x Agent Manager, `workbench-jetski-agent.html`.
    Manager,
    /// The 2.x app: a page at `/`, or at `/c/<conversation>`.
    C { conversation: Option<String> },
    /// `workbench.html`, with a webview of another origin, which holds a frame of its own origin.
    /// In that are the panel, whose address names the workspace, an artifact and the settings.
    D { workspace_uri: String, conversation: Option<String> },
    /// A page that is not Antigravity's, at this path and query.
    Foreign(String),
}

impl Host {
    /// It ends the address of [`Host::D`]'s panel.
    pub const TOKEN: &str = "stand-in-token-5f0c1d7e";

    /// [`Host::C`] at `/`.
    pub fn c() -> Self {
        Self::C { conversation: None }
    }

    /// [`Host::D`] at `/`, for a folder on this machine.
    pub fn d(workspace: &Path) -> Self {
        let uri = Url::from_file_path(workspace).expect("an absolute workspace path");
        Self::D { workspace_uri: uri.into(), conversation: None }
    }

    pub(super) fn address(&self, port: u16) -> String {
        match self {
            Self::A | Self::B => format!("http://127.0.0.1:{port}{WORKBENCH}"),
            Self::Manager => format!("http://127.0.0.1:{port}{MANAGER}"),
            Self::C { conversation } => app_address(port, conversation.as_deref()),
            // Another site than the panel's, which gives the panel a process and a target.
            Self::D { .. } => format!("http://localhost:{port}{WORKBENCH}"),
            Self::Foreign(path) => format!("http://127.0.0.1:{port}{path}"),
        }
    }

    /// `panel` is the panel's document. `workbench` puts an iframe into the page around it.
    pub(crate) fn routes(
        &self,
        port: u16,
        title: &str,
        panel: &str,
        workbench: impl FnOnce(&str) -> String,
    ) -> Router {
        let (iframe, routes) = match self {
            Self::A => {
                (format!(r#"id="antigravity.agentPanel" src="{CASCADE_PANEL}""#), Router::new())
            }
            Self::D { workspace_uri, conversation } => (
                format!(r#"class="webview" src="http://webview.localhost:{port}{WEBVIEW}""#),
                webview_routes(port, workspace_uri, conversation.as_deref()),
            ),
            _ => return Router::new().fallback(document(panel, Some(title))),
        };
        let outer = workbench(&format!(r#"<iframe {iframe} width="500" height="700"></iframe>"#));
        routes.route(WORKBENCH, document(&outer, Some(title))).fallback(document(panel, None))
    }
}

fn webview_routes(port: u16, workspace_uri: &str, conversation: Option<&str>) -> Router {
    let query = [
        ("extensionView", "true"),
        ("hostVariant", "antigravity-ide"),
        ("workspaceUri", workspace_uri),
    ];
    let iframe = |address: String, attributes: &str| {
        let address = Url::parse_with_params(&address, query).expect("a frame's address");
        let address = address.as_str().replace('&', "&amp;");
        format!(r#"<iframe {attributes} src="{address}#t={}"></iframe>"#, Host::TOKEN)
    };
    let mut routes = Router::new();
    let mut content = FILLING.to_owned();
    for path in BESIDE_CHAT {
        content += &iframe(format!("http://127.0.0.1:{port}{path}"), "hidden");
        routes = routes.route(path, document(LOOKS_LIKE_CHAT, None));
    }
    content += &iframe(app_address(port, conversation), "");
    let webview =
        format!(r#"{FILLING}<iframe id="active-frame" src="{WEBVIEW_CONTENT}"></iframe>"#);
    routes.route(WEBVIEW, document(&webview, None)).route(WEBVIEW_CONTENT, document(&content, None))
}

fn app_address(port: u16, conversation: Option<&str>) -> String {
    let path = conversation.map(|id| format!("c/{id}")).unwrap_or_default();
    format!("http://127.0.0.1:{port}/{path}")
}
