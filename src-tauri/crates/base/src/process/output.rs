//! Reads what a child prints in bounded memory. Every read is safe to cancel.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const TAIL_BYTES: usize = 32 << 10;

/// The lines of a pipe. One that is longer than the limit is passed over.
pub struct Lines<R> {
    pipe: BufReader<R>,
    line: Vec<u8>,
    limit: usize,
    is_too_long: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(pipe: R, limit: usize) -> Self {
        Self { pipe: BufReader::new(pipe), line: Vec::new(), limit, is_too_long: false }
    }

    /// Without its line break. `None` at the end.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            let room = (self.limit + 1 - self.line.len()) as u64;
            let mut pipe = (&mut self.pipe).take(room);
            let has_ended = pipe.read_until(b'\n', &mut self.line).await.unwrap_or(0) == 0;
            if has_ended && self.line.is_empty() {
                return None;
            }
            if has_ended || self.line.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                if !std::mem::take(&mut self.is_too_long) {
                    return Some(
                        String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).into(),
                    );
                }
                tracing::warn!("passed over a line of more than {} bytes", self.limit);
            } else if self.line.len() > self.limit {
                self.line.clear();
                self.is_too_long = true;
            }
        }
    }
}

/// The end of what came through a pipe.
pub struct Tail<R> {
    pipe: Option<R>,
    bytes: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Tail<R> {
    pub fn new(pipe: Option<R>) -> Self {
        Self { pipe, bytes: Vec::new() }
    }

    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    /// Waits for more, or for the pipe to close.
    pub async fn read(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        self.bytes.reserve(TAIL_BYTES);
        if pipe.read_buf(&mut self.bytes).await.unwrap_or(0) == 0 {
            self.pipe = None;
        }
        self.bytes.drain(..self.bytes.len().saturating_sub(TAIL_BYTES));
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_line_past_the_limit_costs_only_itself() {
        let mut lines = Lines::new(&b"1234\n\n12345\n123456789012\nab\r\nend"[..], 4);
        for expected in [Some("1234"), Some(""), Some("ab"), Some("end"), None] {
            assert_eq!(lines.next().await.as_deref(), expected);
        }
    }

    #[tokio::test]
    async fn a_tail_keeps_the_end() {
        let flood = format!("{}last", "x".repeat(10 * TAIL_BYTES));
        let mut tail = Tail::new(Some(flood.as_bytes()));
        while tail.is_open() {
            tail.read().await;
        }
        assert_eq!(tail.text(), flood[flood.len() - TAIL_BYTES..]);
    }
}
