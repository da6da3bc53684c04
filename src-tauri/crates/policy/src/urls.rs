//! Addresses as the panel and command lines write them.

use url::{Host, Url};

/// A web address; the scheme may be left out.
pub fn parse(text: &str) -> Option<Url> {
    let url = if text.contains("://") { text.parse() } else { format!("http://{text}").parse() };
    url.ok().filter(|url: &Url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The path in a `file:` URI, or `text` itself if it is no URI. `None` for other schemes.
pub fn file_path(text: &str) -> Option<String> {
    if !text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
        return (!text.contains("://")).then(|| text.to_owned());
    }
    // `Url::to_file_path` follows the rules of this system, not those of the window's.
    let url = Url::parse(text).ok()?;
    let query = format!("={}", url.path().replace('+', "%2B").replace('&', "%26"));
    let (_, path) = url::form_urlencoded::parse(query.as_bytes()).next()?;
    Some(match url.host_str() {
        Some(host) => format!("//{host}{path}"),
        None if path.get(2..3) == Some(":") => path.trim_start_matches('/').to_owned(),
        None => path.into_owned(),
    })
}
