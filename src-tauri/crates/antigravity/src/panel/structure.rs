//! A panel's elements as lines for a bug report. `page/inspect.js` has the other end.
//!
//! Any attribute can hold a file's name or a token, even a class. So nothing is searched for and
//! taken out: only words from a fixed vocabulary are let through, and any other becomes `?`.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

use super::script;

/// The attributes that selectors rest on. Of the others, only the name is given.
const TELLING: [&str; 11] = [
    "aria-expanded",
    "aria-haspopup",
    "class",
    "contenteditable",
    "data-lexical-editor",
    "data-state",
    "data-testid",
    "data-tooltip-id",
    "id",
    "role",
    "type",
];
const MAX_DIGITS: usize = 3;

static VOCABULARY: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let texts = [include_str!("vocabulary.txt"), script::SELECTORS];
    let lines = texts.into_iter().flat_map(str::lines).filter(|line| !line.starts_with('#'));
    let is_word = |piece: &&str| piece.bytes().all(|byte| byte.is_ascii_alphanumeric());
    lines.flat_map(pieces).filter(is_word).map(str::to_lowercase).collect()
});

#[derive(Deserialize)]
pub(super) struct Outline {
    elements: Vec<Element>,
    /// There were more, or deeper ones.
    cut: bool,
}

#[derive(Deserialize)]
struct Element {
    depth: u8,
    tag: String,
    attributes: Vec<(String, String)>,
    has_text: bool,
    /// The selectors' entries that it matches.
    matches: Vec<String>,
}

pub(super) fn describe(outline: &Outline) -> String {
    let mut text: String = outline.elements.iter().map(line).collect();
    text.extend(outline.cut.then_some("(and more)\n"));
    text
}

fn line(element: &Element) -> String {
    let mut line = format!("{}<{}", " ".repeat(element.depth.into()), cleaned(&element.tag));
    for (name, value) in &element.attributes {
        line += &if TELLING.contains(&name.as_str()) {
            format!(" {name}=\"{}\"", cleaned(value))
        } else {
            format!(" {}", cleaned(name))
        };
    }
    line += if element.has_text { "> …" } else { ">" };
    for name in element.matches.iter().filter(|name| script::is_entry(name)) {
        line += &format!(" [{name}]");
    }
    line + "\n"
}

/// A name such as `send-button` with one unknown word keeps the rest. One with more is all `?`,
/// since even the shape of a path or an id says something.
fn cleaned(value: &str) -> String {
    let is_known = |piece: &&str| {
        if piece.bytes().all(|byte| byte.is_ascii_digit()) {
            piece.len() <= MAX_DIGITS
        } else {
            "-_.:/[]".contains(*piece) || VOCABULARY.contains(&piece.to_lowercase())
        }
    };
    let name = |name: &str| {
        let pieces = pieces(name);
        let is_number = |piece: &&&str| piece.starts_with(|c: char| c.is_ascii_digit());
        let unknown = pieces.iter().filter(|piece| !is_known(piece)).count();
        // Three numbers may be an address or a date.
        if unknown > 1 || pieces.iter().filter(is_number).count() > 2 {
            return "?".to_owned();
        }
        pieces.into_iter().map(|piece| if is_known(&piece) { piece } else { "?" }).collect()
    };
    value.split_whitespace().map(name).collect::<Vec<_>>().join(" ")
}

/// Words, split at capitals too, and each ASCII sign between them.
fn pieces(text: &str) -> Vec<&str> {
    let is_sign = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric();
    let (mut pieces, mut start, mut last) = (Vec::new(), 0, ' ');
    for (at, c) in text.char_indices() {
        if at > 0 && (is_sign(c) || is_sign(last) || (c.is_uppercase() && last.is_lowercase())) {
            pieces.push(&text[start..at]);
            start = at;
        }
        last = c;
    }
    pieces.extend((!text.is_empty()).then(|| &text[start..]));
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_names_of_parts_stay_and_all_else_goes() {
        for (value, expected) in [
            ("antigravity.agentSidePanelInputBox", "antigravity.agentSidePanelInputBox"),
            ("flex gap-y-3 hover:bg-gray-500/10", "flex gap-y-3 hover:bg-gray-500/10"),
            ("composer-submit-button", "composer-submit-button"),
            ("zebra-file-icon", "?-file-icon"),
            ("/home/ann/zebra", "?"),
            ("label-task-0b1c2d3e-4f5a-4b6c", "?"),
            ("10.20.30.40 port-31337", "? ?"),
            ("секрет", "?"),
        ] {
            assert_eq!(cleaned(value), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_unknown_word_never_gets_through(before in "\\PC{0,20}", after in "[ -~]{0,20}") {
            let cleaned = cleaned(&format!("{before}zqzq{after}"));
            prop_assert!(cleaned.is_ascii() && !cleaned.contains("zq") && !cleaned.contains('"'));
        }
    }
}
