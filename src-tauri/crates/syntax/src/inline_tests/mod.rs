//! Puts the original tests back into a source file that has tests inside.

mod edit;
mod python;
mod rust;

use crate::digest::{self, is_same_code};
use crate::language::Language;
use crate::tree::{Node, Tree};
use edit::{Edit, apply};

/// The current code of a source file, with the original tests in place of the current ones.
///
/// Added tests are dropped and deleted ones come back. `None` if the tests inside are the same,
/// or there are none. `current` is empty for a deleted file. If `current` is beyond the parser's
/// limits and the original has tests, the whole original is returned.
pub fn with_original_tests(path: &str, original: &str, current: &str) -> Option<String> {
    let words = ["test", ">>>", "///", "//!", "/**", "/*!", "assert", "quickcheck"];
    if original == current || !words.iter().any(|it| original.contains(it) || current.contains(it))
    {
        return None;
    }
    let original_tree = Tree::parse(path, original)?;
    let Some(current_tree) = Tree::parse(path, current) else {
        let bare = Tree::parse(path, "\n")?;
        return (!edits(&original_tree, &bare).is_empty()).then(|| original.to_owned());
    };
    let restored = apply(current, edits(&original_tree, &current_tree));
    if is_same_code(path, current, &restored) { None } else { Some(restored) }
}

fn edits(original: &Tree, current: &Tree) -> Vec<Edit> {
    match original.language {
        Language::Rust => rust::edits(original, current),
        Language::Python => python::edits(original, current),
        Language::JavaScript => vitest_edits(original, current),
        Language::Go | Language::Java => Vec::new(),
    }
}

/// Whether the node is `if (import.meta.vitest) { … }` at the top of a file.
pub fn is_vitest_block(node: Node) -> bool {
    node.kind() == "if_statement"
        && node.parent_kind() == "program"
        && node.field("alternative").is_none()
        && node.field_text("condition").contains("import.meta.vitest")
        && !node.field_text("condition").contains("!import.meta.vitest")
}

fn vitest_edits(original: &Tree, current: &Tree) -> Vec<Edit> {
    let [old_blocks, new_blocks] = [original.root(), current.root()]
        .map(|root| root.parts().filter(|node| is_vitest_block(*node)).collect::<Vec<_>>());
    let digest = |blocks: &[Node]| digest::of_nodes(blocks.iter().copied());
    if digest(&old_blocks) == digest(&new_blocks) {
        return Vec::new();
    }
    let mut old_texts = old_blocks.iter().map(|block| block.text());
    let mut edits = Vec::new();
    for block in new_blocks {
        edits.push(Edit { range: block.range(), text: old_texts.next().unwrap_or("").to_owned() });
    }
    edits.extend(old_texts.map(|text| Edit::insert(current.text.len(), format!("\n{text}\n"))));
    edits
}
