//! Small searches in text that may not be UTF-8.

/// Whether `word` is one of the space-separated `words`, in any letter case.
pub fn is_among(word: &[u8], words: &str) -> bool {
    let mut words = words.as_bytes().split(|byte| *byte == b' ');
    words.any(|other| other.eq_ignore_ascii_case(word))
}

/// How many bytes at the start of `bytes` are wanted.
pub fn run_length(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| is_wanted(**byte)).count()
}

/// Whether `bytes` holds `part`, in any letter case.
pub fn contains(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
