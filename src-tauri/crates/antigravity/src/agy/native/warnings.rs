//! Separates `agy acp`'s warnings from the model's answer. Both arrive as message chunks.
//!
//! A warning is `\n⚠ `, one line, and `\n`. It begins a chunk, and may be split at any point. It
//! decides how the turn ends only if the model does nothing after it.

use std::mem::take;

use crate::agy::print::Ending;
use crate::agy::trouble::{OPENING, is_retry};
use crate::agy::{Warning, warning};

/// No warning is longer, so nothing more is held back.
const MAX_HELD_BYTES: usize = 16 << 10;
/// The Gemini API gives the details of this error on further lines.
const ERROR_WITH_DETAILS: &str = "RESOURCE_EXHAUSTED (code 429)";

/// Holds back text for as long as it may be the warning that ends the turn.
#[derive(Default)]
pub struct WarningFilter {
    /// The warnings since the model was last heard, each with its exact text.
    warnings: Vec<(Warning, String)>,
    /// Text that may be the start of another.
    partial: String,
}

/// What can be shown now.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Filtered {
    /// The model's words.
    pub answer: String,
    /// Warnings after which `agy` went on, without their sign.
    pub notices: Vec<String>,
}

impl WarningFilter {
    pub fn push(&mut self, chunk: &str) -> Filtered {
        let mut filtered = Filtered::default();
        if self.partial == "\n" && chunk.starts_with('\n') {
            let line_break = take(&mut self.partial);
            self.take_text(&line_break, &mut filtered);
        }
        self.partial += chunk;
        while !OPENING.starts_with(&self.partial) {
            let line = self.partial.strip_prefix(OPENING);
            let line_end = line.and_then(|line| line.find('\n'));
            if line.is_some() && line_end.is_none() && self.partial.len() < MAX_HELD_BYTES {
                break;
            }
            let length = line_end.map_or(0, |end| OPENING.len() + end + 1);
            if let Some(kind) = warning(&self.partial[..length]) {
                let said = self.partial.drain(..length).collect();
                self.take_warning(kind, said, &mut filtered);
            } else {
                let text = take(&mut self.partial);
                self.take_text(&text, &mut filtered);
            }
        }
        filtered
    }

    /// Gives up all that is held, because the model has gone on with a thought or a tool.
    pub fn release(&mut self) -> Filtered {
        let mut filtered = Filtered::default();
        self.release_warnings(&mut filtered);
        filtered.answer += &take(&mut self.partial);
        filtered
    }

    /// Ends the turn. Returns the rest of its text, and its ending if `agy` had the last word.
    pub fn finish(&mut self) -> (Filtered, Option<Ending>) {
        let mut filtered = Filtered::default();
        let rest = take(&mut self.partial);
        match warning(&format!("{rest}\n")) {
            Some(kind) => self.take_warning(kind, rest, &mut filtered),
            None => self.take_text(&rest, &mut filtered),
        }
        let warnings = take(&mut self.warnings);
        // That it gave up says less than why.
        let cause = warnings.iter().rfind(|(kind, _)| *kind != Warning::GaveUp);
        let last_word = cause.or(warnings.first());
        (filtered, last_word.and_then(|(kind, said)| Ending::of_warning(*kind, said)))
    }

    /// Whether the latest text is a whole warning.
    pub fn holds_warning(&self) -> bool {
        !self.warnings.is_empty() && self.partial.trim().is_empty()
    }

    /// Whether the latest text says that the model cannot answer again, so that it is of no use
    /// to wait for a turn that stays open.
    pub fn is_dead_end(&self) -> bool {
        let is_final = |(kind, said): &(Warning, String)| {
            *kind == Warning::Suspended || *kind == Warning::Quota && !is_retry(said)
        };
        self.holds_warning() && self.warnings.iter().any(is_final)
    }

    fn take_warning(&mut self, kind: Warning, said: String, filtered: &mut Filtered) {
        if kind == Warning::Retrying || self.held_bytes() >= MAX_HELD_BYTES {
            self.release_warnings(filtered);
        }
        if kind == Warning::Retrying {
            filtered.notices.push(without_sign(&said));
        } else {
            self.warnings.push((kind, said));
        }
    }

    fn take_text(&mut self, text: &str, filtered: &mut Filtered) {
        let has_room = self.held_bytes() + text.len() < MAX_HELD_BYTES;
        if let Some((kind, said)) = self.warnings.last_mut()
            && has_room
            && (text.trim().is_empty() || said[OPENING.len()..].starts_with(ERROR_WITH_DETAILS))
        {
            *said += text;
            *kind = warning(&format!("{said}\n")).unwrap_or(*kind);
            return;
        }
        self.release_warnings(filtered);
        filtered.answer += text;
    }

    fn release_warnings(&mut self, filtered: &mut Filtered) {
        for (kind, said) in take(&mut self.warnings) {
            // Nothing follows a real suspension, so the model was quoting one.
            if kind == Warning::Suspended {
                filtered.answer += &said;
            } else {
                filtered.notices.push(without_sign(&said));
            }
        }
    }

    fn held_bytes(&self) -> usize {
        self.warnings.iter().map(|(_, said)| said.len()).sum()
    }
}

fn without_sign(said: &str) -> String {
    said[OPENING.len()..].trim().to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::suspension;

    const NOTICE: &str = "This service has been disabled in this account for violation of Terms of \
                          Service. Please submit an appeal to continue using this product.";

    /// Each message is cut into pieces of the given sizes, taken in turn.
    fn filter(messages: &[&str], sizes: &[usize]) -> (String, Option<Ending>) {
        let mut filter = WarningFilter::default();
        let mut answer = String::new();
        let mut sizes = sizes.iter().cycle();
        for message in messages {
            let mut letters = message.chars().peekable();
            while letters.peek().is_some() {
                let piece: String = letters.by_ref().take(*sizes.next().unwrap()).collect();
                answer += &filter.push(&piece).answer;
            }
        }
        let (rest, ending) = filter.finish();
        (answer + &rest.answer, ending)
    }

    #[test]
    fn a_long_line_is_not_held_back_for_ever() {
        let mut filter = WarningFilter::default();
        let line = format!("\n⚠ {}", "a".repeat(MAX_HELD_BYTES));
        assert_eq!(filter.push(&line).answer, line);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_warning_ends_the_turn_however_it_is_split(
            before in "(Working on it\\.\n{0,2})?",
            sizes in prop::collection::vec(1..60usize, 1..4),
        ) {
            let suspended = Ending::Failed(suspension::problem());
            let quota = "Individual quota reached. Resets in 2h30m0s.";
            let details = "RESOURCE_EXHAUSTED (code 429): See below.\n* Quota exceeded for input";
            for (words, expected) in [
                (format!("PERMISSION_DENIED (code 403): {NOTICE}"), suspended.clone()),
                (format!("{NOTICE}\n\n⚠ Agent execution terminated due to error."), suspended),
                (quota.into(), Ending::Quota(quota.into())),
                (details.into(), Ending::Quota(details.replace('\n', " "))),
                ("We see high traffic.".into(), Ending::Overloaded("We see high traffic.".into())),
            ] {
                let filtered = filter(&[&before, &format!("\n⚠ {words}\n")], &sizes);
                prop_assert_eq!(filtered, (before.clone(), Some(expected)));
            }
        }

        #[test]
        fn an_answer_that_quotes_a_suspension_stays_whole(
            sizes in prop::collection::vec(1..200usize, 1..4),
        ) {
            for answer in [
                format!("The page now says \"{NOTICE}\""),
                format!("It prints:\n```\n⚠ PERMISSION_DENIED (code 403): {NOTICE}\n```\n"),
                format!("\n⚠ {NOTICE}\nThat is the text of the new banner.\n"),
                format!("\n⚠ Users may be told: {NOTICE}\n"),
                NOTICE.to_owned(),
            ] {
                prop_assert_eq!(filter(&[&answer], &sizes), (answer, None));
            }
        }

        #[test]
        fn other_text_passes_unchanged(
            answer in "(\n|⚠| |a|\n⚠ ){0,12}",
            sizes in prop::collection::vec(1..5usize, 1..4),
        ) {
            prop_assert_eq!(filter(&[&answer], &sizes), (answer, None));
        }
    }
}
