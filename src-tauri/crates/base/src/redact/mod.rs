//! Finds and masks secrets. Every text that Perigee stores, logs or hands on goes through here,
//! before it is cut, escaped or encoded.
//!
//! A secret is known by its exact value, by its shape, or by the name or command that it stands
//! beside. Code and prose stay readable, because the agent has to read its test failures.
//!
//! The rules are our own, because the kept sets, such as that of gitleaks, are made to scan commits
//! with few false alarms. They pass over short passwords, cookies and the passwords in URLs, take a
//! token only at its exact length, which a cut text lacks, and end a value at the first sign, which
//! would leave the rest of a password in view. What remains of use is their list of issuers, so the
//! prefixes in `tokens` were checked against it. Those need no regular expression to be compiled,
//! which matters to a process that lives for milliseconds.

mod assignments;
mod cookies;
mod env_file;
mod environment;
mod known;
mod names;
mod patterns;
mod separators;
#[cfg(test)]
mod tests;
mod tokens;
mod unescape;
mod value_bounds;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

pub use known::{KnownValues, encoded_forms};
pub use names::NameKind;
use unescape::Unescaped;
use values::Syntax;

/// What stands in a secret's place.
pub const MASK: &str = "[REDACTED]";

/// Enough for JSON in a JSON string in a log line.
const MOST_ESCAPE_LAYERS: usize = 3;

/// How much to take for a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Only the credentials of a Google sign-in, for text that must otherwise stay exact.
    SignIn,
    /// All that is likely a secret in code, settings and prose.
    Text,
    /// Also whatever has a telling name, for headers and addresses, which hold no code.
    Protocol,
}

/// The exact values that this process knows, beginning with those of its own variables.
static REMEMBERED: LazyLock<RwLock<KnownValues>> = LazyLock::new(|| {
    let mut known = KnownValues::default();
    for value in environment::secrets_of_process() {
        known.add(&value);
    }
    RwLock::new(known)
});

/// `text` with each secret replaced by `[REDACTED]`. Doing it twice changes nothing more.
pub fn secrets(text: &str) -> String {
    secrets_with(text, &KnownValues::default())
}

/// [`secrets`], with further exact values that hold only for this text.
pub fn secrets_with(text: &str, further: &KnownValues) -> String {
    let remembered = REMEMBERED.read().unwrap_or_else(PoisonError::into_inner);
    let places = find_under_escapes(text.as_bytes(), &|bytes| {
        let mut places = find_by_rules(bytes, Scope::Text);
        places.extend(remembered.find(bytes));
        places.extend(further.find(bytes));
        places
    });
    String::from_utf8_lossy(&replace(text.as_bytes(), &places)).into_owned()
}

/// The value of a field such as a tool's argument, masked whole if the field's name gives it away.
pub fn field(name: &str, value: &str) -> String {
    if is_secret_field(name, value) { MASK.to_owned() } else { secrets(value) }
}

/// Whether the whole of `value` is a secret, going by its field's name.
pub fn is_secret_field(name: &str, value: &str) -> bool {
    NameKind::of(name).is_some_and(|kind| {
        values::is_secret(name.as_bytes(), kind, Syntax::Quoted, value.as_bytes())
    })
}

/// Masks this exact value in all that this process masks from now on.
pub fn remember(value: &str) {
    REMEMBERED.write().unwrap_or_else(PoisonError::into_inner).add(value);
}

/// Remembers the secrets in the `.env` files of the project in `folder`, as they are now.
pub fn remember_project(folder: &Path) {
    for value in environment::secrets_of_project(folder) {
        remember(&value);
    }
}

/// [`remember_project`] for a folder that a conversation or a trace names, as thousands may.
/// A folder on the network is never opened, since the file may come from someone else.
pub fn remember_mentioned_project(folder: &str) {
    const READ_AGAIN_AFTER: Duration = Duration::from_secs(60);
    static READ_AT: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());
    let is_on_network = matches!(folder.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]);
    if is_on_network || !Path::new(folder).is_absolute() {
        return;
    }
    // Held while reading, so that no other thread goes on before the values are known.
    let mut read_at = READ_AT.lock().unwrap_or_else(PoisonError::into_inner);
    if read_at.get(folder).is_none_or(|time| time.elapsed() > READ_AGAIN_AFTER) {
        remember_project(Path::new(folder));
        read_at.insert(folder.to_owned(), Instant::now());
    }
}

/// Remembers the secrets that `text` gives away, such as a password in a command line, so that
/// they are also masked where they turn up with no name.
pub fn remember_secrets_in(text: &str) {
    for value in distinctive_secrets_in(text) {
        remember(value);
    }
}

/// The secrets in `text` that can be masked wherever they occur: those that this process knows by
/// their value, and the distinctive ones.
pub fn secret_values_in(text: &str) -> Vec<String> {
    let remembered = REMEMBERED.read().unwrap_or_else(PoisonError::into_inner);
    let places = find_under_escapes(text.as_bytes(), &|bytes| remembered.find(bytes));
    let known = places.into_iter().filter_map(|place| text.get(place));
    known.chain(distinctive_secrets_in(text)).map(str::to_owned).collect()
}

/// The secrets in `text` that are so unlike a word that they can be masked wherever they occur.
pub fn distinctive_secrets_in(text: &str) -> Vec<&str> {
    let places = find(text.as_bytes(), Scope::Text);
    let found = places.into_iter().filter_map(|place| text.get(place));
    found.filter(|value| is_distinctive(value)).collect()
}

/// Whether a secret is so unlike a word or a number that it can be masked wherever it occurs.
pub fn is_distinctive(secret: &str) -> bool {
    let bytes = secret.as_bytes();
    let is_mixed = bytes.len() >= 7 && values::has_letter_and_digit(bytes);
    (is_mixed || values::looks_random(bytes)) && !secret.contains(char::is_whitespace)
}

/// Where the rules see a secret, in order and without overlaps. Exact values play no part.
pub fn find(bytes: &[u8], scope: Scope) -> Vec<Range<usize>> {
    if scope == Scope::SignIn {
        return merged(tokens::find_sign_in(bytes));
    }
    find_under_escapes(bytes, &|bytes| find_by_rules(bytes, scope))
}

/// `bytes` with a mask in each of `places`, which are in order and do not overlap.
pub fn replace(bytes: &[u8], places: &[Range<usize>]) -> Vec<u8> {
    let mut masked = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for place in places {
        masked.extend_from_slice(&bytes[copied..place.start]);
        masked.extend_from_slice(MASK.as_bytes());
        copied = place.end;
    }
    masked.extend_from_slice(&bytes[copied..]);
    masked
}

fn find_by_rules(bytes: &[u8], scope: Scope) -> Vec<Range<usize>> {
    let mut places = tokens::find(bytes, scope);
    places.extend(assignments::find(bytes, scope));
    places.extend(patterns::find(bytes, scope));
    places
}

type Search<'a> = &'a dyn Fn(&[u8]) -> Vec<Range<usize>>;

/// Searches the text as it is, and as it reads with one layer of escapes after another undone.
fn find_under_escapes(bytes: &[u8], search: Search) -> Vec<Range<usize>> {
    fn descend(bytes: &[u8], search: Search, layers_left: usize) -> Vec<Range<usize>> {
        let mut places = search(bytes);
        if layers_left > 0
            && let Some(unescaped) = Unescaped::of(bytes)
        {
            let deeper = descend(&unescaped.bytes, search, layers_left - 1);
            places.extend(deeper.into_iter().map(|place| unescaped.place_in_source(place)));
        }
        places
    }
    merged(descend(bytes, search, MOST_ESCAPE_LAYERS))
}

fn merged(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_unstable_by_key(|place| place.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for place in places {
        match merged.last_mut() {
            Some(last) if place.start <= last.end => last.end = last.end.max(place.end),
            _ => merged.push(place),
        }
    }
    merged
}

/// Whether `word` is one of the space-separated `words`, in any letter case.
fn is_among(word: &[u8], words: &str) -> bool {
    let mut words = words.as_bytes().split(|byte| *byte == b' ');
    words.any(|other| other.eq_ignore_ascii_case(word))
}

/// How many bytes at the start of `bytes` are wanted.
fn run_length(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| is_wanted(**byte)).count()
}

/// Whether `bytes` holds `part`, in any letter case.
fn contains(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
