//! Puts a mask in the place of each secret.

use std::ops::Range;

/// What stands in a secret's place.
pub const MASK: &str = "[REDACTED]";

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
