//! The box at the start of a list item, and what the mark in it means.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use perigee_base::words::{excerpt, pattern};
use regex::Regex;

use super::model::State;

/// What may stand in a box. A digit is a footnote, and an emoji may bring a variation selector.
pub const MARK: &str = r"[^\[\]\d\r\n]\x{FE0F}?";

/// A box, bare, in backticks or in bold. Kiro puts a star after that of an optional task.
static BOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"^(`|\*\*|)(\[(?:{MARK}| [xX]|[xX] )\])(`|\*\*|)(\\?\*)?(?:\s|$)"))
});
/// The references and the optional tasks that Kiro writes.
static KIRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"_Requirements?: |- \[.\]\\?\* \d"));
/// Signs that a task which Kiro would show as begun was given up instead.
static GIVEN_UP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"~~|❌|\b(SKIPPED|CANCELL?ED|DEFERRED)\b|",
        r"(?i:(^|[(\[:—–*]|- )\s*(skipped|cancell?ed|deferred|dropped|won.?t do|not needed)\b)",
    ))
});
/// How a legend explains the empty box.
static MEANS_OPEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^\W*(\w+ )?(not (yet )?(started|done)|uncompleted|incomplete|to.?do|pending|open)",
        r"( tasks?)?\W*(\(.*)?$",
    ))
});

pub struct Checkbox {
    /// From bracket to bracket.
    pub range: Range<usize>,
    /// Where the task's words begin.
    pub end: usize,
    /// What is between the brackets, without spaces.
    pub mark: String,
    pub is_in_backticks: bool,
    pub is_optional: bool,
}

impl Checkbox {
    /// The box that begins at this place, if one does.
    pub fn at(text: &str, start: usize) -> Option<Self> {
        let found = BOX.captures(&text[start..])?;
        if found[1] != found[3] {
            return None;
        }
        let brackets = found.get(2)?;
        let mark = brackets.as_str().trim_matches(['[', ']', '\u{fe0f}']).trim();
        Some(Self {
            range: start + brackets.start()..start + brackets.end(),
            end: start + found[0].trim_end().len(),
            mark: mark.to_owned(),
            is_in_backticks: &found[1] == "`",
            is_optional: found.get(4).is_some(),
        })
    }

    /// Kiro writes `[-]` for a task that is begun and `[~]` for one that is queued. Other tools
    /// write `[-]` for one that is cancelled, which must not be carried out.
    pub fn state(&self, title: &str, is_kiro: bool) -> State {
        match self.mark.as_str() {
            "" | "/" => State::Open,
            mark if is_tick(mark) => State::Done,
            "-" | "~" if is_kiro && !GIVEN_UP.is_match(title) => State::Open,
            "-" => State::SetAside("is marked [-], which may mean cancelled".into()),
            mark => State::SetAside(format!("has the unknown mark [{}]", excerpt(mark, 2))),
        }
    }
}

pub fn is_tick(mark: &str) -> bool {
    ["x", "X", "✓", "✔", "✅", "☑", "√"].contains(&mark.trim_end_matches('\u{fe0f}'))
}

pub fn is_from_kiro(text: &str, path: &Path) -> bool {
    path.iter().any(|folder| folder == ".kiro") || KIRO.is_match(text)
}

/// Whether a list of boxes with these titles explains the marks, and holds no tasks.
pub fn is_legend(list: &[(&Checkbox, &str)], file_has_bare_boxes: bool) -> bool {
    let is_example = |(at, (checkbox, _)): (usize, &(&Checkbox, &str))| {
        checkbox.is_in_backticks && list[..at].iter().all(|(other, _)| other.mark != checkbox.mark)
    };
    if list.len() < 2 || !list.iter().enumerate().all(is_example) {
        return false;
    }
    let explains_open =
        list.iter().any(|(checkbox, title)| checkbox.mark.is_empty() && MEANS_OPEN.is_match(title));
    explains_open || (file_has_bare_boxes && list.len() > 2 && list[0].0.mark.is_empty())
}
