//! A proxy for `HTTPS_PROXY`. It opens the TLS of model hosts, and tunnels all the rest unread.

use std::io;
use std::sync::{Arc, OnceLock};

use hyper::body::Incoming;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::http::uri::Authority;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
pub use tempfile::TempPath as Bundle;
use tokio_rustls::TlsAcceptor;

use super::failure::Failure;
use super::tee::Tee;
use super::upstream::Upstream;
use super::{Proxy, Tap, authority, relay};

const DISTRUSTED: &str = "the program does not accept the certificate in SSL_CERT_FILE, so its \
    calls now go through unrecorded";

struct Forward {
    model_hosts: Vec<String>,
    tls: TlsAcceptor,
    /// Whether the first caller accepted our certificate. If not, the program is left to work.
    trusted: OnceLock<bool>,
    upstream: Upstream,
    tap: Tap,
}

/// Listens on `port`, or on any for 0. The file is for `SSL_CERT_FILE`, and goes when it is
/// dropped. Must be called within a Tokio runtime.
pub fn start(port: u16, model_hosts: Vec<String>, tap: Tap) -> io::Result<(Proxy, Bundle)> {
    let (certificate, tls) = authority::create(&model_hosts).map_err(io::Error::other)?;
    let upstream = Upstream::from_environment(port);
    let forward = Arc::new(Forward { model_hosts, tls, trusted: OnceLock::new(), upstream, tap });
    let proxy = Proxy::listen(port, move |stream| {
        let forward = Arc::clone(&forward);
        relay::serve(stream, move |request| Arc::clone(&forward).answer(request))
    })?;
    Ok((proxy, authority::bundle(&certificate)?))
}

impl Forward {
    async fn answer(self: Arc<Self>, mut request: Request<Incoming>) -> Response<Tee> {
        let Some(target) = request.uri().authority().cloned() else {
            return relay::refusal(StatusCode::BAD_REQUEST, "This port is for HTTPS_PROXY.");
        };
        let host = target.host();
        let opens = self.model_hosts.iter().any(|model| model.eq_ignore_ascii_case(host));
        if request.method() != Method::CONNECT {
            // Some clients leave TLS to the proxy.
            let base = format!("{}://{target}", request.uri().scheme_str().unwrap_or("http"));
            request.headers_mut().remove(PROXY_AUTHORIZATION);
            request.headers_mut().remove("proxy-connection");
            return relay::forward(request, &base, &self.upstream, opens.then_some(&self.tap))
                .await;
        }
        let caller = hyper::upgrade::on(request);
        if opens && self.trusted.get() != Some(&false) {
            tokio::spawn(self.open(caller, target));
        } else if let Err(failure) = self.tunnel(caller, &target).await {
            let why = relay::no_answer(target.as_str(), &failure);
            return relay::refusal(StatusCode::BAD_GATEWAY, &why);
        }
        Response::new(Tee::of(String::new()))
    }

    async fn tunnel(&self, caller: OnUpgrade, target: &Authority) -> Result<(), Failure> {
        let server = self.upstream.tunnel(&format!("https://{target}").parse()?).await?;
        tokio::spawn(relay::splice(caller, server));
        Ok(())
    }

    async fn open(self: Arc<Self>, caller: OnUpgrade, target: Authority) {
        let Ok(caller) = caller.await else { return };
        match self.tls.accept(TokioIo::new(caller)).await {
            Ok(stream) => {
                let _ = self.trusted.set(true);
                let base = format!("https://{}", target.as_str().trim_end_matches(":443"));
                let answer =
                    |request| relay::forward(request, &base, &self.upstream, Some(&self.tap));
                relay::serve(stream, answer).await;
            }
            // An alert, as opposed to a caller that has gone.
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                if self.trusted.set(false).is_ok() {
                    self.tap.recorder.skip(DISTRUSTED);
                }
            }
            Err(_) => {}
        }
    }
}
