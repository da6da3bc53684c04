//! `--skip-naration`: drops each part of an answer whose lines all begin with "I will".

use perigee_antigravity::agy::NARRATION_OPENINGS;

/// Holds a part back for as long as it may still turn out to be narration.
#[derive(Default)]
pub struct Narration {
    skips: bool,
    held: String,
    /// Up to here, `held` is whole lines of narration.
    checked: usize,
    is_answer: bool,
}

impl Narration {
    pub fn new(skips: bool) -> Self {
        Self { skips, ..Self::default() }
    }

    /// The text that can be shown now.
    pub fn push(&mut self, delta: &str) -> String {
        self.held += delta;
        self.is_answer |= !self.skips;
        for line in self.held[self.checked..].split_inclusive('\n') {
            let (words, is_whole) = (line.trim_start(), line.ends_with('\n'));
            let fits = |it: &&str| words.starts_with(it) || (!is_whole && it.starts_with(words));
            self.is_answer |= !words.is_empty() && !NARRATION_OPENINGS.iter().any(fits);
            self.checked += if is_whole { line.len() } else { 0 };
        }
        if !self.is_answer {
            return String::new();
        }
        self.checked = 0;
        std::mem::take(&mut self.held)
    }

    /// At the end of a part: what was held back and is no narration after all.
    pub fn end(&mut self) -> String {
        let Self { held, checked, .. } = std::mem::replace(self, Self::new(self.skips));
        let last = held[checked..].trim_start();
        let is_narration =
            last.is_empty() || NARRATION_OPENINGS.iter().any(|it| last.starts_with(it));
        if is_narration { String::new() } else { held }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn however_a_part_is_cut_it_is_shown_whole_or_not_at_all(
            part in "( {0,2}(I will go|I'll|I’ll see|i will|I|Done|)\r?\n?){0,4}",
            size in 1..6usize,
        ) {
            let mut lines = part.lines().map(str::trim).filter(|line| !line.is_empty());
            let is_narration = lines.all(|line| NARRATION_OPENINGS.iter().any(|it| line.starts_with(it)));
            let (mut filter, letters) = (Narration::new(true), part.chars().collect::<Vec<_>>());
            let shown: String = letters.chunks(size).map(|it| filter.push(&String::from_iter(it))).collect();
            prop_assert_eq!(shown + &filter.end(), if is_narration { "" } else { &part });
        }
    }
}
