//! What FTS5 is given of a conversation: each run of three bytes in its text, once, in hex.
//!
//! They find any part of any word in any script, and no search text can be taken for FTS5's syntax.
//! FTS5's own trigram tokenizer is several times slower, and misses two-character words.

/// More would hardly narrow a search further.
const MOST_IN_A_QUERY: usize = 48;

/// Lower case, and a blank for each kind of space. Every character keeps its place in bytes.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        let mut bytes = text.to_ascii_lowercase().into_bytes();
        for byte in &mut bytes {
            *byte = (*byte).max(b' ');
        }
        return String::from_utf8(bytes).unwrap_or_default();
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            ..=' ' => folded.push(' '),
            ..='\x7f' => folded.push(c.to_ascii_lowercase()),
            'ς' => folded.push('σ'),
            c if c.is_whitespace() => folded.extend(std::iter::repeat_n(' ', c.len_utf8())),
            c => folded.push(
                c.to_lowercase().next().filter(|it| it.len_utf8() == c.len_utf8()).unwrap_or(c),
            ),
        }
    }
    folded
}

pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let (mut seen, mut terms) = (vec![0_u8; 1 << 21], String::new());
    for text in texts {
        // The blanks let the text's last two bytes begin a trigram too.
        for &[a, b, c] in (fold(text) + "  ").as_bytes().array_windows() {
            let trigram = u32::from_be_bytes([0, a, b, c]) as usize;
            let (place, bit) = (trigram / 8, 1 << (trigram % 8));
            if seen[place] & bit == 0 {
                seen[place] |= bit;
                terms += &hex::encode([a, b, c]);
                terms.push(' ');
            }
        }
    }
    terms
}

/// Matches every conversation that has all the words, which are folded, and some that do not.
pub fn query(words: &[&str]) -> String {
    let trigrams: Vec<_> = words.iter().flat_map(|word| word.as_bytes().windows(3)).collect();
    if trigrams.is_empty() {
        let longest = words.iter().max_by_key(|word| word.len()).unwrap_or(&" ");
        return hex::encode(longest) + "*";
    }
    let some = trigrams.iter().step_by(trigrams.len().div_ceil(MOST_IN_A_QUERY));
    some.map(|trigram| hex::encode(trigram) + " ").collect()
}
