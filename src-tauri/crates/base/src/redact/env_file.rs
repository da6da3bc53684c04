//! Reads a `.env` file. Its dialects disagree on escapes and comments, and no library reads them
//! all, so a line gives each value that a program may have taken from it.

use super::unescape::Unescaped;
use super::values::is_distinctive;

pub struct Variable {
    pub name: String,
    pub value: String,
}

/// Reads each `NAME=value` line, also one that is commented out, and skips any other. A value of
/// several lines, such as a private key, gives one variable for each of them.
pub fn parse(text: &str) -> Vec<Variable> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = Vec::new();
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if let Some((name, value_start)) = assignment(line) {
            for reading in readings(&text[line_start + value_start..]) {
                // The markers around a key are no secret, and tell the reader what was masked.
                let parts = reading.lines().map(str::trim).filter(|it| !it.starts_with("-----"));
                variables.extend(parts.map(|it| Variable { name: name.into(), value: it.into() }));
            }
        }
        line_start += line.len();
    }
    variables
}

/// The name that a line sets, and where in the line its value begins.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let is_one_word = |text: &str| text.split_whitespace().count() == 1;
    let (before, after) = match line.split_once(": ") {
        Some((name, value)) if is_one_word(name) && !name.contains('=') => (name, value),
        _ => line.split_once('=')?,
    };
    let name = before.split_whitespace().last()?;
    Some((name, line.len() - after.trim_start_matches([' ', '\t']).len()))
}

/// The ways to read the value with which `rest` begins.
fn readings(rest: &str) -> Vec<String> {
    let line = rest.lines().next().unwrap_or_default();
    let Some(quote @ ('"' | '\'' | '`')) = line.chars().next() else {
        return unquoted_readings(line);
    };
    let written = quoted_value(&rest[1..], quote);
    let mut readings = vec![written.to_owned()];
    if let Some(unescaped) = Unescaped::of(written.as_bytes()) {
        readings.push(String::from_utf8_lossy(&unescaped.bytes).into_owned());
    }
    readings
}

/// The text up to the closing quote. On a later line, that counts only where it ends the line.
fn quoted_value(rest: &str, quote: char) -> &str {
    let first_line = rest.lines().next().unwrap_or_default();
    let is_escaped = |position: usize| {
        rest[..position].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
    };
    let mut quotes = rest.match_indices(quote).map(|(position, _)| position);
    if let Some(end) = quotes.find(|position| !is_escaped(*position)) {
        let after = rest[end + 1..].trim_start_matches([' ', '\t']);
        if end < first_line.len() || after.is_empty() || after.starts_with(['\n', '#']) {
            return &rest[..end];
        }
    }
    first_line.trim_end().trim_end_matches(quote)
}

fn unquoted_readings(line: &str) -> Vec<String> {
    let comment = [" #", "\t#"].iter().filter_map(|start| line.find(start)).min();
    let value = line[..comment.unwrap_or(line.len())].trim();
    let mut readings = vec![value.to_owned()];
    // Node ends a value at any `#`, and a shell at a blank or a semicolon.
    if let Some((start, _)) = value.split_once(['#', ' ', ';'])
        && is_distinctive(start)
    {
        readings.push(start.to_owned());
    }
    readings
}
