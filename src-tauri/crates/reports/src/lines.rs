//! Cuts a stream into lines of plain text, however it is chunked.

use crate::limits::MAX_LINE_BYTES;

const ESCAPE: char = '\x1b';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

#[derive(Default)]
pub struct LineSplitter {
    partial: Vec<u8>,
}

impl LineSplitter {
    /// Calls `read` with each line that these bytes complete.
    pub fn push(&mut self, mut bytes: &[u8], mut read: impl FnMut(&str)) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.keep(&bytes[..end]);
            self.flush(&mut read);
            bytes = &bytes[end + 1..];
        }
        self.keep(bytes);
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.partial.len();
        self.partial.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn flush(&mut self, read: &mut impl FnMut(&str)) {
        let text = String::from_utf8_lossy(&self.partial);
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\r');
        // A progress bar writes over itself.
        let text = text.rsplit('\r').next().unwrap_or_default();
        if text.contains(ESCAPE) {
            read(without_escapes(text).trim_end());
        } else {
            read(text.trim_end());
        }
        self.partial.clear();
    }
}

/// Removes colours and links. Unlike a terminal's parser it keeps tabs, which part Go's fields.
fn without_escapes(text: &str) -> String {
    let mut pieces = text.split(ESCAPE);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut letters = piece.chars();
        match letters.next() {
            Some('[') => drop(letters.find(|letter| ('@'..='~').contains(letter))),
            Some(']') => drop(letters.find(|letter| *letter == '\x07')),
            Some('(' | ')') => drop(letters.next()),
            _ => {}
        }
        plain.push_str(letters.as_str());
    }
    plain
}
