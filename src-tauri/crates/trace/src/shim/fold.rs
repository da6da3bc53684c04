//! Counts noisy repeats in place of recording each.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

const MOST_KINDS: usize = 1024;

/// Of each kind it keeps the last `T` that was not admitted.
pub struct Fold<T> {
    kinds: HashMap<u64, MessageKind<T>>,
}

struct MessageKind<T> {
    order: usize,
    admitted: u32,
    folded: Option<(u64, T)>,
}

impl<T> Default for Fold<T> {
    fn default() -> Self {
        Self { kinds: HashMap::new() }
    }
}

impl<T> Fold<T> {
    /// Admits the first `few` of a kind. Texts that differ only in digits, such as the time at
    /// the start of a log line, are of one kind.
    pub fn admits(&mut self, channel: impl Hash, text: &[u8], few: u32, item: T) -> bool {
        let mut hasher = DefaultHasher::new();
        channel.hash(&mut hasher);
        for words in text.split(u8::is_ascii_digit) {
            hasher.write(words);
        }
        let order = self.kinds.len();
        let kind = self.kinds.entry(hasher.finish());
        let kind = kind.or_insert(MessageKind { order, admitted: 0, folded: None });
        if kind.admitted < few {
            kind.admitted += 1;
            return true;
        }
        kind.folded = Some((kind.folded.take().map_or(1, |(count, _)| count + 1), item));
        false
    }

    pub fn is_full(&self) -> bool {
        self.kinds.len() >= MOST_KINDS
    }

    /// Starts afresh, and gives how many of each kind were not admitted, with the last of them.
    pub fn take(&mut self) -> Vec<(u64, T)> {
        let mut kinds: Vec<_> = self.kinds.drain().map(|(_, kind)| kind).collect();
        kinds.sort_by_key(|kind| kind.order);
        kinds.into_iter().filter_map(|kind| kind.folded).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_differ_in_digits_are_counted_after_the_first_few() {
        let mut fold = Fold::default();
        let lines = ["9 poll", "10 poll", "error", "11 poll", "12 poll"];
        let admitted = lines.map(|line| fold.admits("stderr", line.as_bytes(), 2, line));
        assert_eq!(admitted, [true, true, true, false, false]);
        assert!(fold.admits("stdout", b"13 poll", 2, ""));
        assert_eq!(fold.take(), [(2, "12 poll")]);
        assert!(fold.admits("stderr", b"14 poll", 2, ""));
    }
}
