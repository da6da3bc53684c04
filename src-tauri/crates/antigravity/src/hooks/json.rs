//! JSON files that people edit, changed without disturbing what they wrote.

use std::path::Path;

use perigee_base::jsonc::{DIALECT, Document};
use perigee_base::{Code, Problem, Result, files};
use serde_json::Value;

/// The value in a file, which is null if the file is missing or blank.
pub fn read_value(path: &Path) -> Result<Value> {
    let text = files::read_text(path).map_err(|e| Problem::io("read", path, &e))?;
    let parse = |text: String| jsonc_parser::parse_to_serde_value(&text, &DIALECT);
    text.map_or(Ok(Value::Null), parse).map_err(|error| damaged(path, &error.to_string()))
}

pub(super) fn document(path: &Path, bytes: &[u8]) -> Result<Document> {
    Document::parse(bytes).map_err(|cause| damaged(path, &cause))
}

pub(super) fn damaged(path: &Path, cause: &str) -> Problem {
    Problem::new(
        Code::PluginFileUnusable,
        format!("{} cannot be used, and was left as it is: {cause}.", path.display()),
        "Correct the file, then try again.",
    )
}
