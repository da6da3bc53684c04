//! The lines of a connection, each of a bounded size.

use futures::{Stream, stream};
use perigee_base::process::{Line, Lines};
use tokio::io::AsyncRead;

/// Room for a prompt with several photos.
const MAX_LINE_BYTES: usize = 64 << 20;

/// The lines that are not blank. In place of one that is too long or no UTF-8 comes a sentence that
/// says so, which the parse error quotes.
pub fn read_lines(input: impl AsyncRead + Unpin) -> impl Stream<Item = String> {
    lines_within(input, MAX_LINE_BYTES)
}

fn lines_within(input: impl AsyncRead + Unpin, limit: usize) -> impl Stream<Item = String> {
    stream::unfold(Lines::new(input, limit), move |mut lines| async move {
        loop {
            let text = match lines.next_raw().await? {
                Line::TooLong => format!("This line is longer than {} MiB.", limit >> 20),
                Line::Whole(bytes) => match str::from_utf8(&bytes) {
                    Ok(text) => text.trim_start_matches('\u{feff}').trim().to_owned(),
                    Err(_) => "This line is not UTF-8.".to_owned(),
                },
            };
            if !text.is_empty() {
                return Some((text, lines));
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;
    use futures::executor::block_on;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn lines(input: &[u8], limit: usize) -> Vec<String> {
        block_on(lines_within(input, limit).collect())
    }

    #[test]
    fn marks_and_blank_lines_go_and_the_last_line_needs_no_break() {
        let read = lines(b"\xef\xbb\xbf{}\r\n\r\n \n\xff\n[]", 100);
        assert_eq!(read, ["{}", "This line is not UTF-8.", "[]"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_long_line_costs_only_itself(sent in prop::collection::vec("[a-z]{1,30}", 0..8)) {
            let kept = |line: &String| match line.len() {
                ..=8 => line.clone(),
                _ => "This line is longer than 0 MiB.".to_owned(),
            };
            let expected: Vec<_> = sent.iter().map(kept).collect();
            prop_assert_eq!(lines(sent.join("\n").as_bytes(), 8), expected);
        }
    }
}
