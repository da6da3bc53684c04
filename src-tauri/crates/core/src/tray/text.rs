//! Words that the menu and the notifications share, and foreign text cut to fit them.

use perigee_ralph::approval::ApprovalKind;
use perigee_ralph::run::{Outcome, RunSummary};

/// The most characters of a project's or a window's name.
pub const NAME: usize = 28;
/// The most characters of a menu row.
pub const LINE: usize = 72;

/// Characters that show as nothing, break the line, or reorder the text around them.
fn is_hidden(c: char) -> bool {
    let formats = ['\u{200b}'..='\u{200f}', '\u{2028}'..='\u{202e}', '\u{2060}'..='\u{2069}'];
    c.is_control() || c == '\u{feff}' || formats.iter().any(|range| range.contains(&c))
}

/// One line of at most `most` characters. Text that is one already comes back unchanged.
pub fn shorten(text: &str, most: usize) -> String {
    let visible = text.trim().chars().map(|c| if is_hidden(c) { ' ' } else { c });
    let mut line: Vec<char> = visible.take(most + 1).collect();
    if line.len() > most {
        line.truncate(most - 1);
        line.push('…');
    }
    line.into_iter().collect()
}

pub fn project(run: &RunSummary) -> String {
    shorten(&run.dir.file_name().unwrap_or(run.dir.as_os_str()).to_string_lossy(), NAME)
}

/// How a run that has ended stands now.
pub fn standing(run: &RunSummary, ended_as: Outcome) -> &'static str {
    if run.undone_to == Some(0) {
        "Undone"
    } else if run.out_of_date {
        "Out of date"
    } else {
        outcome(ended_as)
    }
}

/// The verdict on a conversation's latest turn in a few words, and the rest of what it says.
pub fn verdict(run: &RunSummary) -> (&str, &str) {
    run.activity.split_once(". ").unwrap_or((run.activity.trim_end_matches('.'), ""))
}

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "Passed",
        Outcome::NeedsReview => "Needs review",
        Outcome::MaxIterations => "Out of iterations",
        Outcome::Stuck => "Stuck",
        Outcome::Blocked => "Blocked",
        Outcome::Tampered => "Tests tampered with",
        Outcome::OverBudget => "Over budget",
        Outcome::Cancelled => "Cancelled",
        Outcome::Failed => "Failed",
        Outcome::NotChecked => "Not checked",
    }
}

pub fn request(kind: ApprovalKind) -> &'static str {
    match kind {
        ApprovalKind::Command => "Run this command?",
        ApprovalKind::File => "Allow this file?",
        ApprovalKind::Url => "Open this address?",
        ApprovalKind::Mcp => "Use this tool?",
        ApprovalKind::Other => "Allow this?",
        ApprovalKind::Edits => "Accept the edits?",
        ApprovalKind::Plan => "Proceed with the plan?",
        ApprovalKind::Question => "The agent has a question",
        ApprovalKind::Retry => "Retry after an error?",
        ApprovalKind::GoOn => "The check passes already",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_becomes_one_short_visible_line() {
        assert_eq!(shorten("exactly 10", 10), "exactly 10");
        assert_eq!(shorten("größer als zehn", 10), "größer al…");
        assert_eq!(shorten(" a\nb\tc\u{202e}d\n", 10), "a b c d");
    }
}
