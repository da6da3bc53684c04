//! The values in a `Cookie` or `Set-Cookie` header.

use std::ops::Range;

use super::bytes::{contains, is_among, run_length};
use super::value_bounds::{is_blank, is_identifier, is_quote};
use super::values::{Shape, is_placeholder, shape};

/// Browsers allow no more, and the bounds keep the search linear.
const MOST_COOKIES: usize = 180;
const LONGEST_VALUE: usize = 4096;
const ATTRIBUTES: &str = "domain expires max-age path priority samesite";

/// Finds the secrets in the list of cookies at `start`. Settings such as `theme=dark` stay.
pub fn find(text: &[u8], start: usize) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let mut position = start;
    for _ in 0..MOST_COOKIES {
        let rest = &text[position..];
        let name = &rest[..run_length(rest, |byte| is_identifier(byte) || b".-".contains(&byte))];
        let after_name = &rest[name.len()..];
        if name.is_empty() || !after_name.starts_with(b"=") {
            break;
        }
        let value_start = position + name.len() + 1 + usize::from(after_name.starts_with(b"=\""));
        let is_in_value =
            |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && !b";,\\".contains(&byte);
        let longest = &text[value_start..text.len().min(value_start + LONGEST_VALUE)];
        let value = value_start..value_start + run_length(longest, is_in_value);
        position = value.end;
        if is_secret(name, &text[value.clone()]) {
            places.push(value);
        }
        position += usize::from(text[position..].starts_with(b"\";"));
        if !text[position..].starts_with(b";") {
            break;
        }
        position += 1 + run_length(&text[position + 1..], is_blank);
    }
    places
}

fn is_secret(name: &[u8], value: &[u8]) -> bool {
    if is_among(name, ATTRIBUTES) || is_placeholder(value) {
        return false;
    }
    let signs_in = ["sess", "sid", "auth", "token", "jwt"].iter().any(|part| contains(name, part));
    match shape(value) {
        Shape::Harmless => false,
        Shape::Random => true,
        Shape::Mixed => signs_in || value.len() >= 8,
        Shape::Number | Shape::Word => signs_in || value.len() >= 16,
    }
}
