//! Reads the records of antigravity-trace, which were meant for eyes and not for programs.

mod clock;
mod delta;
mod replay;

pub use delta::{apply, news};
pub use replay::Replay;
use serde_json::Value;

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// The events of a stream that was left as text, as one is that holds U+2028.
pub fn events(response: &Value) -> Option<Value> {
    let lines = response.as_str()?.lines().filter(|line| !line.trim().is_empty());
    let events = lines.map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
    let mut events: Vec<Value> = events.collect::<Option<_>>()?;
    if events.len() > 1 { Some(events.into()) } else { events.pop() }
}
