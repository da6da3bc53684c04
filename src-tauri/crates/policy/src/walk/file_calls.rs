//! Finds the calls in inline code that write, move or delete files, with the paths that they name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::expand::is_name;
use crate::tables::code::{self, FileEffect};
use crate::tables::regex;

/// With more calls than this, the rest are not understood.
const MAX_CALLS: usize = 200;

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^(?:(?:pathlib\.)?Path\(\s*)?[rRbu]?(?:'([^'\n]*)'|"([^"\n$#]*)")\s*\)?$"#)
});
/// What stands before the method in `Path('a').unlink()` or `path.write_text(…)`.
static RECEIVER: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:^|[^.\w])((?:pathlib\.)?Path\([^()]*\)|\w+)$"#));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(\w+)\s*([+/]?=)([^=;\n][^;\n]*)"));
/// Names that get their values from a loop or a caller.
static OTHER_BINDING: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\bfor\b[^\n]*?\b(?:in|of)\b|\b(?:def|function|lambda)\b[^:{]*|[\w (,)]*=>|\bas \w+")
});
static WRITING_MODE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"["'](?:[wax>][bt+>]{0,2}|r[bt]?\+b?)["']"#));

pub struct FileCall {
    /// Where the function's name is in the code.
    pub name: Range<usize>,
    pub effect: FileEffect,
    /// For a move, the source and the destination. `None` if they are computed.
    pub paths: Option<Vec<String>>,
}

pub fn find(text: &str) -> Vec<FileCall> {
    let changes_folder = text.contains("chdir");
    let (mut calls, mut examined) = (Vec::new(), 0);
    for (pattern, effect, positions) in code::FILE_FUNCTIONS.iter() {
        for found in pattern.find_iter(text) {
            let mut paths = None;
            examined += 1;
            if examined <= MAX_CALLS {
                let arguments = arguments(&text[found.end()..]);
                let is_opened = found.as_str().ends_with("open(");
                if is_opened && !may_open_for_writing(&arguments) {
                    continue;
                }
                let path = |position: &usize| match position {
                    0 => value(&RECEIVER.captures(line_before(text, found.start()))?[1], text),
                    _ => value(arguments.get(position - 1)?, text),
                };
                // In `path.open('w')`, the first argument is the mode.
                let is_method = is_opened && WRITING_MODE.is_match(arguments[0]);
                paths = if is_method { &[0] } else { *positions }.iter().map(path).collect();
            }
            if changes_folder {
                paths = None;
            }
            calls.push(FileCall { name: found.range(), effect: *effect, paths });
        }
    }
    calls
}

fn may_open_for_writing(arguments: &[&str]) -> bool {
    arguments.iter().any(|argument| WRITING_MODE.is_match(argument))
        || arguments.get(1).is_some_and(|mode| is_name(mode))
}

fn line_before(text: &str, end: usize) -> &str {
    text[..end].rsplit(['\n', ';']).next().unwrap_or_default()
}

/// Splits what follows an opening parenthesis, up to the closing one.
fn arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    let (mut quote, mut is_escaped) = (None, false);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if c == open => quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"' | '`') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ',' | ')') if depth == 0 => {
                arguments.push(text[start..at].trim());
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            (None, ')' | ']' | '}') => depth -= 1,
            (None, _) => {}
        }
    }
    arguments
}

/// The text of a literal, or of a variable that is given one literal and nothing else.
fn value(expression: &str, text: &str) -> Option<String> {
    if let Some(literal) = literal(expression) {
        return Some(literal);
    }
    let mut assignments = ASSIGNMENT.captures_iter(text).filter(|found| &found[1] == expression);
    let (only, None) = (assignments.next()?, assignments.next()) else { return None };
    let names_it = |binding: regex::Match| {
        binding
            .as_str()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|it| it == expression)
    };
    if &only[2] != "=" || OTHER_BINDING.find_iter(text).any(names_it) {
        return None;
    }
    literal(only[3].trim())
}

fn literal(expression: &str) -> Option<String> {
    let found = LITERAL.captures(expression)?;
    Some(found.get(1).or(found.get(2))?.as_str().replace(r"\\", r"\"))
}
