//! A finding's tests as they were and as they are, in two columns.

use perigee_core::runs::{Finding, TestTexts};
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

fn columns(test: &TestTexts) -> String {
    let old = wrapped(&format!("Before\n{}", test.old));
    let new = wrapped(&format!("After\n{}", test.new));
    let mut text = String::new();
    for row in 0..old.len().max(new.len()) {
        let [left, right] = [&old, &new].map(|lines| lines.get(row).map_or("", String::as_str));
        let padding = " ".repeat(COLUMN_WIDTH.saturating_sub(left.width()));
        text += format!("    {left}{padding} | {right}").trim_end();
        text.push('\n');
    }
    text
}

fn wrapped(text: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.replace('\t', "    ").lines() {
        let mut row = String::new();
        for character in line.chars() {
            if row.width() + character.width().unwrap_or(1) > COLUMN_WIDTH {
                rows.push(std::mem::take(&mut row));
            }
            row.push(character);
        }
        rows.push(row);
    }
    rows
}
