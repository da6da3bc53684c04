//! Undoes one layer of escapes, so that the rules need to know only plain text: backslashes as in
//! JSON and Markdown, percent-encoding, HTML entities and a terminal's colour codes.

use std::ops::Range;

use super::bytes::run_length;

/// Enough for JSON in a JSON string in a log line.
pub const MOST_ESCAPE_LAYERS: usize = 3;

const ENTITIES: [(&str, u8); 8] = [
    ("&amp;", b'&'),
    ("&lt;", b'<'),
    ("&gt;", b'>'),
    ("&quot;", b'"'),
    ("&#34;", b'"'),
    ("&apos;", b'\''),
    ("&#39;", b'\''),
    ("&#x27;", b'\''),
];

pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each escape ends: in `bytes`, and in the source.
    escape_ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// `None` if `source` has no escapes.
    pub fn of(source: &[u8]) -> Option<Self> {
        let mut bytes = Vec::new();
        let mut escape_ends = Vec::new();
        let mut copied = 0;
        for (start, byte) in source.iter().enumerate() {
            if !matches!(byte, b'\\' | b'%' | b'&' | 0x1b) || start < copied {
                continue;
            }
            if let Some((length, meaning)) = escape(&source[start..]) {
                bytes.extend_from_slice(&source[copied..start]);
                bytes.extend(meaning);
                copied = start + length;
                escape_ends.push((bytes.len(), copied));
            }
        }
        if escape_ends.is_empty() {
            return None;
        }
        bytes.extend_from_slice(&source[copied..]);
        Some(Self { bytes, escape_ends })
    }

    pub fn place_in_source(&self, place: Range<usize>) -> Range<usize> {
        self.position_in_source(place.start)..self.position_in_source(place.end)
    }

    fn position_in_source(&self, position: usize) -> usize {
        let escapes_before = self.escape_ends.partition_point(|(end, _)| *end <= position);
        match self.escape_ends[..escapes_before].last() {
            Some((end, source_end)) => source_end + (position - end),
            None => position,
        }
    }
}

/// The length of the escape with which `bytes` begins, and what it stands for.
fn escape(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    match bytes {
        [b'\\', b'n', ..] => Some((2, vec![b'\n'])),
        [b'\\', b'r', ..] => Some((2, vec![b'\r'])),
        [b'\\', b't', ..] => Some((2, vec![b'\t'])),
        [b'\\', b'u', digits @ ..] => {
            let character = char::from_u32(hex_number(digits.get(..4)?)?)?;
            Some((6, character.to_string().into_bytes()))
        }
        [b'\\', sign, ..] if sign.is_ascii_punctuation() => Some((2, vec![*sign])),
        [b'%', digits @ ..] => Some((3, vec![u8::try_from(hex_number(digits.get(..2)?)?).ok()?])),
        [b'&', ..] => {
            let (entity, meaning) =
                ENTITIES.iter().find(|(entity, _)| bytes.starts_with(entity.as_bytes()))?;
            Some((entity.len(), vec![*meaning]))
        }
        [0x1b, b'[', rest @ ..] => {
            let parameters = run_length(rest, |byte| byte.is_ascii_digit() || byte == b';');
            rest.get(parameters)?.is_ascii_alphabetic().then(|| (parameters + 3, Vec::new()))
        }
        _ => None,
    }
}

fn hex_number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| Some(number * 16 + char::from(*digit).to_digit(16)?))
}
