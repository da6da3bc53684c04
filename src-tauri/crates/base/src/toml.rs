//! What the readers of TOML files that people write have in common.

use toml_edit::TomlError;

/// A key in its usual spelling. `Max-Iterations` means `max_iterations`.
pub fn plain_key(key: &str) -> String {
    key.to_lowercase().replace('-', "_")
}

/// The number of the line that holds a byte, from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.get(..offset).unwrap_or(text).matches('\n').count() + 1
}

/// Says why `text` is no TOML, as in `line 3: invalid string`.
pub fn syntax_error(text: &str, error: &TomlError) -> String {
    let line = line_at(text, error.span().map_or(0, |span| span.start));
    let hint = match text.lines().nth(line - 1) {
        Some(line) if line.contains('\\') => " (put a Windows path in 'single quotes')",
        _ => "",
    };
    format!("line {line}: {}{hint}", error.message().trim())
}
