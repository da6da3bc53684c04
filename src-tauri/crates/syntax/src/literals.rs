//! Reads strings and numbers, however they are spelled.

use crate::language::Language;
use crate::tree::Node;

pub fn is_string(node: Node) -> bool {
    match node.kind() {
        // TypeScript's name of the type is a leaf of the same kind.
        "string" => !node.is_leaf(),
        "template_string" | "string_literal" | "raw_string_literal" => true,
        "interpreted_string_literal" | "char_literal" | "character_literal" => true,
        kind => kind == "rune_literal",
    }
}

pub fn is_number(node: Node) -> bool {
    match node.kind() {
        "number" => node.parent_kind() != "predefined_type",
        "integer" | "float" | "int_literal" | "float_literal" => true,
        kind => kind.ends_with("integer_literal") || kind.ends_with("floating_point_literal"),
    }
}

/// What a string holds. `None` for other nodes, and for a string with code in it.
pub fn string_value(node: Node) -> Option<String> {
    let is_code = |part: Node| matches!(part.kind(), "interpolation" | "template_substitution");
    if !is_string(node) || node.children().any(is_code) {
        return None;
    }
    let prefix = string_prefix(node);
    let quoted = node.text()[prefix.len()..].trim_end_matches('#');
    let is_triple = quoted.len() >= 6
        && matches!(node.language(), Language::Python | Language::Java)
        && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let quotes = if is_triple { 3 } else { 1 };
    let content = quoted.get(quotes..quoted.len().checked_sub(quotes)?)?.replace("\r\n", "\n");
    let is_raw = node.kind() == "raw_string_literal" || prefix.contains(['r', 'R']);
    Some(if is_raw { content } else { unescape(&content) })
}

/// What stands before a string's first quote, such as `b` or `r#`.
pub fn string_prefix<'t>(node: Node<'t>) -> &'t str {
    let text = node.text();
    &text[..text.find(['"', '\'', '`']).unwrap_or(0)]
}

/// Resolves the escapes that all the languages share, and keeps the others as they are.
fn unescape(content: &str) -> String {
    let mut value = String::with_capacity(content.len());
    let mut characters = content.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            value.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => value.push('\n'),
            Some('t') => value.push('\t'),
            Some('r') => value.push('\r'),
            Some(same @ ('\\' | '"' | '\'' | '`')) => value.push(same),
            Some(kind @ ('x' | 'u')) => {
                let rest = characters.as_str();
                let digits = rest.get(..if kind == 'x' { 2 } else { 4 }).unwrap_or_default();
                let Some(coded) = u32::from_str_radix(digits, 16).ok().and_then(char::from_u32)
                else {
                    value.extend(['\\', kind]);
                    continue;
                };
                value.push(coded);
                characters = rest[digits.len()..].chars();
            }
            Some(other) => value.extend(['\\', other]),
            None => value.push('\\'),
        }
    }
    value
}
