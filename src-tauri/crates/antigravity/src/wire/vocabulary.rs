//! Antigravity's words for tools and their results.
//!
//! They are in `vocabulary.json`, because the trace viewer reads the same file.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vocabulary {
    exit_code_prefix: String,
    output_heading: String,
    /// The most telling comes first.
    subject_arguments: Vec<String>,
    opaque_keys: Vec<String>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    serde_json::from_str(include_str!("vocabulary.json")).expect("a valid vocabulary")
});

/// Reads a command's exit code from its result, as the model got it.
pub fn exit_code(result: &str) -> Option<i32> {
    // The command's own output may say the same.
    let lines = result.lines().map(str::trim);
    let mut head = lines.take_while(|line| *line != VOCABULARY.output_heading);
    head.find_map(|line| {
        line.strip_prefix(&VOCABULARY.exit_code_prefix)?.strip_suffix('.')?.parse().ok()
    })
}

/// Finds the argument that names what a tool works on.
pub fn tool_subject(arguments: &Value) -> Option<&str> {
    VOCABULARY.subject_arguments.iter().find_map(|key| arguments[key].as_str())
}

/// Whether a key holds encoded data, in which any short word turns up by chance.
pub fn is_opaque_key(key: &str) -> bool {
    VOCABULARY.opaque_keys.iter().any(|opaque| opaque == key)
}
