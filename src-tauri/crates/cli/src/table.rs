//! Columns that line up in a terminal, whatever the script of their text.

use unicode_width::UnicodeWidthStr;

use crate::output::printable;

/// A heading that begins with `>` is of a column of figures, which go to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let first = headings.iter().map(|it| it.trim_start_matches('>').to_owned()).collect();
    let one_line = |row: Vec<String>| -> Vec<_> {
        row.iter().map(|cell| printable(cell).replace(['\n', '\t'], " ")).collect()
    };
    let rows: Vec<_> = [first].into_iter().chain(rows).map(one_line).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max();
    let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(headings.iter().zip(&widths)).map(|(cell, (heading, width))| {
            let gap = " ".repeat(width - cell.width());
            if heading.starts_with('>') { gap + cell } else { format!("{cell}{gap}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
