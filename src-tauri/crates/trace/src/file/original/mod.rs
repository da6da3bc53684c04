//! Reads the records of antigravity-trace, which were meant for eyes and not for programs.

mod clock;
mod delta;
mod replay;

pub use delta::{apply, news, to_patch};
pub use replay::Replay;
use serde_json::Value;

use crate::recorder::body;

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// The events of a stream that was left as text, as one is that holds U+2028.
pub fn events(response: &Value) -> Option<Value> {
    let stream = response.as_str().filter(|text| text.starts_with("data:"))?;
    Some(body::decode(stream.as_bytes()))
}
