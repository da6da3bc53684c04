//! Passes one call on, and its answer back.
//!
//! Only `Host` is rewritten, but chunks may be cut at other places, and a repeated header moves up
//! beside its first occurrence. Trailers pass if they were announced and, in an answer, asked for
//! with `TE: trailers`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, UPGRADE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::failure::{Failure, causes};
use super::tap::Tap;
use super::tee::{RecordedSide, Tee};
use super::upstream::{Io, MOST_HEADERS, Upstream};
use crate::CallOverview;
use crate::recorder::{Ending, Flight, Side};

/// For the rest of a request that cannot be delivered.
const UPLOAD_TIME: Duration = Duration::from_secs(30);

/// Answers the requests of one connection. When the caller hangs up, the answer under way is
/// dropped, and that closes its connection upstream.
pub async fn serve<F>(stream: impl Io, answer: impl Fn(Request<Incoming>) -> F)
where
    F: Future<Output = Response<Tee>>,
{
    let service = service_fn(|request| {
        let response = answer(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    let mut server = http1::Builder::new();
    server.preserve_header_case(true).auto_date_header(false).max_headers(MOST_HEADERS);
    // The caller's own connection tells it of any failure.
    let _ = server.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}

/// Sends `request` to its path under `base`.
pub async fn forward(
    mut request: Request<Incoming>,
    base: &str,
    upstream: &Upstream,
    tap: Option<&Tap>,
) -> Response<Tee> {
    let endpoint = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let Some(target) = under(base, &endpoint) else {
        return refusal(StatusCode::BAD_REQUEST, "Perigee's recorder cannot read this address.");
    };
    let host = target.authority().map(ToString::to_string).unwrap_or_default();
    *request.uri_mut() = target;
    let upgrade = request.headers().contains_key(UPGRADE).then(|| hyper::upgrade::on(&mut request));

    let (flight, replaces) = tap.and_then(|tap| begin(tap, &request, endpoint, &host)).unzip();
    let watch = flight.clone().map(|flight| RecordedSide::new(flight, Side::Response));
    let (heir, unsent) = oneshot::channel();
    let sent = async {
        let request = match &flight {
            Some(flight) if replaces == Some(true) => replaced(request, flight).await?,
            _ => request.map(Either::Left),
        };
        let watch = flight.clone().map(|flight| RecordedSide::new(flight, Side::Request));
        upstream.send(request.map(|body| Tee::new(body, watch).leaving_rest_to(heir))).await
    };
    match sent.await {
        Ok(mut response) => {
            if let Some(flight) = flight {
                flight.answered(response.status(), response.headers());
            }
            if let (Some(caller), StatusCode::SWITCHING_PROTOCOLS) = (upgrade, response.status()) {
                let server = hyper::upgrade::on(&mut response);
                tokio::spawn(async { splice(caller, TokioIo::new(server.await.ok()?)).await });
            }
            response.map(|body| Tee::new(Either::Left(body), watch))
        }
        Err(failure) => {
            let _ = timeout(UPLOAD_TIME, drain(unsent)).await;
            let why = no_answer(&host, &failure);
            if let Some(flight) = flight {
                flight.end(Ending::Broken(why.clone()));
            }
            refusal(StatusCode::BAD_GATEWAY, &why)
        }
    }
}

/// Joins an endpoint to its base. What is no path, as in `OPTIONS *`, must not become part of the
/// host.
fn under(base: &str, endpoint: &str) -> Option<Uri> {
    if endpoint.starts_with('/') {
        return format!("{base}{endpoint}").parse().ok();
    }
    let mut parts = base.parse::<Uri>().ok()?.into_parts();
    parts.path_and_query = Some(endpoint.parse().ok()?);
    Uri::from_parts(parts).ok()
}

/// Reads the rest of a request that cannot be delivered. A caller that is cut off while it sends
/// sees a broken pipe in place of our answer.
async fn drain(unsent: oneshot::Receiver<Tee>) {
    let Ok(mut rest) = unsent.await else { return };
    while let Some(Ok(_)) = rest.frame().await {}
}

/// The flight, and whether its hook replaces the request.
fn begin(
    tap: &Tap,
    request: &Request<Incoming>,
    endpoint: String,
    host: &str,
) -> Option<(Arc<Flight>, bool)> {
    let head = CallOverview {
        label: tap.label.as_str().to_owned(),
        endpoint,
        started: Some(Timestamp::now()),
        method: Some(request.method().to_string()),
        host: Some(host.to_owned()),
        ..CallOverview::default()
    };
    let hook = (tap.choose)(&head, request.headers())?;
    let replaces = hook.replaces_request();
    Some((Flight::begin(&tap.recorder, head, request.headers(), hook), replaces))
}

async fn replaced(
    request: Request<Incoming>,
    flight: &Flight,
) -> Result<Request<Either<Incoming, Full<bytes::Bytes>>>, Failure> {
    let (mut head, body) = request.into_parts();
    let body = flight.replace_request(body.collect().await?.to_bytes());
    if let Some(length) = head.headers.get_mut(CONTENT_LENGTH) {
        *length = body.len().into();
    }
    Ok(Request::from_parts(head, Either::Right(Full::new(body))))
}

/// Copies bytes both ways, once the caller's connection has left HTTP.
pub async fn splice(caller: OnUpgrade, mut server: impl Io) -> Option<()> {
    let mut caller = TokioIo::new(caller.await.ok()?);
    tokio::io::copy_bidirectional(&mut caller, &mut server).await.ok().map(drop)
}

pub fn no_answer(host: &str, failure: &Failure) -> String {
    format!("Perigee's recorder got no answer from {host}: {}.", causes(&**failure))
}

/// Makes an error response in the shape of Google's errors, so that Antigravity shows the message.
pub fn refusal(status: StatusCode, message: &str) -> Response<Tee> {
    let body = json!({"error": {"code": status.as_u16(), "message": message}}).to_string();
    let mut response = Response::new(Tee::of(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_endpoint_changes_the_host() {
        for (endpoint, path) in [("/a?b", "/base/a?b"), ("//c", "/base//c"), ("*", "*")] {
            let target = under("http://model.test:8080/base", endpoint).unwrap();
            assert_eq!(target.path_and_query().unwrap(), path);
        }
        let target = under("http://model.test:8080", "*").unwrap();
        assert_eq!(target.authority().unwrap(), "model.test:8080");
    }
}
