//! What is carried from one call to the next while the calls of a trace are gone through in order.

use std::collections::HashMap;

use serde_json::Value;

use super::diff::size;
use super::expand::EntryPosition;
use crate::recorder::secrets::Secrets;

/// Past both, a base is not kept, and is expanded again when it is needed.
const FEWEST_KEPT: usize = 8;
const MOST_KEPT_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Carried {
    /// The fields that a later patch builds on.
    bases: HashMap<(EntryPosition, usize), SizedValue>,
    bytes: usize,
    pub secrets: Secrets,
}

pub struct SizedValue {
    pub value: Value,
    /// At most.
    pub bytes: usize,
}

impl SizedValue {
    pub fn new(value: Value) -> Self {
        Self { bytes: size(&value), value }
    }
}

impl Carried {
    pub fn keep(&mut self, key: (EntryPosition, usize), base: SizedValue) {
        self.take(key);
        if self.bases.len() < FEWEST_KEPT || self.bytes + base.bytes <= MOST_KEPT_BYTES {
            self.bytes += base.bytes;
            self.bases.insert(key, base);
        }
    }

    pub fn take(&mut self, key: (EntryPosition, usize)) -> Option<SizedValue> {
        let base = self.bases.remove(&key)?;
        self.bytes -= base.bytes;
        Some(base)
    }
}
