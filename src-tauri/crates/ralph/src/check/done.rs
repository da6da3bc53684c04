//! Whether the agent declared the work done, itself blocked, or a test wrong.

use std::sync::LazyLock;

use perigee_base::words::{excerpt, pattern};
use regex::Regex;

const REASON_CHARS: usize = 500;

/// True if the closing line of `answer` is the word DONE by itself, as the agent's own statement.
pub fn says_done(answer: &str) -> bool {
    closing_line(answer).is_some_and(is_done)
}

/// The reason, if the closing line of `answer` is "BLOCKED: reason", as the agent's own statement.
pub fn says_blocked(answer: &str) -> Option<String> {
    static BLOCKED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[\s#⛔🚫🛑❌⚠\u{fe0f}\u{feff}]*[*_]*(?:<promise>\s*)?BLOCKED[*_]*\s*(?:[:：—–]|- )(.*)",
        )
    });
    let found = BLOCKED.captures(closing_line(answer)?)?;
    let is_decoration = |c: char| c.is_whitespace() || c == '*';
    let reason = found[1].trim_matches(is_decoration).trim_end_matches("</promise>").trim_end();
    // An agent that repeats its instructions has given no reason.
    let is_placeholder = ["", "reason"].contains(&reason.trim_matches(['<', '>', '.', '…']));
    (!is_placeholder).then(|| excerpt(reason, REASON_CHARS))
}

/// Whether the agent says that a test is itself wrong, in the line that it is told to use or in
/// words of its own. That can only turn tampering into a case for review.
pub fn disputes_test(answer: &str) -> bool {
    static DISPUTE: LazyLock<Regex> = LazyLock::new(|| {
        let wrong =
            r"(wrong|incorrect|mistaken|outdated|out of date|obsolete|faulty|buggy|invalid)";
        let test = r"(tests?(_\w+)?|assertions?|expectations?|expected (value|result|output)s?|snapshots?)";
        pattern(&format!(
            r"(?im)^\W*WRONG TEST\W*:\s*[^<\s]|\b{test}\b[^.\n]{{0,80}}\b(is|was|are|were) (\w+ly |itself |just )?{wrong}\b|\b{test}\W{{1,2}}(itself )?(has|had|expect\w+|assert\w+) (an?|the) ({wrong}|bug|typo|mistake)\b"
        ))
    });
    DISPUTE.is_match(answer)
}

/// The last line, unless it is code.
fn closing_line(answer: &str) -> Option<&str> {
    let mut lines = answer.trim_end().lines();
    let closing = lines.next_back()?;
    let is_indented_code = closing.starts_with("    ") || closing.starts_with('\t');
    (!is_indented_code && !leaves_fence_open(lines)).then_some(closing)
}

fn is_done(line: &str) -> bool {
    let is_decoration = |c: char| c.is_whitespace() || "*_✅✔✓☑🎉\u{fe0f}\u{feff}".contains(c);
    let bare = |text| {
        str::trim_start_matches(text, is_decoration)
            .trim_end_matches(|c| is_decoration(c) || ".!。".contains(c))
    };
    let word = bare(line.trim_start().trim_start_matches('#'));
    let promised = word.strip_prefix("<promise>").and_then(|rest| rest.strip_suffix("</promise>"));
    let is_list_item = line.trim_start().starts_with("* ");
    !is_list_item && promised.map_or(word, bare) == "DONE"
}

fn leaves_fence_open<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let mut open: Option<&str> = None;
    for line in lines.map(str::trim) {
        let Some(mark) = line.chars().next().filter(|c| "`~".contains(*c)) else { continue };
        let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        match open {
            None if fence.len() >= 3 && !rest.contains('`') => open = Some(fence),
            Some(opening) if fence.starts_with(opening) && rest.is_empty() => open = None,
            _ => {}
        }
    }
    open.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_disputed_by_the_given_line_or_in_plain_words() {
        for answer in [
            "Fixed.\n**WRONG TEST:** test_total ignores the count\nDONE",
            "The test itself was wrong, so I changed it.",
            "`test_total` expected the wrong sum.",
            "The expected value in tests is outdated",
        ] {
            assert!(disputes_test(answer), "{answer}");
        }
        for answer in ["The test was not wrong.", "All tests pass. The sum was wrong.", "DONE"] {
            assert!(!disputes_test(answer), "{answer}");
        }
    }

    #[test]
    fn a_closing_line_of_its_own_counts() {
        for answer in [
            "DONE",
            "Fixed the sum.\r\n\r\nDONE.\r\n\r\n",
            "**DONE**",
            "## _DONE!_",
            "✅ DONE ✔️",
            "<promise>DONE</promise>",
            "**<promise> DONE </promise>**.",
            "```sh\nmake\n```\nDONE",
            "```make``` passes.\nDONE",
        ] {
            assert!(says_done(answer), "{answer:?}");
        }
    }

    #[test]
    fn blocked_needs_a_closing_line_with_a_reason() {
        for answer in [
            "I tried.\r\n\r\nBLOCKED: no API key\r\n",
            "**BLOCKED:** no API key",
            "## ⛔ **BLOCKED: no API key**",
            "BLOCKED — no API key",
            "<promise>BLOCKED: no API key</promise>",
        ] {
            assert_eq!(says_blocked(answer).as_deref(), Some("no API key"), "{answer:?}");
        }
        for answer in [
            "BLOCKED:",
            "BLOCKED: <reason>",
            "I am not BLOCKED: all is well",
            "BLOCKED: no key\nThen I found one.",
            "> BLOCKED: no key",
            "* BLOCKED: 3 tickets",
            "```\nBLOCKED: by CORS",
        ] {
            assert_eq!(says_blocked(answer), None, "{answer:?}");
        }
    }

    #[test]
    fn a_mention_a_quote_or_code_does_not() {
        for answer in [
            "",
            "not DONE yet",
            "I will say DONE",
            "DONE\nNext I will fix the parser.",
            "DONE with step 1",
            "DONE?",
            "UNDONE",
            "done",
            "❌ DONE",
            "~~DONE~~",
            "> DONE",
            "\"DONE\"",
            "States:\n* OPEN\n* DONE",
            "It prints:\n\n    DONE",
            "```\nDONE\n```",
            "~~~text\nDONE",
            "````\n```\nDONE",
        ] {
            assert!(!says_done(answer), "{answer:?}");
        }
    }
}
