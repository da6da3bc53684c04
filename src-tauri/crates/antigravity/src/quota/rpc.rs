//! Asks a language server for the quota, over Connect RPC on 127.0.0.1 and never through a proxy.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use perigee_base::tls::cryptography;
use perigee_base::{Code, Problem};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsConnector;

use super::{Client, QuotaReading, Server, answers};
use crate::suspension::{self, Report};

const SERVICE: &str = "/exa.language_server_pb.LanguageServerService";
/// An editor's server also has a port for LSP, which never answers.
const PROBE_TIME: Duration = Duration::from_secs(6);
/// The server asks Google in turn.
const ANSWER_TIME: Duration = Duration::from_secs(20);
/// A server opens its ports some seconds before it has the quota.
const STARTING_FOR: Duration = Duration::from_secs(15);
const WHILE_STARTING: Duration = Duration::from_secs(1);
/// Real answers have some tens of KiB.
const MAX_ANSWER_BYTES: usize = 4 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// One way to reach a server. Nothing tells which of its ports speaks TLS.
#[derive(Clone, Copy)]
struct ServerPort<'a> {
    server: &'a Server,
    port: u16,
    tls: bool,
}

/// What one server said. A suspended account may still be told its quota.
pub struct ServerAnswer {
    pub reading: perigee_base::Result<QuotaReading>,
    pub suspension: Option<Report>,
}

/// What a server's answers said beside the quota.
#[derive(Default)]
struct Observations {
    statuses: Vec<StatusCode>,
    suspension: Option<Report>,
}

impl Server {
    /// Asks for the best reading that it has: the summary, or else its models' rows.
    pub async fn read(&self) -> ServerAnswer {
        let began = Instant::now();
        loop {
            let mut observed = Observations::default();
            let reading = self.try_ports(&mut observed).await;
            let is_starting = self.age + began.elapsed() < STARTING_FOR;
            let is_refused = observed.suspension.is_some() || observed.token_was_refused();
            if reading.is_none() && is_starting && !is_refused {
                sleep(WHILE_STARTING).await;
                continue;
            }
            let reading = match reading {
                Some(reading) => Ok(QuotaReading { clients: vec![self.client], ..reading }),
                None => Err(self.why_no_reading(&observed)),
            };
            return ServerAnswer { reading, suspension: observed.suspension };
        }
    }

    fn why_no_reading(&self, observed: &Observations) -> Problem {
        const REFUSES: &str = "does not let other programs ask for the quota";
        let (what, fix) = if observed.suspension.is_some() {
            ("says that the account is suspended", "If that has been lifted, restart it.")
        } else if observed.token_was_refused() && self.client == Client::Cli {
            (REFUSES, "Run `perigee plugin install`, so that agy's status line reports the quota.")
        } else if observed.token_was_refused() {
            (REFUSES, "Restart it. If that does not help, update Perigee.")
        } else if observed.statuses.is_empty() {
            ("does not answer", "Restart it, then try again.")
        } else {
            ("reported no quota", "Check that it is signed in, and try again shortly.")
        };
        let message = format!("The language server of {} {what}.", self.client.name());
        Problem::new(Code::QuotaUnknown, message, fix)
    }

    async fn try_ports(&self, observed: &mut Observations) -> Option<QuotaReading> {
        let candidates = (self.ports.iter())
            .flat_map(|&port| [true, false].map(|tls| ServerPort { server: self, port, tls }));
        let mut open: FuturesUnordered<_> = candidates.map(ServerPort::probe).collect();
        while let Some(port) = open.next().await {
            if let Some(port) = port
                && let Some(reading) = port.read(observed).await
            {
                return Some(reading);
            }
        }
        None
    }
}

impl Observations {
    /// A 401 is about the token, which `agy` hides from 1.2.2 on. It is not a sign-out.
    fn token_was_refused(&self) -> bool {
        self.statuses.iter().any(|status| matches!(status.as_u16(), 401 | 403))
    }
}

impl ServerPort<'_> {
    /// Any answer in HTTP shows that this is a way in, even a 404.
    async fn probe(self) -> Option<Self> {
        timeout(PROBE_TIME, self.post("GetStatus", "{}")).await.ok()?.ok()?;
        Some(self)
    }

    async fn read(self, observed: &mut Observations) -> Option<QuotaReading> {
        let reading = self.read_quota(observed).await;
        if let Some(auth_status) = self.ask("GetAuthStatus", "{}", observed).await {
            let now = Timestamp::now();
            let started = now.checked_sub(self.server.age).unwrap_or(now);
            if let Some(report) = Report::in_auth_status(&auth_status, started, now) {
                // A call that Google has just refused is newer than what the server remembers.
                observed.suspension = Some(match observed.suspension {
                    Some(_) => Report { remembered_since: None, ..report },
                    None => report,
                });
            }
        }
        reading
    }

    /// The JSON of a successful answer.
    async fn ask(
        self,
        method: &str,
        body: &'static str,
        observed: &mut Observations,
    ) -> Option<Value> {
        let (status, answer) = timeout(ANSWER_TIME, self.post(method, body)).await.ok()?.ok()?;
        observed.statuses.push(status);
        if status.is_success() {
            return serde_json::from_slice(&answer).ok();
        }
        if suspension::is_reported_in(&String::from_utf8_lossy(&answer)) {
            observed.suspension = Some(Report::without_link(Timestamp::now()));
        }
        None
    }

    async fn read_quota(self, observed: &mut Observations) -> Option<QuotaReading> {
        let summary =
            self.ask("RetrieveUserQuotaSummary", r#"{"forceRefresh":true}"#, observed).await;
        let user = self.ask("GetUserStatus", "{}", observed).await;
        let now = Timestamp::now();
        let user = answers::user_status(&user.unwrap_or_default(), now);
        let best = match summary.and_then(|body| answers::summary(&body, now)) {
            Some(summary) => summary,
            None if !user.pools.is_empty() => return Some(user),
            None => answers::user_status(
                &self.ask("GetCommandModelConfigs", "{}", observed).await?,
                now,
            ),
        };
        (!best.pools.is_empty()).then_some(QuotaReading {
            source: best.source,
            pools: best.pools,
            ..user
        })
    }

    async fn post(self, method: &str, body: &'static str) -> Result<(StatusCode, Bytes), Failure> {
        let mut request = Request::post(format!("{SERVICE}/{method}"))
            .header("Host", format!("127.0.0.1:{}", self.port))
            .header("Content-Type", "application/json")
            .header("Connect-Protocol-Version", "1");
        if let Some(token) = &self.server.token {
            request = request.header("X-Codeium-Csrf-Token", token);
        }
        let request = request.body(Full::from(body))?;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
        if !self.tls {
            return exchange(stream, request).await;
        }
        let config = ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(AnyCertificate))
            .with_no_client_auth();
        let name = ServerName::try_from("localhost")?;
        exchange(TlsConnector::from(Arc::new(config)).connect(name, stream).await?, request).await
    }
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: Request<Full<Bytes>>,
) -> Result<(StatusCode, Bytes), Failure> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let answer = async {
        let (head, body) = sender.send_request(request).await?.into_parts();
        Ok((head.status, Limited::new(body, MAX_ANSWER_BYTES).collect().await?.to_bytes()))
    };
    // A server may close the connection before its whole answer has been taken from it.
    let drive = async {
        let _ = connection.await;
        std::future::pending().await
    };
    tokio::select! {
        answer = answer => answer,
        never = drive => never,
    }
}

/// The certificate is self-signed, so it proves nothing. What vouches for the peer is that the
/// port belongs to the server's process.
#[derive(Debug)]
struct AnyCertificate;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        cryptography().signature_verification_algorithms.supported_schemes()
    }
}
