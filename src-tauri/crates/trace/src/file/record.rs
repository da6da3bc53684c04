//! What the writer and the reader agree on.

use std::io::{self, Write};

use json_patch::PatchOperation;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::Formatter;

use crate::{Call, CallOverview};

pub const FORMAT: u64 = 1;

/// The line after which the records come.
pub const MARKER: &str = "<!--";

/// The label of a record that stands for no call, but only counts lost ones.
pub const GAP: &str = "GAP";

/// The fields that may hold a patch, in the order in which they end a line.
pub const FIELDS: [&str; 4] = ["request", "req_headers", "response", "resp_headers"];
pub const REQUEST: usize = 0;
pub const RESPONSE: usize = 2;

pub const MAX_PAGE_BYTES: u64 = 16 << 20;
pub const MAX_LINE_BYTES: usize = 128 << 20;

/// What serde_json parses. A patch may not reach deeper either.
pub const MAX_DEPTH: usize = 127;

/// Each shifts the rest of a list, so their number must be bounded.
pub const MAX_OPERATIONS: usize = 10_000;

/// A value for each of [`FIELDS`].
pub type Bodies = [Option<Value>; 4];

/// A value that a call brings, and the keys above it.
pub type NewValue = (Vec<String>, Value);

/// How to make a field from the same field of an earlier call.
pub struct Patch {
    /// The place of that call in the overview.
    pub base: usize,
    pub operations: Vec<PatchOperation>,
}

/// A patch for each of [`FIELDS`].
pub type Patches = [Option<Patch>; 4];

impl Patch {
    /// Gives every key of every path.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.operations.iter().flat_map(keys_of)
    }

    /// Gives each value that the patch brings, with the keys above it.
    pub fn values_mut(&mut self) -> impl Iterator<Item = (Vec<String>, &mut Value)> {
        self.operations.iter_mut().filter_map(added_value)
    }
}

fn keys_of(operation: &PatchOperation) -> Vec<String> {
    operation.path().tokens().map(|key| key.decoded().into_owned()).collect()
}

/// Gives the value that an operation brings, with the keys above it.
pub fn added_value(operation: &mut PatchOperation) -> Option<(Vec<String>, &mut Value)> {
    let keys = keys_of(operation);
    match operation {
        PatchOperation::Add(add) => Some((keys, &mut add.value)),
        PatchOperation::Replace(replace) => Some((keys, &mut replace.value)),
        _ => None,
    }
}

pub fn take_bodies(call: &mut Call) -> Bodies {
    [
        call.request.take(),
        call.req_headers.take().map(Value::Object),
        call.response.take(),
        call.resp_headers.take().map(Value::Object),
    ]
}

pub fn with_bodies(head: CallOverview, bodies: Bodies) -> Call {
    let [request, req_headers, response, resp_headers] = bodies;
    let headers = |value| match value {
        Some(Value::Object(headers)) => Some(headers),
        _ => None,
    };
    let (req_headers, resp_headers) = (headers(req_headers), headers(resp_headers));
    Call { head, request, req_headers, response, resp_headers }
}

/// One line of JSON that cannot end the comment, and that no tool takes for several lines.
pub fn line(record: &impl Serialize) -> io::Result<Vec<u8>> {
    escaped(record, |c| matches!(c, '<' | '>' | '&' | '\u{85}' | '\u{2028}' | '\u{2029}'))
}

impl CallOverview {
    /// Whether this is no call, but stands for missing ones at the end of a file.
    pub fn is_gap(&self) -> bool {
        self.label == GAP
    }
}

impl Call {
    /// One line of JSON that cannot steer a terminal, and that no tool takes for several lines.
    pub fn to_line(&self) -> io::Result<Vec<u8>> {
        escaped(
            self,
            |c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        )
    }
}

fn escaped(value: &impl Serialize, needs_escape: impl Fn(char) -> bool) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    value
        .serialize(&mut serde_json::Serializer::with_formatter(&mut line, Escape(needs_escape)))?;
    line.push(b'\n');
    Ok(line)
}

struct Escape<F>(F);

impl<F: Fn(char) -> bool> Formatter for Escape<F> {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut done = 0;
        for (at, c) in text.char_indices() {
            if self.0(c) {
                write!(to, "{}\\u{:04x}", &text[done..at], u32::from(c))?;
                done = at + c.len_utf8();
            }
        }
        to.write_all(&text.as_bytes()[done..])
    }
}
