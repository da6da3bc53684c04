//! Figures and names as people read them.

use perigee_antigravity::conversation::{Status, Step};

use crate::Tally;

/// Such as `1,234,567`.
pub fn count(number: u64) -> String {
    let digits: Vec<char> = number.to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
}

/// `1 call`, `2 calls`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn tokens(tally: &Tally) -> String {
    let Some(total) = tally.total else { return "unknown".into() };
    let [input, cached, output, thinking] =
        [tally.input, tally.cached, tally.output, tally.thinking]
            .map(|figure| count(figure.unwrap_or_default()));
    format!(
        "{}{} ({input} input, {cached} cached, {output} output of which {thinking} thinking)",
        if tally.complete { "" } else { "at least " },
        count(total),
    )
}

/// How a step ended, unless it simply did.
pub fn outcome(step: &Step) -> Option<String> {
    let word = match step.status {
        Status::Unfinished => "unfinished",
        Status::Waiting => "waiting for approval",
        Status::Cancelled => "cancelled",
        Status::Failed => "failed",
        _ if step.error.as_ref().is_some_and(|error| error.retried) => "retried",
        _ => {
            return Some(format!(
                "exit code {}",
                step.call.as_ref()?.exit_code.filter(|&it| it != 0)?
            ));
        }
    };
    Some(word.to_owned())
}

/// The text's beginning, on one line.
pub(crate) fn headline(text: &str) -> String {
    const MOST: usize = 100;
    let line = text.split_whitespace().take(MOST).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
