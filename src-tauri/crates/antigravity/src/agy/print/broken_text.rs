//! Mends the characters that `agy` breaks when it cuts an answer into deltas by bytes.
//!
//! Each byte of such a character arrives as U+FFFD, and only the result has the whole text. So the
//! text from the first U+FFFD on waits for the result.

use super::Event;

const BROKEN: char = char::REPLACEMENT_CHARACTER;
/// How much of the text before a broken character is used to find its place.
const CONTEXT_BYTES: usize = 64;
/// Bounds the search in an answer that repeats itself.
const MAX_PLACES_TRIED: usize = 100;

#[derive(Default)]
pub(super) struct BrokenText {
    /// The length of all text that was passed on.
    passed_bytes: usize,
    /// The step that was passed on last, and the end of its text.
    context: (i64, String),
    /// The text that waits, by step.
    held: Vec<(i64, String)>,
}

impl BrokenText {
    /// Returns the part of the delta that can be shown now.
    pub fn push(&mut self, step: i64, mut delta: String) -> String {
        let whole_bytes =
            if self.held.is_empty() { delta.find(BROKEN).unwrap_or(delta.len()) } else { 0 };
        let rest = delta.split_off(whole_bytes);
        match self.held.last_mut() {
            Some((last_step, text)) if *last_step == step => *text += &rest,
            _ if rest.is_empty() => {}
            _ => self.held.push((step, rest)),
        }
        if !delta.is_empty() {
            self.note_passed(step, &delta);
        }
        delta
    }

    /// The text that waited. What cannot be found in `response` stays as it came.
    pub fn release(&mut self, response: &str) -> Vec<Event> {
        let mut events = Vec::new();
        for (step, held) in std::mem::take(&mut self.held) {
            let context = if self.context.0 == step { self.context.1.as_str() } else { "" };
            let broken = format!("{context}{held}");
            // A response usually joins all steps, so the search begins after those passed on.
            let start = response.floor_char_boundary(self.passed_bytes - context.len());
            let found = find(&broken, &response[start..]).or_else(|| find(&broken, response));
            let delta = found.map_or(held, |whole| whole[context.len()..].to_owned());
            self.note_passed(step, &delta);
            events.push(Event::Text { step, delta });
        }
        events
    }

    fn note_passed(&mut self, step: i64, text: &str) {
        self.passed_bytes += text.len();
        if self.context.0 != step {
            self.context = (step, String::new());
        }
        let context = &mut self.context.1;
        *context += text;
        context.drain(..context.floor_char_boundary(context.len().saturating_sub(CONTEXT_BYTES)));
    }
}

/// The part of `whole` that `broken` was made from.
fn find<'a>(broken: &str, whole: &'a str) -> Option<&'a str> {
    let opening = broken.split(BROKEN).next().unwrap_or_default();
    let places = whole.char_indices().map(|(at, _)| &whole[at..]);
    let mut places = places.filter(|place| place.starts_with(opening)).take(MAX_PLACES_TRIED);
    places.find_map(|place| Some(&place[..length_of_match(broken, place)?]))
}

/// How many bytes at the start of `whole` the text `broken` stands for, if it fits there.
fn length_of_match(mut broken: &str, whole: &str) -> Option<usize> {
    let mut matched = 0;
    while !broken.is_empty() {
        let after_marks = broken.trim_start_matches(BROKEN);
        let marks = (broken.len() - after_marks.len()) / BROKEN.len_utf8();
        let (intact, rest) =
            after_marks.split_at(after_marks.find(BROKEN).unwrap_or(after_marks.len()));
        let place = &whole[matched..];
        let lost = place.char_indices().take(marks).take_while(|(_, letter)| !letter.is_ascii());
        let gaps = lost.map(|(at, letter)| at + letter.len_utf8()).chain((marks == 0).then_some(0));
        let fitting = gaps.filter(|gap| place[*gap..].starts_with(intact));
        matched += fitting.min_by_key(|gap| gap.abs_diff(marks))? + intact.len();
        broken = rest;
    }
    Some(matched)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// One U+FFFD for each byte that is no character, as Go's JSON encoder writes it.
    fn decode(bytes: &[u8]) -> String {
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| BROKEN));
        }
        text
    }

    fn shown(deltas: Vec<(i64, String)>, response: &str) -> Vec<String> {
        let mut text = BrokenText::default();
        let mut steps = vec![String::new(); 3];
        for (step, delta) in deltas {
            steps[step as usize] += &text.push(step, delta);
        }
        for event in text.release(response) {
            if let Event::Text { step, delta } = event {
                steps[step as usize] += &delta;
            }
        }
        steps
    }

    #[test]
    fn a_response_that_has_only_the_last_step_mends_that_step() {
        let deltas = vec![(0, "先\u{fffd}\u{fffd}".into()), (1, "已修\u{fffd}\u{fffd}了".into())];
        assert_eq!(shown(deltas, "已修好了")[1], "已修好了");
    }

    #[test]
    fn text_that_no_result_mends_is_still_shown() {
        assert_eq!(shown(vec![(0, "a\u{fffd}b".into())], "")[0], "a\u{fffd}b");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn each_step_is_whole_wherever_its_bytes_were_cut(
            steps in prop::collection::vec("[a \n好了é😀]{0,40}", 3),
            size in 1..20usize,
        ) {
            let mut deltas = Vec::new();
            for (step, text) in (0..).zip(&steps) {
                deltas.extend(text.as_bytes().chunks(size).map(|piece| (step, decode(piece))));
            }
            prop_assert_eq!(shown(deltas, &steps.concat()), steps);
        }
    }
}
