//! Where each generation of Antigravity puts its panel: in which page, frame and address.

use std::path::Path;

use axum::Router;
use url::Url;

use super::site::document;

const WORKBENCH: &str = "/out/vs/code/electron-browser/workbench/workbench.html";
const MANAGER: &str = "/out/vs/code/electron-browser/workbench/workbench-jetski-agent.html";
const CASCADE_PANEL: &str = "/extensions/antigravity/cascade-panel.html";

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
    /// `workbench.html`, with the panel in a cross-origin iframe whose address names the workspace.
    D { workspace_uri: String, conversation: Option<String> },
    /// A page that is not Antigravity's, at this path and query.
    Foreign(String),
}

impl Host {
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
        let iframe = match self {
            Self::A => format!(r#"id="antigravity.agentPanel" src="{CASCADE_PANEL}""#),
            Self::D { workspace_uri, conversation } => {
                let query = [
                    ("extensionView", "true"),
                    ("hostVariant", "antigravity-ide"),
                    ("workspaceUri", workspace_uri.as_str()),
                ];
                let address = app_address(port, conversation.as_deref());
                let address = Url::parse_with_params(&address, query).expect("the panel's address");
                format!(r#"src="{}#t=stand-in-token""#, address.as_str().replace('&', "&amp;"))
            }
            _ => return Router::new().fallback(document(panel, Some(title))),
        };
        let outer = workbench(&format!(r#"<iframe {iframe} width="500" height="700"></iframe>"#));
        Router::new()
            .route(WORKBENCH, document(&outer, Some(title)))
            .fallback(document(panel, None))
    }
}

fn app_address(port: u16, conversation: Option<&str>) -> String {
    let path = conversation.map(|id| format!("c/{id}")).unwrap_or_default();
    format!("http://127.0.0.1:{port}/{path}")
}
