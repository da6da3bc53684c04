//! Foreign text as Markdown in which it stays text. Secrets are masked first, since an escape
//! would hide them from a later search.

use crate::redact;

pub fn fenced(language: &str, text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let text = redact::secrets(text);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n", text.replace("\r\n", "\n").trim_end())
}

/// Escapes text so that it stays text within a line of Markdown. Also safe in a cell of a table.
pub fn inline(text: &str) -> String {
    let escape = |c: char| match c {
        '\r' | '\n' => " ".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '&' | '#' | '~' | '$' | '|' => format!("\\{c}"),
        c => c.to_string(),
    };
    redact::secrets(text).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_its_fence_or_become_markup_in_a_heading() {
        assert_eq!(fenced("", "a\n````\nb\r\n"), "\n`````\na\n````\nb\n`````\n");
        assert_eq!(inline("<b>*x*\n[y]"), r"\<b>\*x\* \[y\]");
    }
}
