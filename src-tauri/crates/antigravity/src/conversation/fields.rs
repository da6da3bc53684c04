//! The fields of Google's messages as ordinary values.

use jiff::Timestamp;

use super::proto;

/// The moment that a field names. Zero means that there is none.
pub fn time(time: Option<proto::Time>) -> Option<Timestamp> {
    time.filter(|time| time.seconds > 0)
        .and_then(|time| Timestamp::new(time.seconds, time.nanos).ok())
}

/// The bytes as text, with a replacement for what is not UTF-8.
pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
