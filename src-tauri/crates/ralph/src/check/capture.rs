//! Keeps a bounded part of a stream of any size: its start, its failures and its end.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::signs::{self, Finds, RANKS};

/// These are raw bytes, so they leave room for the colour codes that are removed later.
const START_BYTES: usize = 16 << 10;
const END_BYTES: usize = 48 << 10;
const BEFORE_FAILURE_BYTES: usize = 1 << 10;
const AFTER_FAILURE_BYTES: usize = 4 << 10;
/// When the unbroken end has grown to this, it is searched and cut back.
const WINDOW_BYTES: usize = 256 << 10;
/// Once searching has taken this long, it gets only a tenth of the time, so that a flood is not
/// slowed down to its pace.
const FULL_SEARCH: Duration = Duration::from_secs(5);

/// An unbroken part of the stream.
#[derive(Clone, Default)]
pub struct Piece {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl Piece {
    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }

    fn part(&self, range: Range<usize>) -> Piece {
        Piece { offset: self.offset + range.start as u64, bytes: self.bytes[range].to_vec() }
    }
}

pub struct Capture {
    start: Piece,
    failures: [Finds<Piece>; RANKS],
    window: Piece,
    began: Instant,
    searching: Duration,
}

impl Default for Capture {
    fn default() -> Self {
        let failures = std::array::from_fn(Finds::new);
        Self {
            start: Piece::default(),
            failures,
            window: Piece::default(),
            began: Instant::now(),
            searching: Duration::ZERO,
        }
    }
}

impl Capture {
    pub fn total(&self) -> u64 {
        self.window.end()
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.window.bytes.extend_from_slice(bytes);
        let window = &self.window;
        if window.bytes.len() < WINDOW_BYTES {
            return;
        }
        let cut = signs::around(&window.bytes, window.bytes.len(), END_BYTES, 0).start;
        if window.offset == 0 {
            self.start = window.part(signs::around(&window.bytes, 0, 0, START_BYTES));
        }
        if self.searching < FULL_SEARCH + self.began.elapsed() / 10 {
            let started = Instant::now();
            self.keep_failures(cut);
            self.searching += started.elapsed();
        }
        self.window.bytes.drain(..cut);
        self.window.offset += cut as u64;
    }

    fn keep_failures(&mut self, cut: usize) {
        let (window, before, after) = (&self.window, BEFORE_FAILURE_BYTES, AFTER_FAILURE_BYTES);
        // A failure just past the cut would lose the lines before it, so it is taken now.
        let (searched, end) = (if window.offset == 0 { 0 } else { before }, cut + before);
        let log = &window.bytes[..end + 2 * after];
        if signs::any_in(log) {
            for finds in &mut self.failures {
                finds.scan(log, searched..end, |place| {
                    window.part(signs::around(log, place, before, after))
                });
            }
        }
    }

    /// What was kept, in order, with a gap between each piece and the next.
    pub fn pieces(&self) -> Vec<Piece> {
        let mut all = vec![self.start.clone(), self.window.clone()];
        all.extend(self.failures.iter().cloned().flat_map(Finds::into_kept));
        all.sort_by_key(|piece| piece.offset);
        let mut joined: Vec<Piece> = Vec::new();
        for piece in all {
            match joined.last_mut() {
                Some(last) if piece.offset <= last.end() => {
                    let known = (last.end() - piece.offset) as usize;
                    last.bytes.extend_from_slice(piece.bytes.get(known..).unwrap_or_default());
                }
                _ => joined.push(piece),
            }
        }
        joined
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_true_to_the_stream_and_bounded() {
        let line = |n: u32| format!("FAIL {n:x} error: {n:x} failed\n").into_bytes();
        let stream: Vec<u8> = (0..100_000).flat_map(line).collect();
        let mut capture = Capture::default();
        for chunk in stream.chunks(7001) {
            capture.push(chunk);
        }
        let pieces = capture.pieces();
        for piece in &pieces {
            assert!(piece.bytes == stream[piece.offset as usize..piece.end() as usize]);
        }
        assert_eq!(capture.total(), stream.len() as u64);
        assert!(pieces.iter().map(|piece| piece.bytes.len()).sum::<usize>() < 512 << 10);
    }
}
