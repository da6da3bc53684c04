//! Small pieces of the sentences that people and the agent read.

use std::time::Duration;

use crate::duration::{Style, in_words};
use crate::redact;

/// The text on one line, cut to `most` characters. Secrets are masked first, since half of one
/// would not be recognised.
pub fn excerpt(text: &str, most: usize) -> String {
    unmasked_excerpt(&redact::secrets(text), most)
}

/// [`excerpt`] for text that the agent needs as it is, or by which something is found again.
pub fn unmasked_excerpt(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The last `most` characters of the text, on one line and without secrets.
pub fn ending(text: &str, most: usize) -> String {
    let line = redact::secrets(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth_back(most) {
        Some((start, cut)) => format!("…{}", &line[start + cut.len_utf8()..]),
        None => line,
    }
}

/// The first few of `names`, and how many more there are.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>, total: usize) -> String {
    let shown: Vec<_> = names.into_iter().take(8).map(|name| excerpt(name, 120)).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn span(time: Duration) -> String {
    in_words(time, Style::Spelled)
}

/// Compiles a regular expression that is written in Perigee's source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
