//! Changes a few characters of a file, whatever its encoding, and keeps every other byte.

use std::ops::Range;

/// ASCII in place of a part of the decoded text that begins and ends with ASCII.
#[derive(Clone)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Decoding keeps each ASCII character and makes none, so counting them leads from `text` back to
/// `bytes`, past any that did not decode.
pub fn apply(bytes: &[u8], text: &str, mut edits: Vec<Edit>) -> Vec<u8> {
    let (width, low) = match bytes {
        [0xff, 0xfe, ..] => (2, 0),
        [0xfe, 0xff, ..] => (2, 1),
        _ => (1, 0),
    };
    let is_ascii = |unit: &[u8]| unit[low].is_ascii() && (width == 1 || unit[1 - low] == 0);
    let in_bytes = bytes.chunks_exact(width).enumerate().filter(|(_, unit)| is_ascii(unit));
    let in_text = text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii());
    let mut places = in_text.zip(in_bytes).map(|((at, _), (unit, _))| (at, unit * width));

    edits.sort_by_key(|edit| edit.range.start);
    edits.dedup_by_key(|edit| edit.range.start);
    let (mut result, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for edit in edits {
        let Some((_, start)) = places.find(|(at, _)| *at == edit.range.start) else { break };
        let mut last = start;
        if edit.range.len() > 1 {
            let Some((_, place)) = places.find(|(at, _)| at + 1 == edit.range.end) else { break };
            last = place;
        }
        result.extend(&bytes[copied..start]);
        for byte in edit.text.bytes() {
            result.extend((0..width).map(|half| if half == low { byte } else { 0 }));
        }
        copied = last + width;
    }
    result.extend(&bytes[copied..]);
    result
}
