//! A name in a text, and the value that stands under it.

use super::bytes::is_among;
use super::names::NameKind;
use super::value_bounds::{Delimiter, is_identifier};
use super::values::Syntax;

/// A value is judged by what stands this near its name, which keeps the search linear.
pub const LOOKAHEAD: usize = 256;

const SESSIONS_AND_SIGNATURES: &str =
    "jsessionid session session_id sessionid sig signature x-amz-signature x-goog-signature";

/// A name that may be a secret's, with all the text before it.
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

    pub fn kind(&self, value: &Value) -> Option<NameKind> {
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
