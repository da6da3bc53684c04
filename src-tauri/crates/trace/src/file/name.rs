//! Titles, and the names of files: `2026.11.20_09.00.00 - Title.html`, in local time.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use perigee_antigravity::wire;
use perigee_base::redact;
use serde_json::Value;

pub const STAMP: &str = "%Y.%m.%d_%H.%M.%S";

const TITLE_CHARS: usize = 60;
/// Well within the 255 bytes of a name, and the 260 characters of a path on Windows.
const TITLE_BYTES: usize = 120;

/// The first words of a text, on one line.
fn title(text: &str) -> Option<String> {
    let line = text.split_whitespace().take(TITLE_CHARS).collect::<Vec<_>>().join(" ");
    let Some((end, _)) = line.char_indices().nth(TITLE_CHARS) else {
        return Some(line).filter(|line| !line.is_empty());
    };
    Some(line[..end].rsplit_once(' ').map_or(&line[..end], |cut| cut.0).to_owned() + "…")
}

/// A file's name shows in more places than its contents do, so secrets stay out of it.
pub fn prompt_title(prompt: &str) -> Option<String> {
    title(&redact::secrets(&prompt[..prompt.floor_char_boundary(1024)]))
}

/// The title in the answer to a call that asked for one.
pub fn answered_title(response: &Value) -> Option<String> {
    let answer = redact::secrets(&wire::answer(response));
    answer.lines().find_map(|line| title(line.trim_matches(['#', '*', '"', ' '])))
}

/// A name without its extension, which all three systems take.
pub fn stem(stamp: &str, title: &str) -> String {
    let unsafe_in_name = |c: char| {
        c.is_control()
            || r#"<>:"/\|?*"#.contains(c)
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let title = title.replace(unsafe_in_name, "_");
    match title[..title.floor_char_boundary(TITLE_BYTES)].trim_matches([' ', '.', '…']) {
        "" => stamp.to_owned(),
        title => format!("{stamp} - {title}"),
    }
}

/// When a file that still has such a name was begun, and the title in the name.
pub fn parse(path: &Path) -> Option<(DateTime, Option<&str>)> {
    let (stamp, rest) =
        path.file_stem()?.to_str()?.split_at_checked("2026.11.20_09.00.00".len())?;
    Some((DateTime::strptime(STAMP, stamp).ok()?, rest.strip_prefix(" - ")))
}

/// Creates a private file under the first of `STEM.html`, `STEM (2).html`, … that is free.
pub fn create(folder: &Path, stem: &str) -> io::Result<(File, PathBuf)> {
    let mut path = folder.join(format!("{stem}.html"));
    let mut number = 1;
    loop {
        match create_exactly(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return Ok((created?, path)),
        }
        path = folder.join(format!("{stem} ({number}).html"));
    }
}

pub fn create_exactly(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_safe_on_every_system() {
        assert_eq!(stem("T", "Fix: a/b\\c \u{1b}\u{202e}<Test>?. "), "T - Fix_ a_b_c ___Test__");
        assert_eq!(stem("T", " .. "), "T");
        assert_eq!(stem("T", &"語".repeat(99)), format!("T - {}", "語".repeat(40)));
    }

    #[test]
    fn a_title_ends_with_a_whole_word() {
        assert_eq!(title(&"seventy\n".repeat(9)).unwrap(), ["seventy"; 7].join(" ") + "…");
        assert_eq!(title(" \n"), None);
    }
}
