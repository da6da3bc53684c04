//! Finds the boxes of a Markdown file that begin no list item, and so are no tasks.

use std::ops::Range;
use std::sync::LazyLock;

use perigee_base::words::{excerpt, pattern};
use regex::Regex;

use super::marks::{MARK, is_tick};
use super::model::{List, ListError, Omission, line_of};

/// What may stand before a list item's box, or before what was meant as one.
const BULLET: &str = r"[\s>&&[^\n]]*(?:(?:[-*+•–]|\d+[.)])[^\S\n]*)?";
const LINE_CHARS: usize = 80;
/// More than are ever named.
const MAX_STRAYS: usize = 1000;

/// What its writer meant as an open task, whether or not Markdown takes it for a list item.
static NEARLY_A_TASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^{BULLET}(\[[^\S\n]*\])[^\S\n]*[^\s(\[]")));
/// The first group of each is a box.
static ANYWHERE: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let line_or_cell = format!(r"(?:^{BULLET}(?:#+\s*)?(?:\d+[.)]\s*)?|\|\s*)[*_`~\\]*");
    [
        pattern(&format!(r"{line_or_cell}(\[(?:{MARK}|\s*\\?)\])(?:$|[^(\[:])")),
        pattern(r"(?:^|[\s>*:])(\[[ /~-]\])(?:$|[\s<*|.,])"),
        pattern(r"([☐⬜🔲])"),
        pattern(r#"(?i)(<input[^>]*type=["']?checkbox[^>]*>)"#),
    ]
});
/// In code, brackets count as a box only where they look like a whole task.
static IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[\s>]*(?:<!--\s*|<li>\s*)?(?:(?:[-*+]|\d+[.)])\s+)?`?(\[[ /-]\])[`*]?\s+\w")
});

/// Names each line with such a box that is not ticked, and refuses one that is nearly a task.
///
/// `boxes` are the places of those that were read, and `code` and `html` are in order.
pub fn note(
    text: &str,
    boxes: &[usize],
    code: &[Range<usize>],
    html: &[Range<usize>],
    list: &mut List,
) {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let line_start = start;
        start += line.len();
        let is_stray = |found: &regex::Match| {
            let written = found.as_str();
            let is_ticked =
                is_tick(written.trim_matches(['[', ']'])) || written.contains(" checked");
            !is_ticked && boxes.binary_search(&(line_start + found.start())).is_err()
        };
        let find = |pattern: &Regex| {
            let mut all = pattern.captures_iter(line).filter_map(|found| found.get(1));
            all.find(&is_stray).map(|found| line_start + found.start())
        };
        let Some(place) = ANYWHERE.iter().find_map(&find) else { continue };
        let is_code = is_within(code, place);
        if is_code && find(&IN_CODE).is_none() {
            continue;
        }
        if list.refusal.is_none()
            && !is_code
            && !is_within(html, place)
            && find(&NEARLY_A_TASK).is_some()
        {
            let message = format!("line {} is not quite a checklist item", line_of(text, place));
            let fix = "Write it as `- [ ] What to do`, indented no further than its list.";
            list.refusal = Some(ListError(message, fix));
        }
        if list.omissions.len() < MAX_STRAYS {
            let reason = if is_code { "is in a block of code" } else { "begins no list item" };
            let line = excerpt(line, LINE_CHARS);
            let what = format!("the box in \"{line}\" is not worked on, as it {reason}");
            list.omissions.push(Omission { start: place, what });
        }
    }
}

fn is_within(ranges: &[Range<usize>], place: usize) -> bool {
    let next = ranges.partition_point(|range| range.end <= place);
    ranges.get(next).is_some_and(|range| range.contains(&place))
}
