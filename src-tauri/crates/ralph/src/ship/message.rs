//! The message of a commit, from the run's task.

use crate::run::RunSummary;

const MAX_SUBJECT_CHARS: usize = 72;

/// The first line of the task, cut after a word if it is long.
pub fn subject(task: &str) -> String {
    let first = task.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let first = plain(first);
    let line = first.trim().strip_prefix("# ").unwrap_or(first.trim());
    let Some((end, _)) = line.char_indices().nth(MAX_SUBJECT_CHARS) else { return line.into() };
    let start: String = line[..end].chars().take(MAX_SUBJECT_CHARS - 1).collect();
    let whole_words = start.rsplit_once(' ').map_or(start.as_str(), |(words, _)| words);
    format!("{}…", whole_words.trim_end())
}

/// The task, the tasks of a list that are in the commit, and how the run stands. The summary's
/// texts have lost their secrets already.
pub fn message(run: &RunSummary, tasks: &[&str], is_partial: bool) -> String {
    let task = plain(run.task.trim());
    let subject = subject(&task);
    let (first, rest) = task.split_once('\n').unwrap_or((&task, ""));
    let body = if first.trim_end().ends_with(&subject) { rest.trim() } else { &task };
    let list: Vec<String> = tasks.iter().map(|title| format!("- {}", plain(title))).collect();
    let mut verdict = format!("Perigee run {}: {}.", run.id, run.standing().replace('_', " "));
    if is_partial {
        verdict += " This commit is not exactly what was checked.";
    }
    let parts = [subject.as_str(), body, &list.join("\n"), &verdict];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Without what would steer the terminal that shows the log.
fn plain(text: &str) -> String {
    text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_long_subject_is_cut_after_a_word() {
        assert_eq!(subject("\n# Fix the cart\nand more"), "Fix the cart");
        assert_eq!(subject(&"word ".repeat(20)), format!("{}word…", "word ".repeat(13)));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_subject_is_one_short_line_of_plain_text(task in "(?s).{0,200}") {
            let subject = subject(&task);
            prop_assert!(subject.chars().count() <= MAX_SUBJECT_CHARS);
            prop_assert!(subject.chars().all(|c| !c.is_control() || c == '\t'));
        }
    }
}
