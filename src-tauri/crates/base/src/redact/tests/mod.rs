mod exact_values;
mod forms;
mod properties;
mod readable;

use super::*;

/// The parts between `«` and `»` are to be masked, and nothing else.
#[track_caller]
fn check(marked: &str) {
    let expected = regex::Regex::new("(?s)«.*?»").unwrap().replace_all(marked, MASK);
    assert_eq!(secrets(&marked.replace(['«', '»'], "")), expected);
    assert_eq!(secrets(&expected), expected, "masking twice");
}

/// [`check`] for each line on its own, with `RANDOM` standing for a random value.
#[track_caller]
fn check_lines(lines: &str) {
    let marks = regex::Regex::new("«.*?»").unwrap();
    let mut wrong = Vec::new();
    for line in lines.trim().lines().map(str::trim) {
        let marked = line.replace("RANDOM", "Zq7f3c09ab41de5582c6e1").replace('⏎', "\n");
        let expected = marks.replace_all(&marked, MASK);
        let masked = secrets(&marked.replace(['«', '»'], ""));
        if masked != expected || secrets(&masked) != masked {
            wrong.push(format!("{line}\n  gave {masked:?}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
