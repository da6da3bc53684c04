//! Finds the tests in Rust's doc comments and Python's docstrings.

use crate::language::Language;
use crate::tree::{Node, Tree};

/// Whether a Rust comment documents the item after it.
pub fn is_outer_doc(node: Node) -> bool {
    let text = node.text();
    let is_line = text.starts_with("///") && !text.starts_with("////");
    let is_block = text.starts_with("/**") && !text.starts_with("/***") && text != "/**/";
    node.is_comment() && (is_line || is_block)
}

/// Whether a Rust comment documents the module around it.
pub fn is_inner_doc(node: Node) -> bool {
    node.is_comment() && (node.text().starts_with("//!") || node.text().starts_with("/*!"))
}

/// The lines of all doc tests in a file. Empty for other languages than Rust.
pub fn in_rust_file<'t>(tree: &'t Tree) -> Vec<&'t str> {
    if tree.language != Language::Rust {
        return Vec::new();
    }
    let comments: Vec<Node> =
        tree.nodes().filter(|node| is_outer_doc(*node) || is_inner_doc(*node)).collect();
    let runs = comments.chunk_by(|first, second| first.index + 1 == second.index);
    runs.flat_map(in_rust_comments).collect()
}

/// The lines of the code that rustdoc runs, each block after the words on its fence.
pub fn in_rust_comments<'t>(comments: &[Node<'t>]) -> Vec<&'t str> {
    let mut code = Vec::new();
    let mut is_fenced = false;
    let mut is_rust = false;
    let mut may_begin_indented_code = true;
    for line in comments.iter().flat_map(|comment| doc_lines(*comment)) {
        let trimmed = line.trim();
        if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            let words = trimmed.trim_start_matches(['`', '~']).trim();
            is_fenced = !is_fenced;
            is_rust = is_fenced && words.split([',', ' ']).all(is_rustdoc_word);
            if is_rust {
                code.push(words);
            }
        } else if trimmed.is_empty() {
            may_begin_indented_code = true;
        } else if is_rust || (!is_fenced && may_begin_indented_code && line.starts_with("     ")) {
            code.push(trimmed);
        } else {
            may_begin_indented_code = false;
        }
    }
    code
}

fn is_rustdoc_word(word: &str) -> bool {
    let starts = ["rust", "ignore", "should_panic", "no_run", "compile_fail", "edition", "E0"];
    word.is_empty() || starts.iter().any(|start| word.starts_with(start))
}

fn doc_lines<'t>(comment: Node<'t>) -> impl Iterator<Item = &'t str> {
    let is_block = comment.kind() == "block_comment";
    let text = comment.text().get(3..).unwrap_or_default().trim_end();
    let text = if is_block { text.trim_end_matches("*/") } else { text };
    text.split('\n').map(move |line| match line.trim_start().strip_prefix('*') {
        Some(rest) if is_block => rest,
        _ => line,
    })
}

/// Whether a Python string is the first statement of its module or block.
pub fn is_docstring(string: Node) -> bool {
    string.language() == Language::Python
        && string.parent().is_some_and(|statement| {
            statement.kind() == "expression_statement" && statement.previous().is_none()
        })
}

/// The lines of a docstring's examples and of their output, without the examples' indentation.
pub fn in_docstring(docstring: &str) -> Vec<&str> {
    let mut examples = Vec::new();
    let mut indentation = None;
    for line in docstring.lines().map(str::trim_end) {
        if line.trim_start().starts_with(">>>") {
            indentation = Some(line.len() - line.trim_start().len());
        } else if line.is_empty() {
            indentation = None;
        }
        if let Some(indentation) = indentation {
            examples.push(line.get(indentation..).unwrap_or(line));
        }
    }
    examples
}
