//! OTLP over HTTP, with protobuf.

use std::collections::HashMap;
use std::env;
use std::time::{Duration, SystemTime};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use percent_encoding::percent_decode_str;
use prost::Message;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use ureq::tls::{RootCerts, TlsConfig};
use url::{Position, Url};
use uuid::Uuid;

use super::ExportRequest;
use super::backoff::Backoff;
use super::response::{Response, Verdict};
use super::spans::text;
use crate::runs::excerpt;
use crate::{Code, Problem, Result};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: u64 = 1 << 20;
const MAX_REASON_CHARS: usize = 300;
/// A shorter part of a header or of the URL is taken for an ordinary word, and not for a key.
const MIN_KEY_CHARS: usize = 8;
const CHECK_THE_URL: &str = "Check that the URL is its endpoint for OTLP over HTTP.";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What became of a batch of spans. Each text completes a sentence about the collector.
pub enum Delivery {
    Accepted {
        warning: Option<String>,
    },
    /// So many spans were refused for good. The batch must not be sent again.
    Rejected {
        spans: usize,
        what: String,
    },
    /// It has not arrived, but other batches may.
    Failed {
        what: String,
    },
}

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
                "The collector's address is not an HTTP URL.",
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
                        "A header is not a valid HTTP header.",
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

    /// Sends one batch, and tries again while OTLP allows that. An error means that no other batch
    /// would arrive either.
    pub fn send(&self, spans: Vec<Span>) -> Result<Delivery> {
        let count = spans.len();
        let body = request(spans).encode_to_vec();
        let mut backoff = Backoff::default();
        loop {
            let outcome = self.post(&body);
            let pause = match &outcome {
                Ok(Response { verdict: Verdict::Retry(asked), .. }) => {
                    backoff.next_pause(*asked, fastrand::f64())
                }
                Err(error) if is_connection_failure(error) => {
                    backoff.next_pause(None, fastrand::f64())
                }
                _ => None,
            };
            match (pause, outcome) {
                (Some(pause), _) => std::thread::sleep(pause),
                (None, Ok(response)) => return self.delivery(&response, count),
                (None, Err(error)) => {
                    return Err(self.problem(
                        &format!("could not be reached: {error}"),
                        "Check that it runs, and takes OTLP over HTTP there (usually port 4318).",
                    ));
                }
            }
        }
    }

    fn post(&self, body: &[u8]) -> std::result::Result<Response, ureq::Error> {
        let mut post = self.agent.post(self.url.as_str()).content_type("application/x-protobuf");
        for (name, value) in &self.headers {
            post = post.header(name, value);
        }
        let (head, mut answer) = post.send(body)?.into_parts();
        // The status alone says what became of the spans.
        let answer =
            answer.with_config().limit(MAX_RESPONSE_BYTES).read_to_vec().unwrap_or_default();
        Ok(Response::read(head.status, &head.headers, &answer, SystemTime::now()))
    }

    /// What the last response to a batch of `count` spans comes to.
    fn delivery(&self, response: &Response, count: usize) -> Result<Delivery> {
        let reason = self.printable_reason(&response.reason);
        let because = if reason.is_empty() { String::new() } else { format!(": {reason}") };
        let answered = format!("answered {}{because}", response.status);
        let fix = match response.verdict {
            Verdict::Accepted => {
                let warning = (!reason.is_empty()).then(|| format!("warns{because}"));
                return Ok(Delivery::Accepted { warning });
            }
            Verdict::PartlyRejected(rejected) => {
                let spans = usize::try_from(rejected).unwrap_or(count).min(count);
                let what = format!("rejected {spans} spans{because}");
                return Ok(Delivery::Rejected { spans, what });
            }
            Verdict::Rejected => {
                let what = format!("rejected {count} spans with {}{because}", response.status);
                return Ok(Delivery::Rejected { spans: count, what });
            }
            Verdict::Failed => return Ok(Delivery::Failed { what: answered }),
            Verdict::Retry(Some(wait)) if !wait.is_zero() => &format!(
                "It asks for a wait of {} seconds, so try again after that. What has arrived is \
                 not sent twice.",
                wait.as_secs()
            ),
            Verdict::Retry(_) => "Try again later. What has arrived is not sent twice.",
            Verdict::Unauthorized => {
                "Give its key with --header, or in OTEL_EXPORTER_OTLP_HEADERS."
            }
            Verdict::WrongEndpoint => CHECK_THE_URL,
        };
        Err(self.problem(&answered, fix))
    }

    /// One short line without secrets. A collector may quote the key that it was given.
    fn printable_reason(&self, reason: &str) -> String {
        let values = self.headers.values().filter_map(|value| value.to_str().ok());
        let in_headers = values.flat_map(str::split_whitespace);
        let in_url = self.url[Position::BeforePath..].split(['/', '?', '&', '=']);
        let mut reason = reason.to_owned();
        for key in in_headers.chain(in_url).chain(self.url.password()) {
            if key.len() >= MIN_KEY_CHARS {
                reason = reason.replace(key, "…");
            }
        }
        let line = excerpt(&reason, MAX_REASON_CHARS);
        line.trim_end_matches('.').replace(char::is_control, " ")
    }

    /// `what` completes a sentence about the collector, which is named without its URL's path.
    pub fn sentence(&self, what: &str) -> String {
        format!("The collector at {} {what}.", self.url.origin().ascii_serialization())
    }

    fn problem(&self, what: &str, fix: &str) -> Problem {
        Problem::new(Code::ExportFailed, self.sentence(what), fix)
    }
}

/// Whether no connection was made, or it ended without a response. A refused certificate and an
/// answer that is not HTTP would come again.
fn is_connection_failure(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout};
    match error {
        Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        ConnectionFailed | ConnectProxyFailed(_) | HostNotFound | Timeout(_) => true,
        _ => false,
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
