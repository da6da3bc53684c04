//! `.obsolete`, where the editor marks each extension folder that it finds unregistered.
//!
//! The editor takes a damaged file for an empty one, and so does this module.

use serde_json::{Map, Value};

use super::{FOLDER, SHADOW_VERSION};

pub const FILE: &str = ".obsolete";

/// A file with no marks. The editor would delete it.
pub const EMPTY: &[u8] = b"{}";

/// `bytes` without the shadow's mark; `None` if there is none.
pub fn unmarked(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut marks: Map<String, Value> = serde_json::from_slice(bytes).ok()?;
    let (all, ours) = (marks.len(), format!(".{FOLDER}-{SHADOW_VERSION}"));
    marks.retain(|key, _| !key.ends_with(&ours));
    (marks.len() < all).then(|| Value::Object(marks).to_string().into_bytes())
}
