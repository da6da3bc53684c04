//! Finds the places in a log that speak of a failure.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Surest first. Each rank is collected apart, so chatter about errors cannot hide a failed test.
/// They are matched against raw output too, where a colour code may touch either end of a word.
const PATTERNS: [&str; RANKS] = [
    r"FAIL|not ok |panicked at|panic: |Assertion|assertion |Failure:|Failed |\nE   |error\[|error [A-Z]{2}|✕|✗|✖|✘|●",
    r"error:|error\x1b|Error:|Error\x1b|Exception|Traceback|fatal:|Segmentation fault|undefined reference| failing|Expected",
    r"ERROR|FATAL|ERR!|failed|failure|expected ",
];
pub const RANKS: usize = 3;

static SIGNS: LazyLock<[Regex; RANKS]> =
    LazyLock::new(|| PATTERNS.map(|pattern| Regex::new(pattern).expect("a valid pattern")));

/// Of one rank, the first few and the latest few are kept.
const FIRST: usize = 8;
const LATEST: usize = 4;
/// How many lines are kept that differ only in their numbers.
const ALIKE: usize = 3;
/// Signs this soon after a kept one belong to the same failure.
pub const SAME_FAILURE_BYTES: usize = 500;
/// How far to look for the end of a line.
const LINE_BYTES: usize = 200;

/// A bounded choice among the failures of one rank, in the order of the log.
#[derive(Clone)]
pub struct Finds<T> {
    rank: usize,
    kept: Vec<(u64, T)>,
    /// How many more signs to look at. It keeps a flood of them cheap.
    allowance: usize,
}

impl<T> Finds<T> {
    pub fn new(rank: usize) -> Self {
        Self { rank, kept: Vec::new(), allowance: 200_000 }
    }

    /// Looks for signs that start `within` a part of `log`; `keep` gets each chosen one's place.
    pub fn scan(&mut self, log: &[u8], within: Range<usize>, keep: impl Fn(usize) -> T) {
        self.allowance += within.len() >> 12;
        let mut from = within.start;
        while from < within.end && self.allowance > 0 {
            let sign = SIGNS[self.rank].find_at(log, from);
            let Some(sign) = sign.filter(|sign| sign.start() < within.end) else { break };
            self.allowance -= 1;
            let line = around(log, sign.end() - 1, 0, 0);
            let shape = shape(&log[line.clone()]);
            if self.kept.iter().filter(|(other, _)| *other == shape).count() == ALIKE {
                from = line.end.max(sign.end());
                continue;
            }
            if self.kept.len() == FIRST + LATEST {
                self.kept.remove(FIRST);
            }
            self.kept.push((shape, keep(sign.start())));
            from = sign.end() + SAME_FAILURE_BYTES / 2;
        }
    }

    pub fn into_kept(self) -> impl Iterator<Item = T> {
        self.kept.into_iter().map(|(_, kept)| kept)
    }
}

/// One pass that spares a pass for each rank, as most of a long log has no sign at all.
pub fn any_in(log: &[u8]) -> bool {
    static ANY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&PATTERNS.join("|")).expect("a valid pattern"));
    ANY.is_match(log)
}

/// The bytes `before` and `after` a place, widened to whole lines unless those are very long.
pub fn around(log: &[u8], place: usize, before: usize, after: usize) -> Range<usize> {
    let (start, end) = (place.saturating_sub(before), (place + after).min(log.len()));
    let (earliest, latest) = (start.saturating_sub(LINE_BYTES), (end + LINE_BYTES).min(log.len()));
    let is_newline = |byte: &u8| *byte == b'\n';
    let start =
        log[earliest..start].iter().rposition(is_newline).map_or(earliest, |at| earliest + at + 1);
    let end = log[end..latest].iter().position(is_newline).map_or(latest, |at| end + at + 1);
    start..end
}

fn shape(line: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for part in line.split(u8::is_ascii_digit) {
        hasher.write(part);
    }
    hasher.finish()
}
