//! Changes to a text.

use std::ops::Range;

/// A text to put in place of some bytes of the current file.
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn insert(offset: usize, text: String) -> Self {
        Edit { range: offset..offset, text }
    }

    pub fn remove(range: Range<usize>) -> Self {
        Edit { range, text: String::new() }
    }
}

/// The text with the edits made.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        result += text.get(copied..edit.range.start).unwrap_or_default();
        result += &edit.text;
        copied = copied.max(edit.range.end);
    }
    result + text.get(copied..).unwrap_or_default()
}
