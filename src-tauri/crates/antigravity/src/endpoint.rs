//! A debugging port that answers.

use std::error::Error;
use std::time::Duration;

use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::Bytes;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use perigee_base::{Code, Problem, Result};
use serde::Deserialize;
use url::Url;

const ANSWER_TIME: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub port: u16,
    /// Ends in the id of this run of the browser, as `DevToolsActivePort` does.
    pub socket_url: String,
    /// The user named this port, or it is shown to be Antigravity's. Otherwise it is a guess,
    /// and could as well belong to a web browser or another editor.
    pub vouched: bool,
}

impl Endpoint {
    /// Asks the port on loopback, never through a proxy.
    pub async fn at(port: u16) -> Result<Self> {
        let other = || {
            Problem::new(
                Code::NotAntigravity,
                format!("Port {port} is open, but does not answer as a debugging port does."),
                "Another program may hold it. Run `perigee ide relaunch` to open a free one.",
            )
        };
        match tokio::time::timeout(ANSWER_TIME, socket_path(port)).await {
            // Only the path is taken from the answer, so it cannot send us to another host.
            Ok(Ok(path)) => {
                Ok(Self { port, socket_url: format!("ws://127.0.0.1:{port}{path}"), vouched: true })
            }
            Ok(Err(error)) if is_refusal(&*error) => Err(Problem::new(
                Code::DebugPortClosed,
                format!("Nothing is listening on debugging port {port}."),
                "Choose \"Enable CDP and relaunch\" in the tray, or run `perigee ide relaunch`.",
            )),
            _ => Err(other()),
        }
    }
}

async fn socket_path(port: u16) -> std::result::Result<String, Box<dyn Error + Send + Sync>> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "webSocketDebuggerUrl")]
        socket: String,
    }
    let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
    let response = client.get(format!("http://127.0.0.1:{port}/json/version").parse()?).await?;
    let body = Limited::new(response.into_body(), MAX_ANSWER_BYTES).collect().await?.to_bytes();
    let version: Version = serde_json::from_slice(&body)?;
    Ok(Url::parse(&version.socket)?.path().to_owned())
}

fn is_refusal(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect)
}
