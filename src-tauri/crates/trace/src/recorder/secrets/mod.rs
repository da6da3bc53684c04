//! Takes credentials out of a call before it is written.
//!
//! A trace is there to show what the model was sent, so in the conversation itself only what is
//! surely a credential goes. Around it, a telling name is enough.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use perigee_antigravity::cloud::CONVERSATION_FIELDS;
use regex::bytes::{Captures, Regex, RegexBuilder};
use serde_json::{Map, Value};

use super::body::{from_hex, to_hex};
use crate::{Call, Headers};

const MASK: &str = "[REDACTED]";

/// A shorter value that stood under a secret's name may be a placeholder or an ordinary word.
const SHORTEST_LEARNT: usize = 12;
const SHORTEST_REGISTERED: usize = 4;
/// Access tokens are renewed every hour, and the old ones expire.
const MOST_LEARNT: usize = 64;
/// A longer run of base64's digits is encoded data.
const LONGEST_WORD: usize = 128;

/// How the name of a credential ends, wherever it stands.
const CREDENTIAL: &str = "api[_-]?key|(?:[cx]srf|access|refresh|session|auth|bearer|bridge)[_-]?token\
    |(?:\\b|_)id[_-]?token|client[_-]?secret|secret[_-]?access[_-]?key|code[_-]?verifier";
/// The same outside the conversation.
const LIKELY: &str =
    r"\btoken|secret|password|private[_-]?key|authorization|\bcookie|jwt-assertion";

static CREDENTIAL_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i)(?:{CREDENTIAL})$")));
static LIKELY_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)(?:{LIKELY})$")));

/// In each pattern, the one group that matched is the secret.
static ANYWHERE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        pattern(r"(ya29\.[\w-][\w.-]{4,}[\w-]|AIza[\w-]{16,}|1//0[\w-]{30,}|GOCSPX-[\w-]{10,})"),
        // As `ps` shows it. A word or a name in code has no digit and no dash.
        pattern(r"(?:csrf|bridge)_token(?:=| +)(\w*[0-9-][\w-]{6,}|\w{6,}[0-9-][\w-]*)"),
    ]
});
static AROUND: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let name = format!("(?:{CREDENTIAL}|{LIKELY})");
    [
        pattern(r#"://([^\s/@"'?#]+)@"#),
        pattern(r"(?i)\b(?:bearer|authorization: *basic) +([\w+/~.=-]{8,})"),
        pattern(&format!(r#"(?i)(?:^|[?&])(?:key|code|[\w.-]*{name})=([^\s&#"']+)"#)),
        pattern(&format!(r#"(?i)--[\w-]*{name}(?:=| +)["']?([^\s"'-][^\s"']*)"#)),
        // JSON that was cut short or printed to a log, and a header in a log.
        pattern(&format!(
            r#"(?i){name}\\?["']? *[:=] *\\?["']([^"'\\]+)|(?:{CREDENTIAL})(?:: *|=)([\w+/~.=-]+)"#
        )),
    ]
});

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("a valid pattern")
}

/// Cleans one call. [`Secrets`] also carries what it learns on to later calls.
pub fn remove(call: &mut Call) {
    Secrets::default().remove(call);
}

/// The values that are known to be secret, and go wherever they occur.
#[derive(Default)]
pub struct Secrets {
    registered: Vec<Finder<'static>>,
    learnt: VecDeque<Finder<'static>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Conversation,
    Around,
}

impl Secrets {
    pub fn register(&mut self, value: &str) {
        if value.len() >= SHORTEST_REGISTERED && !self.knows(value.as_bytes()) {
            self.registered.push(Finder::new(value).into_owned());
        }
    }

    /// Replaces each secret by `[REDACTED]`. Doing it twice changes nothing more.
    pub fn remove(&mut self, call: &mut Call) {
        // A value may occur before the place that gives it away.
        if self.pass(call) {
            self.pass(call);
        }
    }

    /// Tells whether it learnt anything.
    fn pass(&mut self, call: &mut Call) -> bool {
        let newest = |this: &Self| this.learnt.back().map(|value| value.needle().to_vec());
        let before = newest(self);
        for headers in [&mut call.req_headers, &mut call.resp_headers].into_iter().flatten() {
            self.headers(headers);
        }
        let head = &mut call.head;
        let notes = [&mut head.host, &mut head.error, &mut head.incomplete];
        for text in notes.into_iter().flatten().chain([&mut head.endpoint]) {
            self.text(text, Place::Around);
        }
        for body in [&mut call.request, &mut call.response].into_iter().flatten() {
            match body.as_str().and_then(from_hex) {
                Some(bytes) => *body = to_hex(&self.bytes(&bytes, Place::Around)).into(),
                None => self.value(body, Place::Around),
            }
        }
        before != newest(self)
    }

    fn headers(&mut self, headers: &mut Headers) {
        for (name, value) in headers.iter_mut() {
            if name.eq_ignore_ascii_case("x-goog-auth-user") {
                self.mask(value, Place::Around);
            }
        }
        self.object(headers, Place::Around);
    }

    fn value(&mut self, value: &mut Value, place: Place) {
        match value {
            Value::String(text) => self.text(text, place),
            Value::Object(fields) => self.object(fields, place),
            Value::Array(items) => {
                // A command line: the secret follows its flag.
                let mut flagged = false;
                for item in items {
                    let flag = item.as_str().filter(|word| word.starts_with("--"));
                    if flagged && flag.is_none() {
                        self.mask(item, place);
                    }
                    let flag = item.as_str().filter(|word| word.starts_with("--"));
                    flagged = place == Place::Around && flag.is_some_and(|f| is_secret(f, place));
                    self.value(item, place);
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, fields: &mut Map<String, Value>, place: Place) {
        // Anywhere but at a token endpoint, `code` is a status or a program.
        let is_grant = place == Place::Around
            && ["grant_type", "grantType", "code_verifier", "codeVerifier"]
                .iter()
                .any(|name| fields.contains_key(*name));
        for (name, value) in fields.iter_mut() {
            if is_secret(name, place) || (is_grant && name == "code") {
                self.mask(value, place);
            }
            // antigravity-trace marks the fields of a delta.
            let inside = CONVERSATION_FIELDS.contains(&name.trim_matches(['*', '+', '-']));
            self.value(value, if inside { Place::Conversation } else { place });
        }
        let mut holds_secret = |name: &String| {
            matches!(self.bytes(name.as_bytes(), Place::Conversation), Cow::Owned(_))
        };
        if fields.keys().any(&mut holds_secret) {
            for (mut name, value) in std::mem::take(fields) {
                self.text(&mut name, Place::Conversation);
                fields.insert(name, value);
            }
        }
    }

    /// Only text goes: an object under a secret's name is a schema, or has named fields itself.
    fn mask(&mut self, value: &mut Value, place: Place) {
        match value {
            Value::String(text) if !text.is_empty() => {
                if place == Place::Around {
                    // What follows a scheme such as `Bearer`.
                    self.learn(text.rsplit(' ').next().unwrap_or(text).as_bytes());
                }
                *text = MASK.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item, place)),
            _ => {}
        }
    }

    fn text(&mut self, text: &mut String, place: Place) {
        if let Cow::Owned(clean) = self.bytes(text.as_bytes(), place) {
            *text = String::from_utf8_lossy(&clean).into_owned();
        }
    }

    fn bytes<'a>(&mut self, bytes: &'a [u8], place: Place) -> Cow<'a, [u8]> {
        let mut clean = Cow::Borrowed(bytes);
        for known in self.registered.iter().chain(&self.learnt) {
            let places = known.find_iter(&clean).map(|at| at..at + known.needle().len());
            if let Some(masked) = masked(&clean, places) {
                clean = Cow::Owned(masked);
            }
        }
        if is_encoded(bytes) {
            return clean;
        }
        let around = if place == Place::Around { AROUND.as_slice() } else { &[] };
        for rule in ANYWHERE.iter().chain(around) {
            if !rule.is_match(&clean) {
                continue;
            }
            let secret =
                |groups: Captures| groups.iter().skip(1).flatten().next().map(|m| m.range());
            let mut places: Vec<_> = rule.captures_iter(&clean).filter_map(secret).collect();
            places.retain(|found| !is_by_chance(&clean, found));
            if place == Place::Around {
                // Loose text may be prose or code, whose words have no digit.
                let values = places.iter().map(|found| &clean[found.clone()]);
                values.filter(|it| it.iter().any(u8::is_ascii_digit)).for_each(|it| self.learn(it));
            }
            if let Some(masked) = masked(&clean, places.into_iter()) {
                clean = Cow::Owned(masked);
            }
        }
        clean
    }

    fn learn(&mut self, value: &[u8]) {
        let is_masked = memchr::memmem::find(value, MASK.as_bytes()).is_some();
        if value.len() >= SHORTEST_LEARNT && !is_masked && !self.knows(value) {
            if self.learnt.len() == MOST_LEARNT {
                self.learnt.pop_front();
            }
            self.learnt.push_back(Finder::new(value).into_owned());
        }
    }

    fn knows(&self, value: &[u8]) -> bool {
        self.registered.iter().chain(&self.learnt).any(|known| known.needle() == value)
    }
}

fn is_secret(name: &str, place: Place) -> bool {
    CREDENTIAL_NAME.is_match(name.as_bytes())
        || (place == Place::Around && LIKELY_NAME.is_match(name.as_bytes()))
}

/// An image or a signature, in which any four letters turn up by chance.
fn is_encoded(bytes: &[u8]) -> bool {
    let digits = bytes.strip_suffix(b"==").or(bytes.strip_suffix(b"=")).unwrap_or(bytes);
    bytes.len() > LONGEST_WORD
        && digits.iter().all(|b| b.is_ascii_alphanumeric() || b"+/".contains(b))
}

/// Whether `found` lies within something encoded, such as a `data:` address in a page.
fn is_by_chance(bytes: &[u8], found: &Range<usize>) -> bool {
    found.start.checked_sub(LONGEST_WORD).is_some_and(|start| is_encoded(&bytes[start..found.end]))
}

/// `None` if there are no `places`.
fn masked(bytes: &[u8], places: impl Iterator<Item = Range<usize>>) -> Option<Vec<u8>> {
    let (mut clean, mut done) = (Vec::new(), 0);
    for place in places {
        clean.extend([&bytes[done..place.start], MASK.as_bytes()].into_iter().flatten());
        done = place.end;
    }
    (done > 0).then(|| [&clean, &bytes[done..]].concat())
}

#[cfg(test)]
mod tests;
