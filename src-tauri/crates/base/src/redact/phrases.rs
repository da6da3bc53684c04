//! Finds a password of several words that stands without quotes, as in YAML, INI and `.env` files.

use std::ops::Range;

use super::bytes::{contains, is_among, run_length};
use super::expansions::is_program;
use super::named_value::{Name, Value};
use super::names::NameKind;
use super::scope::Scope;
use super::value_bounds::{Delimiter, is_blank, is_quote};
use super::values::{Syntax, is_placeholder, looks_random};

/// The words with which an expression or a type begins.
const KEYWORDS: &str = "async await bool char function if int lambda new none not null optional \
    readonly str string text try typeof varchar yield";
/// The words that may follow the first of an expression.
const OPERATORS: &str = "and as if or unless";
/// One of these makes a message or a description of the words after a colon.
const WORDS_OF_MESSAGES: &str = "account again argument authenticate authentication blank cannot \
    can't characters connect connection database default denied does empty encrypt encrypted enter \
    error expected expired failed field found given hash hashed incorrect invalid length match \
    mismatch missing must none ok optional parameter passed please provided required see server \
    should skipped specified stored string too unchanged unknown use used user user's username \
    valid value was wrong";

/// The words from the start of `value` to the end of its line, if they are a passphrase.
pub fn find(
    text: &[u8],
    name: &Name,
    kind: NameKind,
    value: Value,
    scope: Scope,
) -> Option<Range<usize>> {
    let is_password = kind == NameKind::Password
        || (kind == NameKind::PasswordAbbreviation && name.text.len() > "pass".len());
    let is_named_phrase = contains(name.text, "phrase") || contains(name.text, "mnemonic");
    let is_assigned = value.delimiter == Delimiter::Word && value.syntax != Syntax::Nearby;
    if !is_password || !is_assigned || name.is_flag() || !(is_named_phrase || opens_setting(name)) {
        return None;
    }
    let phrase = phrase_at(&text[value.start..], name.before.ends_with(b";"))?;
    let words: Vec<&[u8]> =
        phrase.split(|byte| is_blank(*byte)).filter(|word| !word.is_empty()).collect();
    if words.len() < 2 || is_placeholder(phrase) || looks_random(words[0]) || is_code(&words) {
        return None;
    }
    let separator = &text[name.end()..value.start];
    let is_other = match separator.trim_ascii() {
        b"=" if separator.len() == 1 => is_program(words[1]),
        b"=" => is_among(words[1], OPERATORS) && matches!(words.len(), 3 | 5),
        b":" | b":**" => is_message(&words) || (words.len() == 3 && words[1] == b"as"),
        // Docker's older form.
        b"" => !name.before.ends_with(b"ENV "),
        _ => true,
    };
    let may_run = scope == Scope::Command && !is_written_to_file(name);
    (!is_other && !may_run).then_some(value.start..value.start + phrase.len())
}

/// Whether only a margin precedes the name: an indent, a line number, a diff's sign or a quote.
fn opens_setting(name: &Name) -> bool {
    let blanks = name.before.iter().rev().take_while(|byte| is_blank(**byte)).count();
    let margin = &name.before[..name.before.len() - blanks];
    let is_word = |byte: &u8| byte.is_ascii_alphabetic() || b"(,.=]\\".contains(byte);
    !margin.last().is_some_and(is_word)
        || ["export", "set", "ENV"].iter().any(|word| margin.ends_with(word.as_bytes()))
}

/// Whether a command has the name in text that `echo`, `printf` or `cat` writes.
fn is_written_to_file(name: &Name) -> bool {
    const NEAR: usize = 2000;
    let before = &name.before[name.before.len().saturating_sub(NEAR)..];
    let is_echoed = before.split_last().is_some_and(|(quote, command)| {
        is_quote(*quote) && (command.ends_with(b"echo ") || command.ends_with(b"printf "))
    });
    let mut open_document: Option<&[u8]> = None;
    for line in before.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii) {
        if let Some(opening) = open_document {
            let mut words = opening.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            if !line.is_empty() && words.any(|word| word == line) {
                open_document = None;
            }
        } else if line.starts_with(b"cat ") && contains(line, "<<") && !line.contains(&b'|') {
            open_document = Some(line);
        }
    }
    is_echoed || open_document.is_some()
}

/// What `rest` holds up to the end of its line, a comment, or the quote that closes the text.
fn phrase_at(rest: &[u8], ends_at_semicolon: bool) -> Option<&[u8]> {
    let mut end = rest.len();
    for position in 1..rest.len() {
        let follows_blank = is_blank(rest[position - 1]);
        let precedes_word = rest.get(position + 1).is_some_and(u8::is_ascii_alphanumeric);
        let ends_here = match rest[position] {
            b'\r' | b'\n' => true,
            b'#' => follows_blank && !rest.get(position + 1).is_some_and(u8::is_ascii_digit),
            b';' => follows_blank || ends_at_semicolon,
            byte if is_quote(byte) && follows_blank => return None,
            byte => is_quote(byte) && !precedes_word,
        };
        if ends_here {
            end = position;
            break;
        }
    }
    Some(rest[..end].trim_ascii_end())
}

/// Whether the words are an expression or a command, going by their signs and their first.
fn is_code(words: &[&[u8]]) -> bool {
    let is_in_word = |byte: u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"!#$%&'*+,-.?@^~".contains(&byte)
    };
    let is_word = |word: &&[u8]| {
        let has_member = word.windows(2).any(|two| two[0] == b'.' && two[1].is_ascii_alphabetic());
        run_length(word, is_in_word) == word.len()
            && word.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
            && !word.starts_with(b"-")
            && !has_member
    };
    let ends_with_comma = words.last().is_some_and(|last| last.ends_with(b","));
    !words.iter().all(is_word) || ends_with_comma || is_among(words[0], KEYWORDS)
}

/// As "too short", or "The password to sign in with".
fn is_message(words: &[&[u8]]) -> bool {
    let has = |wanted: &str| {
        let mut parts = words.iter().flat_map(|word| word.split(|byte| b",.!?".contains(byte)));
        parts.any(|part| is_among(part, wanted))
    };
    let is_capitalised = words[0].first().is_some_and(u8::is_ascii_uppercase);
    let is_described = is_capitalised || is_among(words[0], "a an the password secret");
    let is_about_secrets = has("credentials key passphrase password secret token");
    let is_sentence = is_capitalised && words.last().is_some_and(|last| last.ends_with(b"."));
    has(WORDS_OF_MESSAGES)
        || is_among(words[0], "is no")
        || (!has("i my") && (is_sentence || (is_described && is_about_secrets)))
}
