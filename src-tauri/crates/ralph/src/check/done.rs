//! Whether the agent declared the work done.

/// True if the closing line of `answer` is the word DONE by itself, as the agent's own statement.
pub fn says_done(answer: &str) -> bool {
    let mut lines = answer.trim_end().lines();
    let Some(closing) = lines.next_back() else { return false };
    let is_indented_code = closing.starts_with("    ") || closing.starts_with('\t');
    !is_indented_code && is_done(closing) && !leaves_fence_open(lines)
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
