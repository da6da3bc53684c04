//! What a collector's response means, by the OTLP/HTTP specification.

use std::time::{Duration, SystemTime};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode, header};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Taken whole, perhaps with a warning.
    Accepted,
    /// So many spans were dropped, and the others taken. The request must not be repeated.
    PartlyRejected(i64),
    /// The data itself is refused, so the request must not be repeated.
    Rejected,
    /// The collector is busy, and may have said how long to wait.
    Retry(Option<Duration>),
    /// This request failed for a reason that another may not meet.
    Failed,
    /// No request will do until the user gives the right key.
    Unauthorized,
    /// No request will do until the user gives the right URL.
    WrongEndpoint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: StatusCode,
    pub verdict: Verdict,
    /// The collector's own words, or nothing.
    pub reason: String,
}

/// The part of `google.rpc.Status` that is meant for people.
#[derive(Clone, PartialEq, Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Response {
    pub fn read(status: StatusCode, headers: &HeaderMap, body: &[u8], now: SystemTime) -> Self {
        let verdict = match status.as_u16() {
            200..300 => return Self::read_success(status, body),
            429 | 502..=504 => Verdict::Retry(retry_after(headers, now)),
            400 | 413 | 422 => Verdict::Rejected,
            401 | 403 | 407 => Verdict::Unauthorized,
            ..400 | 404 | 405 | 410 | 415 | 501 | 505 => Verdict::WrongEndpoint,
            _ => Verdict::Failed,
        };
        Self { status, verdict, reason: reason_in(body) }
    }

    fn read_success(status: StatusCode, body: &[u8]) -> Self {
        let decoded = ExportTraceServiceResponse::decode(body).ok();
        let (verdict, reason) = match decoded.and_then(|response| response.partial_success) {
            Some(part) if part.rejected_spans > 0 => {
                (Verdict::PartlyRejected(part.rejected_spans), part.error_message)
            }
            Some(part) => (Verdict::Accepted, part.error_message),
            None if is_web_page(body) => (Verdict::WrongEndpoint, "it is a web page".to_owned()),
            None => (Verdict::Accepted, String::new()),
        };
        Self { status, verdict, reason }
    }
}

/// `Retry-After` is a number of seconds or a date. A date is counted from the collector's own
/// `Date`, since its clock may differ from ours.
fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text_of = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let text = text_of(header::RETRY_AFTER)?;
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(text.parse().unwrap_or(u64::MAX)));
    }
    let until = httpdate::parse_http_date(text).ok()?;
    let sent_at = text_of(header::DATE).and_then(|date| httpdate::parse_http_date(date).ok());
    Some(until.duration_since(sent_at.unwrap_or(now)).unwrap_or_default())
}

/// A collector answers with a `Status`. What stands in front of it may answer in JSON or plain text.
fn reason_in(body: &[u8]) -> String {
    if let Ok(json @ Value::Object(_)) = serde_json::from_slice(body) {
        let messages = [&json["message"], &json["error"]["message"], &json["error"]];
        return messages.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned();
    }
    if let Ok(Status { message }) = Status::decode(body)
        && !message.is_empty()
    {
        return message;
    }
    let is_text = |text: &str| text.chars().all(|c| c.is_whitespace() || !c.is_control());
    match str::from_utf8(body) {
        Ok(text) if is_text(text) && !is_web_page(body) => text.to_owned(),
        _ => String::new(),
    }
}

fn is_web_page(body: &[u8]) -> bool {
    body.trim_ascii_start().starts_with(b"<")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NOW: &str = "Sun, 06 Nov 1994 08:49:30 GMT";

    fn read(status: u16, headers: &[(&'static str, &str)], body: &[u8]) -> Response {
        let pairs = headers.iter().map(|(name, value)| {
            (header::HeaderName::from_static(name), header::HeaderValue::from_str(value).unwrap())
        });
        let now = httpdate::parse_http_date(NOW).unwrap();
        Response::read(StatusCode::from_u16(status).unwrap(), &pairs.collect(), body, now)
    }

    #[test]
    fn only_the_four_codes_of_the_specification_are_retried() {
        let is_retried = |status: &u16| read(*status, &[], b"").verdict == Verdict::Retry(None);
        assert_eq!((100..600).filter(is_retried).collect::<Vec<_>>(), [429, 502, 503, 504]);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_in_any_of_its_three_forms() {
        for (value, seconds) in [
            ("7", Some(7)),
            ("99999999999999999999999", Some(u64::MAX)),
            ("Sun, 06 Nov 1994 08:49:37 GMT", Some(7)),
            ("Sunday, 06-Nov-94 08:49:37 GMT", Some(7)),
            ("Sun Nov  6 08:49:37 1994", Some(7)),
            ("Sun, 06 Nov 1994 08:00:00 GMT", Some(0)),
            ("-1", None),
            ("soon", None),
            ("", None),
        ] {
            let verdict = read(503, &[("retry-after", value)], b"").verdict;
            assert_eq!(verdict, Verdict::Retry(seconds.map(Duration::from_secs)), "{value}");
        }
        let an_hour_ahead = [
            ("date", "Sun, 06 Nov 1994 09:49:30 GMT"),
            ("retry-after", "Sun, 06 Nov 1994 09:49:33 GMT"),
        ];
        let verdict = read(429, &an_hour_ahead, b"").verdict;
        assert_eq!(verdict, Verdict::Retry(Some(Duration::from_secs(3))));
    }

    #[test]
    fn the_reason_is_read_from_a_status_from_json_or_from_plain_text() {
        for (body, reason) in [
            (&b"\x08\x03\x12\x07too old\x1a\x00"[..], "too old"),
            (b"\x08\x03", ""),
            (br#"{"code": 3, "message": "too old"}"#, "too old"),
            (br#"{"error": {"message": "too old"}}"#, "too old"),
            (b"too old", "too old"),
            (b"\n<html>Bad Request</html>", ""),
            (b"\xff\xfe", ""),
        ] {
            assert_eq!(read(400, &[], body).reason, reason, "{body:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_message_in_a_status_is_the_reason(message: String) {
            let body = Status { message: message.clone() }.encode_to_vec();
            prop_assert_eq!(read(400, &[], &body).reason, message);
        }

        #[test]
        fn no_body_makes_bad_data_worth_sending_again(body: Vec<u8>) {
            prop_assert_eq!(read(400, &[], &body).verdict, Verdict::Rejected);
        }
    }
}
