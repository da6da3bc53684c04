//! Where a value begins and ends.

use std::ops::Range;

use super::bytes::{contains, run_length};
use super::expansions::has_expansion;
use super::values::{looks_random, names_a_secret};

/// How a value is set off from what surrounds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Quote(u8),
    /// The end tag of an XML element.
    Tag,
    /// The end of YAML's indented block, whose lines begin with this many spaces.
    Indent(usize),
    /// The next parameter of a URL.
    Parameter,
    /// The end of a word.
    Word,
}

impl Delimiter {
    /// Where the value that begins at `start` ends.
    pub fn value_end(self, text: &[u8], start: usize) -> usize {
        let rest = &text[start..];
        let length = match self {
            Self::Quote(quote) => quoted_length(rest, quote),
            Self::Tag => run_length(rest, |byte| !b"<]\r\n".contains(&byte)),
            Self::Indent(spaces) => block_length(rest, spaces),
            Self::Parameter => {
                run_length(rest, |byte| byte.is_ascii_graphic() && !b"&#\"'`<>\\)".contains(&byte))
            }
            Self::Word => word_length(rest),
        };
        start + length
    }
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// If `bytes` begins with a string, how long its opening is, as 2 for `b"`, and its quote.
pub fn opening_quote(bytes: &[u8]) -> Option<(usize, u8)> {
    match *bytes {
        [first, second, third, ..] if is_quote(first) && first == second && first == third => {
            Some((3, first))
        }
        [quote, ..] if is_quote(quote) => Some((1, quote)),
        [b'b' | b'r' | b'u' | b'f' | b'L' | b'@' | b'[', quote @ (b'"' | b'\''), ..] => {
            Some((2, quote))
        }
        _ => None,
    }
}

/// Whether the quote before `value` ends a string rather than begins one, as in `"key=" + key`.
pub fn follows_closing_quote(value: &[u8]) -> bool {
    let continues_code = value.first().is_some_and(|byte| b" \t,;.+)]}>:".contains(byte));
    continues_code && (value.contains(&b' ') || !looks_random(value))
}

/// Up to the closing quote, or to the end of the line if the text was cut short.
fn quoted_length(bytes: &[u8], quote: u8) -> usize {
    let mut is_escaped = false;
    for (position, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' || byte == b'\r' || (byte == quote && !is_escaped) {
            return position;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    bytes.len()
}

fn block_length(bytes: &[u8], spaces: usize) -> usize {
    let mut length = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        if length > 0 && run_length(line, is_blank) < spaces {
            break;
        }
        length += line.len();
    }
    bytes[..length].trim_ascii_end().len()
}

/// A password may hold any sign, so a sign ends the word only where something else clearly begins.
fn word_length(bytes: &[u8]) -> usize {
    let mut open_brackets = 0_usize;
    for (position, &byte) in bytes.iter().enumerate() {
        let after = &bytes[position + 1..];
        let ends_here = match byte {
            b'(' | b'[' | b'{' => {
                open_brackets += 1;
                false
            }
            b')' | b']' | b'}' if open_brackets > 0 => {
                open_brackets -= 1;
                false
            }
            b')' | b']' | b'}' => !after.first().is_some_and(u8::is_ascii_alphanumeric),
            b'\\' => after.first().is_none_or(|next| b"nrt\"'\\\r\n".contains(next)),
            b'\'' | b'`' => position == 0 || !after.first().is_some_and(u8::is_ascii_alphanumeric),
            b'<' => after.starts_with(b"/"),
            b',' | b';' | b'&' | b'|' | b'>' => !continues_password(byte, after),
            _ => byte.is_ascii_whitespace() || byte.is_ascii_control() || is_quote(byte),
        };
        if ends_here {
            return position;
        }
    }
    bytes.len()
}

/// Whether what follows `separator` is more of a password, and not the next setting or command.
/// A person who approves a command must still see all that it runs.
fn continues_password(separator: u8, after: &[u8]) -> bool {
    let near = &after[..after.len().min(48)];
    let name = run_length(near, |byte| is_identifier(byte) || b" -.".contains(&byte));
    let piece = &near[..run_length(near, |byte| byte.is_ascii_graphic() && !is_quote(byte))];
    let is_next_setting = !near[..name].ends_with(b" ")
        && matches!(near.get(name), Some(b'=' | b':'))
        && (separator == b';' || !near[..name].contains(&b' '));
    let is_command = (!b"&,".contains(&separator) && piece.iter().all(u8::is_ascii_lowercase))
        || piece.contains(&b'/')
        || has_expansion(piece);
    let begins_well = piece.first().is_some_and(|byte| !b"&|>,;)]}\\".contains(byte));
    begins_well && !is_next_setting && !is_command
}

/// Whether the word at `value` begins an expression: a call, an index, a generic type or a path.
pub fn is_expression(text: &[u8], value: &Range<usize>) -> bool {
    let rest = &text[value.start..];
    let line = &rest[..run_length(rest, |byte| byte != b'\n')];
    let operators = run_length(line, |byte| b"&*!@#$-+:".contains(&byte));
    let path = run_length(&line[operators..], |byte| is_identifier(byte) || b".$".contains(&byte));
    let after_path = &line[operators + path..];
    // In code, no letter or digit follows the brackets of a call or an index, as in `ab(c)12`.
    let goes_on = |three: &[u8]| {
        three[0].is_ascii_alphanumeric()
            && b")]>".contains(&three[1])
            && three[2].is_ascii_alphanumeric()
    };
    if path > 0 && text[value.clone()].windows(3).any(goes_on) {
        return false;
    }
    let word = &text[value.clone()];
    let is_call = word.ends_with(b"$(") || contains(word, ".$(") || contains(word, "$()");
    if contains(word, "$(") && !is_call && !has_expansion(word) {
        return false;
    }
    let is_closed = |closing: u8| {
        after_path.contains(&closing)
            || after_path.trim_ascii_end().last().is_some_and(|last| b"([{,".contains(last))
    };
    match after_path {
        [b'(', ..] | [b'!', b'(', ..] => is_closed(b')'),
        [b'[', ..] | [b'!', b'[', ..] => is_closed(b']'),
        [b'{', ..] => path == 0 && !text[value.clone()].ends_with(b"}"),
        [b'<', ..] => is_closed(b'>'),
        [b':', b':', ..] | [b'/', b'*', ..] | [b'-', b'>', ..] | [b'?' | b'!', b'.', ..] => true,
        _ => false,
    }
}

/// Whether `word` reads a variable, as `self.password`, `&key`, `*secret` and `@token` do.
pub fn is_member_or_reference(word: &[u8]) -> bool {
    let operators = run_length(word, |byte| b"&*!@:".contains(&byte));
    let path = &word[operators..];
    let path = path.strip_suffix(b"!").or(path.strip_suffix(b"?")).unwrap_or(path);
    let is_name = |part: &[u8]| part.iter().all(|byte| is_identifier(*byte)) && !looks_random(part);
    let first = path.split(|byte| *byte == b'.').next().unwrap_or_default();
    let ends_as_a_password = path.last().is_some_and(u8::is_ascii_digit) && !names_a_secret(path);
    (operators > 0 || (path.contains(&b'.') && !path.ends_with(b".")))
        && !ends_as_a_password
        && !first.iter().any(u8::is_ascii_digit)
        && path.split(|byte| *byte == b'.').all(is_name)
}
