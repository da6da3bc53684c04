//! Says why a line of a trace cannot be read.

use super::record::MAX_DEPTH;

pub fn too_deep() -> String {
    format!("It is nested more than {MAX_DEPTH} levels deep.")
}

pub fn damage(error: serde_json::Error) -> String {
    let text = error.to_string();
    // Its place counts from the start of a field, and the rest may quote a whole value.
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let cause = &cause[..cause.floor_char_boundary(120)];
    match error.classify() {
        _ if cause == "recursion limit exceeded" => too_deep(),
        serde_json::error::Category::Data => format!("It is not a call: {cause}."),
        _ => format!("It is damaged: {cause}."),
    }
}
