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

use super::{Reading, Server, answers};

const SERVICE: &str = "/exa.language_server_pb.LanguageServerService";
/// An editor's server also has a port for LSP, which never answers.
const KNOCK_TIME: Duration = Duration::from_secs(6);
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
struct Door<'a> {
    server: &'a Server,
    port: u16,
    tls: bool,
}

impl Server {
    /// The best reading that it has: the summary, or else its models' rows.
    pub async fn read(&self) -> perigee_base::Result<Reading> {
        let began = Instant::now();
        loop {
            let statuses = match self.try_doors().await {
                Ok(reading) => return Ok(Reading { clients: vec![self.client], ..reading }),
                Err(statuses) => statuses,
            };
            // A 401 is about the token, which `agy` hides from 1.2.2 on. It is not a sign-out.
            let (what, fix) = if statuses.iter().any(|status| matches!(status.as_u16(), 401 | 403))
            {
                (
                    "does not let other programs ask for the quota",
                    "Run `perigee plugin install`, so that agy's status line tells it.",
                )
            } else if self.age + began.elapsed() < STARTING_FOR {
                sleep(WHILE_STARTING).await;
                continue;
            } else if statuses.is_empty() {
                ("does not answer", "Restart it, then try again.")
            } else {
                ("has no quota to tell", "Check that it is signed in, and try again shortly.")
            };
            let message = format!("The language server of {} {what}.", self.client.name());
            return Err(Problem::new(Code::QuotaUnknown, message, fix));
        }
    }

    /// Without a reading, the statuses that it answered with.
    async fn try_doors(&self) -> Result<Reading, Vec<StatusCode>> {
        let doors = (self.ports.iter())
            .flat_map(|&port| [true, false].map(|tls| Door { server: self, port, tls }));
        let mut open: FuturesUnordered<_> = doors.map(Door::knock).collect();
        let mut statuses = Vec::new();
        while let Some(door) = open.next().await {
            if let Some(door) = door
                && let Some(reading) = door.read(&mut statuses).await
            {
                return Ok(reading);
            }
        }
        Err(statuses)
    }
}

impl Door<'_> {
    async fn knock(self) -> Option<Self> {
        timeout(KNOCK_TIME, self.post("GetUnleashData", "{}")).await.ok()?.ok().map(|_| self)
    }

    async fn read(self, statuses: &mut Vec<StatusCode>) -> Option<Reading> {
        let mut ask = async |method, body| {
            let (status, body) = timeout(ANSWER_TIME, self.post(method, body)).await.ok()?.ok()?;
            statuses.push(status);
            serde_json::from_slice::<Value>(&body).ok().filter(|_| status.is_success())
        };
        let summary = ask("RetrieveUserQuotaSummary", r#"{"forceRefresh":true}"#).await;
        let user = ask("GetUserStatus", "{}").await;
        let now = Timestamp::now();
        let user = answers::user_status(&user.unwrap_or_default(), now);
        let best = match summary.and_then(|body| answers::summary(&body, now)) {
            Some(summary) => summary,
            None if !user.pools.is_empty() => return Some(user),
            None => answers::user_status(&ask("GetCommandModelConfigs", "{}").await?, now),
        };
        (!best.pools.is_empty()).then_some(Reading {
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
