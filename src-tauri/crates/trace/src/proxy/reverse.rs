//! A proxy that stands in for one server.

use std::io;
use std::sync::Arc;

use hyper::Request;
use hyper::body::Incoming;
use hyper::header::{HOST, HeaderValue};
use url::{Position, Url};

use super::upstream::Upstream;
use super::{Proxy, Tap, relay};

/// Listens on `port`, or on any for 0, and forwards to the base URL `to`. Must be called within
/// a Tokio runtime. Fails with `InvalidInput` if `to` is no HTTP or HTTPS address.
pub fn start(port: u16, to: &str, tap: Tap) -> io::Result<Proxy> {
    let base = Base::parse(to).ok_or_else(|| {
        io::Error::new(io::ErrorKind::InvalidInput, "not an http:// or https:// address")
    })?;
    let route = Arc::new((base, Upstream::from_environment(port), tap));
    Proxy::listen(port, move |stream| {
        let route = Arc::clone(&route);
        relay::serve(stream, move |mut request: Request<Incoming>| {
            let route = Arc::clone(&route);
            async move {
                let (base, upstream, tap) = &*route;
                request.headers_mut().insert(HOST, base.host.clone());
                relay::forward(request, &base.url, upstream, Some(tap)).await
            }
        })
    })
}

#[derive(Debug, PartialEq)]
struct Base {
    host: HeaderValue,
    /// With its path, and no trailing slash.
    url: String,
}

impl Base {
    fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let url = format!("{}://{host}{}", url.scheme(), url.path().trim_end_matches('/'));
        Some(Self { host: host.parse().ok()?, url })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_keeps_its_port_and_path_and_nothing_else() {
        let base = Base::parse(" HTTPS://me:pw@Gateway.test:8443/code/ ").unwrap();
        assert_eq!(base.host, "gateway.test:8443");
        assert_eq!(base.url, "https://gateway.test:8443/code");
        assert_eq!(Base::parse("http://[::1]:80").unwrap().url, "http://[::1]");
        assert_eq!(Base::parse("localhost:8080"), None);
    }
}
