//! Tells a line that gives a task its check from a note that begins with the same word.

use std::collections::HashMap;
use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;

/// A line that begins with "check:", and the first character after that.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t>*+_-]*((?i)check)[*_]*:[*_]*[ \t]*(\S)"));
/// What may follow a command on its line: punctuation, a remark in brackets, or a comment.
static AFTER_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[ \t*_.;\\]*(\(.*\)[ \t.]*|<!--.*|# .*)?\r?(\n|$)"));
/// A program, by its name or its path, or a variable that is set for one.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([a-z][a-z\d+-]*$|[a-z!\[][\w./\\+-]* [^=!]|[\w.]*[/\\]\S*(sh|test\w*)$|\.+[/\\]|/\S+ |[A-Z_]+=|\()",
    )
});

/// For the place after each label, whether the label is in lower case, as the manual writes it.
pub fn labels(text: &str) -> HashMap<usize, bool> {
    let label = |found: regex::Captures| Some((found.get(2)?.start(), &found[1] == "check"));
    LABEL.captures_iter(text).filter_map(label).collect()
}

/// Whether the `code` after a label is a command, given the text that follows it. People begin
/// their notes with a capital, so after one the code must also look like a command.
pub fn is_command(code: &str, following: &str, is_lower_case: bool) -> bool {
    AFTER_COMMAND.is_match(following) && (is_lower_case || COMMAND.is_match(code))
}
