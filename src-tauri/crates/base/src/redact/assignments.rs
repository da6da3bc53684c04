//! Finds the values that stand under a secret's name, in settings, code, markup and command lines.

use std::ops::Range;

use super::bytes::{is_among, run_length};
use super::named_value::{LOOKAHEAD, Name, Value};
use super::names::{NameKind, STEM_SEARCHER};
use super::scope::Scope;
use super::separators::value_after;
use super::value_bounds::{
    Delimiter, follows_closing_quote, is_expression, is_identifier, is_member_or_reference,
};
use super::values::{self, Syntax};
use super::{cookies, phrases};

const LONGEST_NAME: usize = 100;

/// What precedes the credential in an `Authorization` header.
const SCHEMES: &str = "apikey basic bearer bot digest key negotiate ntlm oauth ssws token";

pub fn find(text: &[u8], scope: Scope) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let mut searched = 0;
    for stem in STEM_SEARCHER.find_iter(text) {
        if stem.start() < searched {
            continue;
        }
        let before = text[searched..stem.start()].iter().rev();
        let start = stem.start() - before.take_while(|byte| is_in_name(**byte)).count();
        searched = stem.end() + run_length(&text[stem.end()..], is_in_name);
        if searched - start > LONGEST_NAME {
            continue;
        }
        let near = &text[..text.len().min(searched + LOOKAHEAD)];
        let name = Name { before: &text[..start], text: &text[start..searched] };
        let Some(value) = value_after(&name, near) else { continue };
        let Some(kind) = name.kind(&value) else { continue };
        let found = secrets_in_value(text, near, &name, kind, value, scope);
        searched = found.last().map_or(searched, |last| last.end);
        places.extend(found);
    }
    places
}

fn is_in_name(byte: u8) -> bool {
    is_identifier(byte) || byte == b'-' || byte == b'.'
}

/// Judges `value` by its part within `near`, and gives the whole of it within `text`.
fn secrets_in_value(
    text: &[u8],
    near: &[u8],
    name: &Name,
    kind: NameKind,
    mut value: Value,
    scope: Scope,
) -> Vec<Range<usize>> {
    if kind == NameKind::Cookie && !cookies::find(near, value.start).is_empty() {
        return cookies::find(text, value.start);
    }
    if let Some(phrase) = phrases::find(near, name, kind, value, scope) {
        let is_cut_off = near[phrase.end..].trim_ascii().is_empty();
        let rest = run_length(&text[phrase.end..], |byte| is_cut_off && !b"\r\n".contains(&byte));
        let whole = phrase.start..phrase.end + text[phrase.end..][..rest].trim_ascii_end().len();
        return vec![whole];
    }
    let kind = skip_scheme(near, kind, &mut value);
    let place = value.start..value.delimiter.value_end(near, value.start);
    let content = &near[place.clone()];
    let is_code = match value.delimiter {
        Delimiter::Quote(_) => follows_closing_quote(content),
        Delimiter::Word if value.syntax == Syntax::Setting => is_expression(near, &place),
        Delimiter::Word => is_expression(near, &place) || is_member_or_reference(content),
        Delimiter::Tag | Delimiter::Indent(_) | Delimiter::Parameter => false,
    };
    let is_named_in_protocol = scope == Scope::Protocol
        && kind.is_telling()
        && is_surely_assigned(kind, value.syntax)
        && !values::is_placeholder(content);
    if is_code
        || !(is_named_in_protocol || values::is_secret(name.text, kind, value.syntax, content))
    {
        return Vec::new();
    }
    let whole = value.start..value.delimiter.value_end(text, value.start);
    vec![whole]
}

/// "Invalid token: try again" is a message, also in a protocol.
fn is_surely_assigned(kind: NameKind, syntax: Syntax) -> bool {
    match syntax {
        Syntax::Setting | Syntax::Query | Syntax::Quoted => true,
        Syntax::Bare | Syntax::BareSetting => kind == NameKind::Credential,
        Syntax::Nearby => false,
    }
}

/// Moves `value` past a scheme such as `Bearer`, which makes what follows a credential.
fn skip_scheme(text: &[u8], kind: NameKind, value: &mut Value) -> NameKind {
    let rest = &text[value.start..];
    let scheme = &rest[..run_length(rest, |byte| byte.is_ascii_alphabetic())];
    let has_scheme = rest[scheme.len()..].starts_with(b" ") && is_among(scheme, SCHEMES);
    let is_header = kind == NameKind::Authorization || scheme.eq_ignore_ascii_case(b"bearer");
    if !has_scheme || !is_header {
        return kind;
    }
    let syntax = if value.syntax == Syntax::Nearby { Syntax::Nearby } else { Syntax::Setting };
    *value = Value { start: value.start + scheme.len() + 1, delimiter: Delimiter::Word, syntax };
    NameKind::Credential
}
