//! Exact values that are masked wherever they occur, also in base64, hex or percent-encoding.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};

use super::mask::MASK;
use super::unescape::{MOST_ESCAPE_LAYERS, Unescaped};

const SHORTEST: usize = 4;
/// A shorter value can be part of a longer word by chance, so it counts only as a whole word.
const SHORTEST_WITHIN_WORDS: usize = 8;
/// Bounds the memory of the search. Further values are found only by the rules.
const MOST_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct KnownValues {
    values: Vec<String>,
    /// Each form, with the place of its value in `values`.
    forms: BTreeMap<Vec<u8>, usize>,
    bytes: usize,
    /// Built when it is first needed after a change.
    searcher: OnceLock<AhoCorasick>,
}

impl KnownValues {
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        let is_maskable = value.len() >= SHORTEST && !MASK.contains(value) && !value.contains(MASK);
        if !is_maskable || self.forms.contains_key(value.as_bytes()) || self.bytes > MOST_BYTES {
            return;
        }
        let mut forms = vec![value.as_bytes().to_vec()];
        if value.len() >= SHORTEST_WITHIN_WORDS {
            forms = encoded_forms(value).into_iter().map(String::into_bytes).collect();
            forms.extend(unescaped_forms(value));
        }
        self.bytes += forms.iter().map(Vec::len).sum::<usize>();
        self.forms.extend(forms.into_iter().map(|form| (form, self.values.len())));
        self.values.push(value.to_owned());
        self.searcher = OnceLock::new();
    }

    /// Those of the values that `bytes` holds, in any form and under any escapes.
    pub fn occurring_in(&self, bytes: &[u8]) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        let mut layer = Cow::Borrowed(bytes);
        for _ in 0..=MOST_ESCAPE_LAYERS {
            for place in self.find(&layer) {
                found.extend(self.forms.get(&layer[place]).map(|it| self.values[*it].as_str()));
            }
            let Some(unescaped) = Unescaped::of(&layer) else { break };
            layer = Cow::Owned(unescaped.bytes);
        }
        found
    }

    /// Where the longest end of `bytes` starts that could go on to be one of the values.
    pub(super) fn find_unfinished(&self, bytes: &[u8]) -> Option<usize> {
        let longest = self.forms.keys().map(Vec::len).max()?;
        let begins_a_form = |start: &usize| {
            let end = &bytes[*start..];
            let mut later = self.forms.range::<[u8], _>((Bound::Excluded(end), Bound::Unbounded));
            later.next().is_some_and(|(form, _)| form.starts_with(end))
        };
        (bytes.len().saturating_sub(longest)..=bytes.len().checked_sub(SHORTEST)?)
            .find(begins_a_form)
    }

    pub(super) fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if self.forms.is_empty() {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            builder.kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.match_kind(MatchKind::LeftmostLongest);
            builder.build(self.forms.keys()).expect("the values are bounded in size")
        });
        let places = searcher.find_iter(bytes).map(|found| found.range());
        let counts = |place: &Range<usize>| {
            place.len() >= SHORTEST_WITHIN_WORDS || is_whole_word(bytes, place)
        };
        places.filter(counts).collect()
    }
}

/// What is left of a value that holds an escape of its own, once the text's escapes are undone.
fn unescaped_forms(value: &str) -> Vec<Vec<u8>> {
    let unescape = |form: &Vec<u8>| Some(Unescaped::of(form)?.bytes);
    let forms = std::iter::successors(Some(value.into()), unescape).take(MOST_ESCAPE_LAYERS + 1);
    forms.filter(|form| form.len() >= SHORTEST_WITHIN_WORDS).collect()
}

fn is_whole_word(bytes: &[u8], place: &Range<usize>) -> bool {
    let neighbours = [bytes[..place.start].last(), bytes.get(place.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

/// `secret`, and what stands for it inside percent-encoding, hex, or base64 at any offset.
pub fn encoded_forms(secret: &str) -> Vec<String> {
    let hex = hex::encode(secret);
    let percent = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut forms = vec![secret.to_owned(), percent, hex.to_uppercase(), hex];
    for offset in 0..3 {
        let shifted = [&vec![0; offset], secret.as_bytes()].concat();
        // The digits at both ends depend on the neighbours.
        let own = (offset * 4).div_ceil(3)..shifted.len() * 4 / 3;
        for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
            forms.extend(engine.encode(&shifted).get(own.clone()).map(str::to_owned));
        }
    }
    forms.dedup();
    forms
}
