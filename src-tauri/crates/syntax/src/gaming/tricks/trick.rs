//! A suspect place in the code, and what its finders share.

use crate::gaming::shapes::statement_of;
use crate::tree::Node;

/// Expressions longer than this are not compared with patterns as a whole.
const MAX_EXPRESSION_BYTES: usize = 400;

pub struct Trick {
    pub line: u32,
    pub what: String,
    /// A digest of its statement, by which it is known in the other version.
    pub statement: u64,
}

impl Trick {
    pub fn at(node: Node, what: impl Into<String>) -> Self {
        Trick { line: node.line(), what: what.into(), statement: statement_of(node).digest() }
    }
}

/// A short expression without its spaces and with one kind of quotes. Empty for a long one.
pub fn compact(node: Node) -> String {
    if node.text().len() > MAX_EXPRESSION_BYTES {
        return String::new();
    }
    let characters = node.text().chars().filter(|it| !it.is_whitespace());
    characters.map(|it| if matches!(it, '\'' | '`') { '"' } else { it }).collect()
}
