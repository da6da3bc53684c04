//! Likely secrets. A copy for others must hide more of them than a log on this machine does.

use std::sync::LazyLock;

use perigee_base::redact;
use regex::{Captures, Regex};

pub const MASK: &str = "[REDACTED]";

/// A literal under a secret's name, in code or in a file of settings: quoted, or ending its line.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    let name = "(?i:pass(?:word|wd|phrase)|secret|(?:api|access|secret)[_-]?key\
                |(?:api|access|auth|refresh)[_-]?token)";
    let is = r#"\\?["']?[ \t]*[:=][ \t]*"#;
    let quoted = r#"\\?["']([^\s"'\\$\[{<][^\s"'\\]{3,})\\?["']"#;
    let bare = r#"([^\s"'\\$\[{<(=][^\s"'\\,;()]{5,})[ \t\r]*(?m:$)"#;
    Regex::new(&format!("{name}{is}(?:{quoted}|{bare})")).expect("a valid pattern")
});

pub fn masked(text: &str) -> String {
    let mask = |found: &Captures| {
        let all = found.get_match();
        // Without a digit, a bare word is more likely a type or a variable.
        let bare = found.get(2).filter(|bare| has_digit(bare.as_str()));
        let mut text = all.as_str().to_owned();
        if let Some(value) = found.get(1).or(bare) {
            text.replace_range(value.start() - all.start()..value.end() - all.start(), MASK);
        }
        text
    };
    ASSIGNED.replace_all(&redact::secrets(text), mask).into_owned()
}

/// What [`masked`] takes out of `text`.
pub fn within(text: &str) -> Vec<&str> {
    let masked = masked(text);
    let mut kept = masked.split(MASK);
    let mut rest = kept.next().and_then(|start| text.strip_prefix(start)).unwrap_or_default();
    let found = kept.map_while(|next| {
        let secret;
        (secret, rest) = if next.is_empty() { (rest, "") } else { rest.split_once(next)? };
        Some(secret)
    });
    found.collect()
}

pub fn is_named_by(key: &str) -> bool {
    !redact::secrets(&format!("{}=x", key.to_uppercase())).ends_with('x')
}

/// Whether a secret is so unlike a word or a number that it can be masked wherever it occurs.
pub fn is_distinct(secret: &str) -> bool {
    secret.len() >= 8
        && has_digit(secret)
        && secret.contains(char::is_alphabetic)
        && !secret.contains(char::is_whitespace)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
