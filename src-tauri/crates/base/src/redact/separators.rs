//! What stands between a name and its value in settings, code, markup and command lines.

use super::bytes::{is_among, run_length};
use super::named_value::{LOOKAHEAD, Name, Value};
use super::value_bounds::{Delimiter, is_blank, is_identifier, is_quote, opening_quote};
use super::values::{self, Syntax};

/// Commands that take a variable's name and its value with only a space between them.
const SETTERS: [&str; 6] = ["ENV ", "ARG ", "setenv ", "setx ", "set -x ", "set -gx "];
/// How Go, Visual Basic, C# and R go on after a name and a space.
const DECLARATIONS: [&str; 4] = ["string =", "As String =", "{ get; set; } =", "<- "];

/// Reads what joins a name to its value.
pub fn value_after(name: &Name, text: &[u8]) -> Option<Value> {
    let closing = run_length(&text[name.end()..], |byte| is_quote(byte) || b"[]*".contains(&byte));
    let is_quoted = text.get(name.end()).is_some_and(|byte| is_quote(*byte));
    let gap = run_length(&text[name.end() + closing..], is_blank);
    let position = name.end() + closing + gap;
    let quoted_from = |skipped: usize, syntax| {
        let value = value_at(text, position + skipped, syntax)?;
        matches!(value.delimiter, Delimiter::Quote(_)).then_some(Value { syntax, ..value })
    };
    if let Some(value) = labelled_value(text, position) {
        return Some(value);
    }
    match &text[position..] {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?' | b'+', b'=', ..] => {
            value_at(text, position + 2, Syntax::Bare)
        }
        [b':', b'-', ..] if name.before.ends_with(b"${") => {
            value_at(text, position + 2, Syntax::Setting)
        }
        [b'=', ..] => value_after_equals(name, text, position + 1, gap == 0),
        [b':', ..] => value_after_colon(name, text, position + 1),
        [b'|', b'|', b'=', ..] | [b'?', b'?', b'=', ..] => quoted_from(3, Syntax::Quoted),
        // The next cell of a table.
        [b'|', b' ', ..] => value_at(text, position + 1, Syntax::Nearby),
        [b'|', b'|', ..] | [b'?', b'?', ..] => quoted_from(2, Syntax::Quoted),
        [b',', ..] if is_quoted && name.is_flag() => quoted_from(1, Syntax::Setting),
        [b',', ..] if is_quoted && name.is_variable() => {
            let value = quoted_from(1, Syntax::Quoted)?;
            let content = &text[value.start..value.delimiter.value_end(text, value.start)];
            // Otherwise it is a list of names.
            content.iter().any(u8::is_ascii_lowercase).then_some(value)
        }
        [b',', ..] if is_quoted => quoted_from(1, Syntax::Nearby),
        [b'(', ..] | [b'{', b'"', ..] => quoted_from(1, Syntax::Nearby),
        [b'>', ..] if is_quoted || name.is_tag() => element_text(text, position + 1),
        [b'<', b'/', ..] => next_element_text(text, position),
        rest if gap > 0 && name.is_tag() => {
            let attributes = run_length(rest, |byte| !b"<>".contains(&byte));
            rest[attributes..]
                .starts_with(b">")
                .then(|| element_text(text, position + attributes + 1))?
        }
        _ if gap > 0 => value_after_space(name, text, position),
        _ => None,
    }
}

/// The value that begins at `position` or after some blanks. One in quotes is no code.
fn value_at(text: &[u8], position: usize, syntax: Syntax) -> Option<Value> {
    let start = position + run_length(text.get(position..)?, is_blank);
    let is_bare = matches!(syntax, Syntax::Bare | Syntax::BareSetting);
    let Some((opening, quote)) = opening_quote(&text[start..]) else {
        if is_bare && let Some(wrapper) = wrapper_length(&text[start..]) {
            return value_at(text, start + wrapper, Syntax::Nearby);
        }
        return Some(Value { start, delimiter: Delimiter::Word, syntax });
    };
    let syntax = if is_bare { Syntax::Quoted } else { syntax };
    // A shell runs what stands in backquotes.
    let is_substitution = quote == b'`' && syntax == Syntax::Setting;
    let delimiter = Delimiter::Quote(quote);
    (!is_substitution).then_some(Value { start: start + opening, delimiter, syntax })
}

/// How long what leads up to a value is: a line break, YAML's `&anchor`, or a call such as
/// `SecretStr(` before a string.
fn wrapper_length(bytes: &[u8]) -> Option<usize> {
    let spaces_at = |start: usize| run_length(&bytes[start..], |byte| byte.is_ascii_whitespace());
    let word = run_length(bytes, |byte| is_identifier(byte) || b".:[]&!".contains(&byte));
    match (&bytes[..word], bytes.get(word)?) {
        ([], b'\r' | b'\n') => {
            let length = spaces_at(0);
            is_blank(bytes[length - 1]).then_some(length)
        }
        ([b'&', ..] | [b'!', b'!', ..], b' ') if bytes.get(word + 1)?.is_ascii_alphanumeric() => {
            Some(word)
        }
        (_, b'(') => {
            let length = word + 1 + spaces_at(word + 1);
            opening_quote(&bytes[length..]).map(|_| length)
        }
        _ => None,
    }
}

/// `name="password" value="x"` in XML, and the same pair in JSON or YAML.
fn labelled_value(text: &[u8], position: usize) -> Option<Value> {
    let is_gap = |byte: u8| byte.is_ascii_whitespace() || is_quote(byte) || b",{".contains(&byte);
    let label = position + run_length(&text[position..], is_gap);
    let label_end = label + run_length(&text[label..], is_identifier);
    let is_labelled = match text[label..label_end].to_ascii_lowercase().as_slice() {
        b"value" => true,
        // A `meta` element, and a variable of Terraform.
        b"content" => text[label_end..].starts_with(b"=\""),
        b"default" => text[label_end..].trim_ascii_start().starts_with(b"= \""),
        _ => false,
    };
    if !is_labelled {
        return None;
    }
    let separator = label_end + run_length(&text[label_end..], is_gap);
    matches!(text.get(separator)?, b':' | b'=')
        .then(|| value_at(text, separator + 1, syntax_of_line(text, separator + 1)))?
}

fn value_after_equals(name: &Name, text: &[u8], start: usize, is_tight: bool) -> Option<Value> {
    let is_tight = is_tight && !text.get(start).is_some_and(|byte| is_blank(*byte));
    if !is_tight {
        // In an INI file a name begins its line. In code it is mostly indented.
        let syntax = if name.begins_line() { syntax_of_line(text, start) } else { Syntax::Bare };
        // After `NAME= ` a shell takes the next word for a command.
        let may_be_empty = name.is_variable() && text[name.end()] == b'=';
        return value_at(text, start, if may_be_empty { Syntax::Nearby } else { syntax });
    }
    let is_quoted = opening_quote(&text[start..]).is_some();
    if matches!(name.before.last(), Some(b'?' | b'&')) && !is_quoted {
        return Some(Value { start, delimiter: Delimiter::Parameter, syntax: Syntax::Query });
    }
    let is_in_connection_string = name.before.ends_with(b";") && name.text[0].is_ascii_uppercase();
    if name.is_variable() || name.is_flag() || is_in_connection_string {
        return value_at(text, start, Syntax::Setting);
    }
    let end = Delimiter::Word.value_end(text, start);
    let is_argument = matches!(text.get(end), Some(b',' | b')' | b'}'));
    value_at(text, start, if is_argument { Syntax::Bare } else { Syntax::BareSetting })
}

fn value_after_colon(name: &Name, text: &[u8], start: usize) -> Option<Value> {
    // Markdown's `**Password:** x`.
    let start = start + if text[start..].starts_with(b"** ") { 2 } else { 0 };
    if let Some(value) = value_after_type(text, start).or_else(|| yaml_block(text, start)) {
        return Some(value);
    }
    let has_space = text.get(start).is_some_and(|byte| is_blank(*byte));
    let syntax = if name.is_header() {
        Syntax::Setting
    } else if has_space {
        syntax_of_line(text, start)
    } else {
        Syntax::Bare
    };
    value_at(text, start, syntax)
}

fn value_after_space(name: &Name, text: &[u8], start: usize) -> Option<Value> {
    let follows_setter = SETTERS.iter().any(|setter| name.before.ends_with(setter.as_bytes()));
    if name.is_flag() || follows_setter {
        let value = value_at(text, start, Syntax::Setting)?;
        // The next flag, or a placeholder in a command's help.
        let word = &text[start..Delimiter::Word.value_end(text, start)];
        let is_help = !word.is_empty() && word.iter().all(|it| matches!(it, b'A'..=b'Z' | b'_'));
        return (!word.starts_with(b"-") && !is_help).then_some(value);
    }
    if let Some(lead) = DECLARATIONS.iter().find(|it| text[start..].starts_with(it.as_bytes())) {
        return value_at(text, start + lead.len(), Syntax::Bare);
    }
    let verb =
        ["is: ", "is ", "to "].into_iter().find(|it| text[start..].starts_with(it.as_bytes()));
    let value = value_at(text, start + verb.map_or(0, str::len), Syntax::Nearby)?;
    // C's `#define PASSWORD "x"` and SQL's `PASSWORD 'x'`.
    let is_definition = name.is_variable() && matches!(text.get(start), Some(b'"' | b'\''));
    Some(if is_definition { Value { syntax: Syntax::Quoted, ..value } } else { value })
}

/// The string in `api_key: Optional[str] = "x"`.
fn value_after_type(text: &[u8], start: usize) -> Option<Value> {
    let equals = start + annotation_length(&text[start..]);
    let annotation = text[start..equals].trim_ascii();
    let has_one_word = annotation.iter().any(|byte| b"|&[<".contains(byte));
    let is_type = !annotation.starts_with(b"'") && (has_one_word || !annotation.contains(&b' '));
    if !is_type || !text[equals..].starts_with(b"=") || values::looks_random(annotation) {
        return None;
    }
    let value = value_at(text, equals + 1, Syntax::Bare)?;
    let is_spaced = text[equals + 1..].starts_with(b" ") && text[..equals].ends_with(b" ");
    let has_content = text.get(value.start).is_some_and(u8::is_ascii_alphanumeric);
    (is_spaced || (value.syntax == Syntax::Quoted && has_content)).then_some(value)
}

/// Within brackets, a type may also hold a list or a call, as `Annotated[str, Field()]` does.
fn annotation_length(bytes: &[u8]) -> usize {
    let mut open_brackets = 0;
    for (position, &byte) in bytes.iter().enumerate() {
        match byte {
            b'[' | b'<' => open_brackets += 1,
            b']' | b'>' => open_brackets -= 1,
            b',' | b'(' | b')' if open_brackets > 0 => {}
            _ if is_identifier(byte) || b" &'|?.:".contains(&byte) => {}
            _ => return position,
        }
    }
    bytes.len()
}

/// The indented lines after `name: |` or `name: >-`.
fn yaml_block(text: &[u8], start: usize) -> Option<Value> {
    let line_length = run_length(&text[start..], |byte| byte != b'\n');
    if !is_among(text[start..start + line_length].trim_ascii(), "| |- |+ > >- >+") {
        return None;
    }
    let next_line = start + line_length + 1;
    let spaces = run_length(text.get(next_line..)?, is_blank);
    let delimiter = Delimiter::Indent(spaces);
    (spaces > 0).then_some(Value { start: next_line + spaces, delimiter, syntax: Syntax::Quoted })
}

fn element_text(text: &[u8], position: usize) -> Option<Value> {
    let mut start = position + run_length(&text[position..], |byte| byte.is_ascii_whitespace());
    if text[start..].starts_with(b"<![CDATA[") {
        start += "<![CDATA[".len();
    }
    let after = text[Delimiter::Tag.value_end(text, start)..].trim_ascii_start();
    let is_cut_off = after.is_empty() && text.len() - start > LOOKAHEAD / 2;
    let is_closed = after.starts_with(b"</") || after.starts_with(b"]]>") || is_cut_off;
    is_closed.then_some(Value { start, delimiter: Delimiter::Tag, syntax: Syntax::Quoted })
}

/// The value after `password</name>` in XML, or after `password</key>` in a property list.
fn next_element_text(text: &[u8], position: usize) -> Option<Value> {
    let rest = &text[position..];
    let rest = rest.strip_prefix(b"</key>").or(rest.strip_prefix(b"</name>"))?.trim_ascii_start();
    let rest = rest.strip_prefix(b"<string>").or(rest.strip_prefix(b"<value>"))?;
    element_text(text, text.len() - rest.len())
}

/// A word that is the last thing on its line is written as in a file of settings.
fn syntax_of_line(text: &[u8], position: usize) -> Syntax {
    let start = position + run_length(&text[position..], is_blank);
    let end = Delimiter::Word.value_end(text, start);
    match text[end + run_length(&text[end..], is_blank)..] {
        [] | [b'\r' | b'\n' | b'#', ..] => Syntax::BareSetting,
        _ => Syntax::Bare,
    }
}
