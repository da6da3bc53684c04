//! Cuts a stream of bytes into its messages, so that no secret is split between two records.

use memchr::memmem;
use perigee_antigravity::server::wire;

use crate::recorder::body::{LARGEST_BODY, Omission};

/// A message, or why it is left out.
pub type Frame = Result<Vec<u8>, Omission>;

/// The flags and the length.
pub const ENVELOPE_HEAD: usize = 5;
const LARGEST_UNFRAMED: usize = 1 << 20;
const LARGEST_HEADERS: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Given without their ends.
    Lines,
    /// The messages of a Connect or gRPC stream, given with their heads.
    Envelopes,
    /// The Language Server Protocol, given without its headers.
    ContentLength,
    /// Protobuf marks no end, so it is given whenever what has come is whole.
    Protobuf,
}

/// Cuts a stream into messages. It holds one message at most.
pub struct Framer {
    framing: Framing,
    held: Vec<u8>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Open,
    /// So many bytes of a message are still to come.
    Taking(usize),
    Skipping(usize),
    SkippingLine,
    /// Where the next message starts can no longer be told.
    Lost,
}

impl Framer {
    pub fn new(framing: Framing) -> Self {
        Self { framing, held: Vec::new(), state: State::Open }
    }

    pub fn push(&mut self, mut chunk: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while !chunk.is_empty() || matches!(self.state, State::Taking(0)) {
            let (used, frame) = self.step(chunk);
            chunk = &chunk[used..];
            frames.extend(frame);
        }
        frames
    }

    /// What is left at the end of the stream.
    pub fn finish(&mut self) -> Option<Frame> {
        let rest = Some(std::mem::take(&mut self.held)).filter(|rest| !rest.is_empty())?;
        Some(if self.framing == Framing::Lines { Ok(rest) } else { Err(left_out("was cut short")) })
    }

    fn step(&mut self, chunk: &[u8]) -> (usize, Option<Frame>) {
        let line_end = || memchr::memchr(b'\n', chunk).map(|at| at + 1);
        match self.state {
            State::Open => {
                let used = match self.framing {
                    Framing::Lines | Framing::ContentLength => line_end().unwrap_or(chunk.len()),
                    Framing::Envelopes => chunk.len().min(ENVELOPE_HEAD - self.held.len()),
                    Framing::Protobuf => chunk.len(),
                };
                self.held.extend(&chunk[..used]);
                (used, self.look())
            }
            State::Taking(left) if left <= chunk.len() => {
                self.held.extend(&chunk[..left]);
                (left, self.give())
            }
            State::Taking(left) => {
                self.held.extend(chunk);
                self.state = State::Taking(left - chunk.len());
                (chunk.len(), None)
            }
            State::Skipping(left) => {
                let used = left.min(chunk.len());
                self.state = if used == left { State::Open } else { State::Skipping(left - used) };
                (used, None)
            }
            State::SkippingLine => {
                let end = line_end().inspect(|_| self.state = State::Open);
                (end.unwrap_or(chunk.len()), None)
            }
            State::Lost => (chunk.len(), None),
        }
    }

    fn look(&mut self) -> Option<Frame> {
        let (held, is_large) = (self.held.as_slice(), self.held.len() > LARGEST_UNFRAMED);
        let is_line = held.ends_with(b"\n");
        match self.framing {
            Framing::Lines if is_large => {
                self.drop(if is_line { State::Open } else { State::SkippingLine }, "is over 1 MiB")
            }
            Framing::Lines if is_line => {
                self.held.pop();
                self.held.pop_if(|byte| *byte == b'\r');
                self.give()
            }
            Framing::Protobuf if is_large => self.drop(State::Lost, "is over 1 MiB"),
            Framing::Protobuf if wire::is_message(held) => self.give(),
            Framing::Envelopes if held.len() == ENVELOPE_HEAD => {
                self.expect(u32::from_be_bytes(*held.last_chunk()?) as usize)
            }
            Framing::ContentLength
                if held.ends_with(b"\r\n\r\n") || held.len() > LARGEST_HEADERS =>
            {
                match content_length(&std::mem::take(&mut self.held)) {
                    Some(length) => self.expect(length),
                    None => self.drop(State::Lost, "has no length, and so was all that follows"),
                }
            }
            _ => None,
        }
    }

    fn expect(&mut self, length: usize) -> Option<Frame> {
        if length > LARGEST_BODY {
            return self
                .drop(State::Skipping(length), &format!("is over {} MiB", LARGEST_BODY >> 20));
        }
        self.state = State::Taking(length);
        None
    }

    fn give(&mut self) -> Option<Frame> {
        self.state = State::Open;
        Some(Ok(std::mem::take(&mut self.held)))
    }

    fn drop(&mut self, next: State, why: &str) -> Option<Frame> {
        (self.held, self.state) = (Vec::new(), next);
        Some(Err(left_out(why)))
    }
}

fn left_out(why: &str) -> Omission {
    format!("was left out, since it {why}").into()
}

fn content_length(headers: &[u8]) -> Option<usize> {
    const NAME: &[u8] = b"content-length:";
    let headers = headers.strip_suffix(b"\r\n\r\n")?.to_ascii_lowercase();
    let value = &headers[memmem::find(&headers, NAME)? + NAME.len()..];
    str::from_utf8(value).ok()?.lines().next()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn cut(framing: Framing, stream: &[u8], size: usize) -> Vec<Frame> {
        let mut framer = Framer::new(framing);
        let mut frames: Vec<_> = stream.chunks(size).flat_map(|chunk| framer.push(chunk)).collect();
        frames.extend(framer.finish());
        frames
    }

    /// The message as it is sent, and as it is given.
    fn framed(framing: Framing, message: &[u8]) -> (Vec<u8>, Frame) {
        let length = message.len();
        let sent = match framing {
            Framing::Lines => [message, b"\r\n"].concat(),
            Framing::Envelopes => [&[0], &(length as u32).to_be_bytes()[..], message].concat(),
            _ => [format!("content-LENGTH: {length}\r\nA: b\r\n\r\n").as_bytes(), message].concat(),
        };
        let given = if framing == Framing::Envelopes { sent.clone() } else { message.to_vec() };
        (sent, Ok(given))
    }

    const DELIMITED: [Framing; 3] = [Framing::Lines, Framing::Envelopes, Framing::ContentLength];

    #[test]
    fn a_message_past_the_limit_is_skipped_and_the_next_is_read() {
        for framing in DELIMITED {
            let (next, given) = framed(framing, b"next");
            let stream = [framed(framing, &vec![b'x'; LARGEST_BODY + 1]).0, next].concat();
            let frames = cut(framing, &stream, 1 << 16);
            assert!(frames[0].as_ref().is_err_and(|why| why.contains("MiB")), "{framing:?}");
            assert_eq!(frames[1..], [given]);
        }
    }

    #[test]
    fn an_unfinished_line_is_kept_and_an_unfinished_message_is_not() {
        assert_eq!(cut(Framing::Lines, b"a\nb", 9), [Ok(b"a".to_vec()), Ok(b"b".to_vec())]);
        assert_eq!(cut(Framing::Envelopes, b"\0\0\0\0\x09a", 9), [Err(left_out("was cut short"))]);
        assert_eq!(cut(Framing::Protobuf, b"\x1a\x03key", 2), [Ok(b"\x1a\x03key".to_vec())]);
        assert_eq!(cut(Framing::Protobuf, b"\x1a\x03ke", 2), [Err(left_out("was cut short"))]);
    }

    #[test]
    fn after_headers_with_no_length_nothing_more_is_read() {
        let stream =
            [&b"GET / HTTP/1.1\r\n\r\n"[..], &framed(Framing::ContentLength, b"{}").0].concat();
        assert!(matches!(cut(Framing::ContentLength, &stream, 7)[..], [Err(_)]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn messages_read_back_equal_however_they_are_cut(mut messages: Vec<Vec<u8>>, size in 1..200usize) {
            for framing in DELIMITED.into_iter().rev() {
                if framing == Framing::Lines {
                    for message in &mut messages {
                        message.retain(|byte| *byte != b'\n');
                    }
                }
                let (sent, given): (Vec<_>, Vec<_>) = messages.iter().map(|m| framed(framing, m)).unzip();
                prop_assert_eq!(cut(framing, &sent.concat(), size), given);
            }
        }

        #[test]
        fn noise_gives_the_same_frames_however_it_is_cut(
            noise in "(Content-Length: |[0-3]|\r\n|\n|\0|x){0,40}", size in 1..9usize,
        ) {
            for framing in DELIMITED {
                prop_assert_eq!(cut(framing, noise.as_bytes(), size), cut(framing, noise.as_bytes(), 999));
            }
        }
    }
}
