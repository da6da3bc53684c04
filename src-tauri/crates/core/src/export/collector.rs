//! OTLP over HTTP, with protobuf.

use std::collections::HashMap;
use std::env;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use percent_encoding::percent_decode_str;
use prost::Message;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;
use uuid::Uuid;

use super::ExportRequest;
use super::spans::text;
use crate::{Code, Problem, Result, excerpt};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// The waits before each further try, for the answers that OTLP calls passing.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Collector {
    /// Names it in the store. A URL can hold a key.
    pub key: String,
    url: Url,
    headers: HeaderMap,
    agent: ureq::Agent,
}

impl Collector {
    pub fn new(request: &ExportRequest) -> Result<Self> {
        let url = Url::parse(request.url.trim())
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url = url.ok_or_else(|| {
            Problem::new(
                Code::Usage,
                "The collector's address is no HTTP URL.",
                "Give one such as http://localhost:4318.",
            )
        })?;
        if !url.path().trim_end_matches('/').ends_with("/traces") {
            url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/')));
        }
        let typed = request
            .headers
            .iter()
            .map(|it| it.split_once(['=', ':']).map(|(a, b)| (a.to_owned(), b.to_owned())));
        let headers =
            listed("OTEL_EXPORTER_OTLP_HEADERS").into_iter().map(Some).chain(typed).map(|pair| {
                let header = pair.and_then(|(name, value)| {
                    name.trim().parse().ok().zip(value.trim().parse().ok())
                });
                // It is not quoted, since it may hold a key.
                header.ok_or_else(|| {
                    Problem::new(
                        Code::Usage,
                        "A header cannot be sent as it is.",
                        "Write it as Name=value.",
                    )
                })
            });
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let tls = tls.unversioned_rustls_crypto_provider(perigee_base::tls::cryptography()).build();
        let config = ureq::Agent::config_builder().tls_config(tls).timeout_global(Some(TIME_LIMIT));
        let agent = config.http_status_as_error(false).max_redirects(0).build().into();
        let key = Uuid::new_v5(&Uuid::NAMESPACE_URL, url.as_str().as_bytes()).to_string();
        // The last of a name counts, so a typed one replaces the environment's.
        let headers: HashMap<HeaderName, HeaderValue> = headers.collect::<Result<_>>()?;
        Ok(Self { key, url, headers: headers.into_iter().collect(), agent })
    }

    /// Returns the problem of a collector that took only some. OTLP forbids sending those again.
    pub fn send(&self, spans: Vec<Span>) -> Result<Option<Problem>> {
        let (body, mut pauses) = (request(spans).encode_to_vec(), PAUSES.into_iter());
        loop {
            let post = self.agent.post(self.url.as_str()).content_type("application/x-protobuf");
            let post =
                self.headers.iter().fold(post, |post, (name, value)| post.header(name, value));
            let mut response = post.send(&body[..]).map_err(|error| {
                self.failed(
                    &format!("could not be reached: {error}"),
                    "Check that it runs, and takes OTLP over HTTP there (usually port 4318).",
                )
            })?;
            let status = response.status();
            let answer =
                response.body_mut().with_config().limit(1 << 20).read_to_vec().unwrap_or_default();
            let fix = match (status.as_u16(), pauses.next()) {
                (200..300, _) => return self.accepted(&answer),
                (429 | 502..=504, Some(pause)) => {
                    std::thread::sleep(pause);
                    continue;
                }
                (401 | 403, _) => "Give its key with --header, or in OTEL_EXPORTER_OTLP_HEADERS.",
                (429 | 500.., _) => "Try again later. What has arrived is not sent twice.",
                _ => "Check that the URL is its endpoint for OTLP over HTTP.",
            };
            return Err(self.failed(&format!("answered {status}"), fix));
        }
    }

    fn accepted(&self, answer: &[u8]) -> Result<Option<Problem>> {
        match ExportTraceServiceResponse::decode(answer).ok().and_then(|it| it.partial_success) {
            Some(part) if part.rejected_spans > 0 => {
                let what = format!(
                    "rejected {} spans: {}",
                    part.rejected_spans,
                    excerpt(&part.error_message, 300)
                );
                Ok(Some(self.failed(
                    &what,
                    "The others have arrived. Look at its log, then send all again with --all.",
                )))
            }
            _ if answer.trim_ascii_start().starts_with(b"<") => Err(self.failed(
                "answered with a web page",
                "Check that the URL is its endpoint for OTLP over HTTP.",
            )),
            _ => Ok(None),
        }
    }

    fn failed(&self, what: &str, fix: &str) -> Problem {
        let place = self.url.origin().ascii_serialization();
        Problem::new(Code::ExportFailed, format!("The collector at {place} {what}."), fix)
    }
}

fn request(spans: Vec<Span>) -> ExportTraceServiceRequest {
    let ours = [
        ("service.name", "perigee".into()),
        ("service.version", VERSION.into()),
        ("host.name", sysinfo::System::host_name().unwrap_or_default()),
    ];
    let mut all =
        std::collections::BTreeMap::from(ours.map(|(key, value)| (key.to_owned(), value)));
    all.extend(listed("OTEL_RESOURCE_ATTRIBUTES"));
    let attributes = all.iter().map(|(key, value)| text(key, value)).collect();
    let scope = InstrumentationScope {
        name: "perigee".into(),
        version: VERSION.into(),
        ..Default::default()
    };
    ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(Resource { attributes, ..Default::default() }),
            scope_spans: vec![ScopeSpans { scope: Some(scope), spans, ..Default::default() }],
            ..Default::default()
        }],
    }
}

/// One of OpenTelemetry's variables, which hold `a=1,b=2`.
fn listed(variable: &str) -> Vec<(String, String)> {
    let plain = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let all = env::var(variable).unwrap_or_default();
    all.split(',')
        .filter_map(|pair| pair.split_once('='))
        .map(|(key, value)| (plain(key), plain(value)))
        .collect()
}
