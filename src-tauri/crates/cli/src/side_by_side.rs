//! A finding's tests as they were and as they are, in two columns.

use perigee_core::runs::{Finding, TestTexts};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const COLUMN_WIDTH: usize = 46;

/// Indented lines for each test of these findings.
pub fn texts<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut text = String::new();
    for finding in findings {
        for test in &finding.tests {
            let title = format!("{} {}", finding.path, test.name);
            text += &format!("\n  {}\n{}", title.trim_end(), columns(test));
        }
    }
    text
}

/// Rows that are alike stand side by side, and those that differ have a mark between them.
fn columns(test: &TestTexts) -> String {
    let old: Vec<&str> = test.old.lines().collect();
    let new: Vec<&str> = test.new.lines().collect();
    let mut text = row("Before", '|', "After");
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let mark = if tag == DiffTag::Equal { '|' } else { '≠' };
        let (old, new) = (&old[old_range], &new[new_range]);
        for at in 0..old.len().max(new.len()) {
            text += &row(old.get(at).unwrap_or(&""), mark, new.get(at).unwrap_or(&""));
        }
    }
    text
}

fn row(old: &str, mark: char, new: &str) -> String {
    let sides = [wrapped(old), wrapped(new)];
    let mut text = String::new();
    for at in 0..sides[0].len().max(sides[1].len()) {
        let [left, right] = sides.each_ref().map(|rows| rows.get(at).map_or("", String::as_str));
        let padding = " ".repeat(COLUMN_WIDTH.saturating_sub(left.width()));
        text += format!("    {left}{padding} {mark} {right}").trim_end();
        text.push('\n');
    }
    text
}

fn wrapped(line: &str) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    for character in line.replace('\t', "    ").chars() {
        if row.width() + character.width().unwrap_or(1) > COLUMN_WIDTH {
            rows.push(std::mem::take(&mut row));
        }
        row.push(character);
    }
    rows.push(row);
    rows
}
