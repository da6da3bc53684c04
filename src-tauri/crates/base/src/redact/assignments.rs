//! Finds the values that stand under a secret's name, in settings, code, markup and command lines.

use std::ops::Range;

use super::names::{NameKind, STEM_SEARCHER};
use super::separators::value_after;
use super::value_bounds::{
    Delimiter, follows_closing_quote, is_expression, is_identifier, is_member_or_reference,
};
use super::values::{self, Syntax};
use super::{Scope, cookies, is_among, run_length};

const LONGEST_NAME: usize = 100;
/// A value is judged by what stands this near its name, which keeps the search linear.
pub const LOOKAHEAD: usize = 256;

/// What precedes the credential in an `Authorization` header.
const SCHEMES: &str = "apikey basic bearer bot digest key negotiate ntlm oauth ssws token";
const SESSIONS_AND_SIGNATURES: &str =
    "jsessionid session session_id sessionid sig signature x-amz-signature x-goog-signature";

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

pub struct Name<'a> {
    pub text: &'a [u8],
    pub before: &'a [u8],
}

/// A value that may be a secret.
#[derive(Clone, Copy)]
pub struct Value {
    pub start: usize,
    pub delimiter: Delimiter,
    pub syntax: Syntax,
}

impl Name<'_> {
    pub fn end(&self) -> usize {
        self.before.len() + self.text.len()
    }

    fn kind(&self, value: &Value) -> Option<NameKind> {
        let name = str::from_utf8(self.text).ok()?;
        // Elsewhere these name checksums and conversations.
        let is_tight =
            matches!(value.syntax, Syntax::Query | Syntax::Setting | Syntax::BareSetting)
                && value.start == self.end() + 1;
        if is_tight && is_among(self.text, SESSIONS_AND_SIGNATURES) {
            return Some(NameKind::Key);
        }
        // The user's name in a URL, whose password ends at the `@`.
        if self.before.ends_with(b"://") {
            return None;
        }
        // A test runner's verdict, or the end of a file's path or of a sentence.
        let is_other = name == "PASS" || name.ends_with('.') || self.before.ends_with(b"/");
        if is_other && value.syntax != Syntax::Setting {
            return None;
        }
        let is_in_prose = name.eq_ignore_ascii_case("key")
            && is_among(self.previous_word(), "api access secret license");
        if is_in_prose { Some(NameKind::Credential) } else { NameKind::of(name) }
    }

    fn previous_word(&self) -> &[u8] {
        let before = self.before.strip_suffix(b" ").unwrap_or_default();
        let length = before.iter().rev().take(16).take_while(|it| it.is_ascii_alphabetic()).count();
        &before[before.len() - length..]
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with(b"-") && !self.before.last().is_some_and(|it| is_identifier(*it))
    }

    pub fn is_variable(&self) -> bool {
        !self.text.iter().any(|byte| byte.is_ascii_lowercase() || *byte == b'.')
    }

    pub fn is_header(&self) -> bool {
        let is_custom = self.text.starts_with(b"x-") || self.text.starts_with(b"X-");
        is_custom || self.text.eq_ignore_ascii_case(b"private-token")
    }

    /// `<name` or `<namespace:name`.
    pub fn is_tag(&self) -> bool {
        let before = self.before.strip_suffix(b":").map_or(self.before, |before| {
            let namespace =
                before.iter().rev().take(16).take_while(|it| it.is_ascii_alphanumeric());
            &before[..before.len() - namespace.count()]
        });
        before.ends_with(b"<")
    }

    pub fn begins_line(&self) -> bool {
        self.before.last().is_none_or(|byte| *byte == b'\n')
    }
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
