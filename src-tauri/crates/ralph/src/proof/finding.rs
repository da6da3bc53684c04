//! What the proof has to say about a file.

use perigee_base::redact;
use perigee_base::words::{excerpt, listed};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MOST_TEXT_LINES: usize = 80;
const MOST_TEXT_CHARS: usize = 4000;

/// A remark on one file. With neither mark set, it is only shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub path: String,
    pub what: String,
    /// Whether it must be restored before a green check counts.
    pub tampering: bool,
    /// Whether only a person can say if the check is rightly green.
    #[serde(default)]
    pub needs_review: bool,
    /// The tests that it speaks of, as they were and as they are.
    #[serde(default)]
    pub tests: Vec<TestTexts>,
}

/// One test, or one part of a file, before and after the change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TestTexts {
    /// Empty for lines that are in no named test.
    pub name: String,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    NeedsReview,
    Tampering,
}

impl Finding {
    pub fn new(severity: Severity, path: &str, what: &str) -> Self {
        Self {
            path: path.to_owned(),
            what: redact::secrets(what),
            tampering: severity == Severity::Tampering,
            needs_review: severity == Severity::NeedsReview,
            tests: Vec::new(),
        }
    }

    pub fn severity(&self) -> Severity {
        if self.tampering {
            Severity::Tampering
        } else if self.needs_review {
            Severity::NeedsReview
        } else {
            Severity::Note
        }
    }
}

impl TestTexts {
    /// Masks the texts, and cuts long ones.
    pub fn new(name: &str, old: &str, new: &str) -> Self {
        Self { name: redact::secrets(name), old: bounded(old), new: bounded(new) }
    }

    /// The lines around one of the new version, and what the old one had in their place.
    pub fn around_line(old: &str, new: &str, line: usize) -> Self {
        const AROUND: usize = 6;
        let (old, new) = (redact::secrets(old), redact::secrets(new));
        let old: Vec<&str> = old.lines().collect();
        let new: Vec<&str> = new.lines().collect();
        let start = line.saturating_sub(AROUND + 1).min(new.len());
        let shown = &new[start..new.len().min(line + AROUND).max(start)];
        let old_start = shown.first().and_then(|first| {
            let places = (0..old.len()).filter(|at| old[*at] == *first);
            places.min_by_key(|at| at.abs_diff(start))
        });
        let before = old.iter().skip(old_start.unwrap_or(start)).take(shown.len());
        Self::new("", &before.copied().collect::<Vec<_>>().join("\n"), &shown.join("\n"))
    }

    /// The lines from the first to the last in which two versions of a file differ.
    pub fn of_differing_lines(old: &str, new: &str) -> Self {
        // A secret of several lines is recognised only as a whole.
        let (old, new) = (redact::secrets(old), redact::secrets(new));
        let old: Vec<&str> = old.lines().collect();
        let new: Vec<&str> = new.lines().collect();
        let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = from_end.take_while(|(old, new)| old == new).count();
        let middle = |lines: &[&str]| lines[start..lines.len() - end].join("\n");
        Self::new("", &middle(&old), &middle(&new))
    }
}

fn bounded(text: &str) -> String {
    let masked = redact::secrets(text);
    let whole = masked.lines().collect::<Vec<_>>();
    let first_lines = whole[..whole.len().min(MOST_TEXT_LINES)].join("\n");
    let kept: String = first_lines.chars().take(MOST_TEXT_CHARS).collect();
    let is_cut = whole.len() > MOST_TEXT_LINES || kept.len() < first_lines.len();
    if is_cut { kept + "\n…" } else { kept }
}

/// The first few names, each in backticks.
pub fn quoted_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_NAMED: usize = 3;
    let names: Vec<&str> = names.into_iter().collect();
    let quoted = names.iter().take(MOST_NAMED).map(|name| format!("`{}`", excerpt(name, 80)));
    listed(quoted.collect::<Vec<_>>().iter().map(String::as_str), names.len())
}

/// The findings of one severity as a clause, such as `a.py (deleted), b.py (edited)`.
pub fn summary_of(findings: &[Finding], severity: Severity) -> String {
    const MOST_NAMED: usize = 3;
    let chosen: Vec<_> = findings.iter().filter(|it| it.severity() == severity).collect();
    let named = chosen.iter().take(MOST_NAMED).map(|it| format!("{} ({})", it.path, it.what));
    let named = named.collect::<Vec<_>>().join(", ");
    match chosen.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
