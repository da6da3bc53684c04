//! Reads one line of a file that may still be growing, in bounded memory.

use std::io::{self, BufRead, Read};

use super::record::MAX_LINE_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Whole,
    /// The file ends in it, or before it.
    Unfinished,
    /// Its rest was passed over.
    TooLong,
}

impl Line {
    /// Replaces `bytes` with the next line, and also returns how far the reader has moved.
    pub fn read(
        reader: &mut impl BufRead,
        end: u8,
        bytes: &mut Vec<u8>,
    ) -> io::Result<(Self, u64)> {
        bytes.clear();
        let length = reader.take(MAX_LINE_BYTES as u64).read_until(end, bytes)?;
        let (line, skipped) = if bytes.ends_with(&[end]) {
            (Self::Whole, 0)
        } else if length < MAX_LINE_BYTES {
            (Self::Unfinished, 0)
        } else {
            (Self::TooLong, reader.skip_until(end)?)
        };
        Ok((line, (length + skipped) as u64))
    }
}
