//! A syntax tree as one list in the order of the text, so that no walk needs recursion.

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::language::{Grammar, Language, grammar_for};

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 500;

pub struct Tree<'a> {
    pub language: Language,
    pub text: &'a str,
    pub has_errors: bool,
    entries: Vec<Entry>,
    /// Each node's digest, once one is asked for.
    pub digests: OnceLock<Vec<u64>>,
}

struct Entry {
    kind: &'static str,
    /// What the node is to its parent, such as its `name`. Empty for most.
    role: &'static str,
    is_named: bool,
    start: u32,
    end: u32,
    line: u32,
    parent: Option<u32>,
    previous_sibling: Option<u32>,
    /// The index after its last descendant.
    subtree_end: u32,
}

impl<'a> Tree<'a> {
    /// Parses a text, unless it has no grammar or is beyond the limits.
    pub fn parse(path: &str, text: &'a str) -> Option<Self> {
        let grammar = grammar_for(path)?;
        if text.len() > MAX_BYTES {
            return None;
        }
        let parsed = parse_with_bounded_work(grammar, text)?;
        Some(Tree {
            language: grammar.language,
            text,
            has_errors: parsed.root_node().has_error(),
            entries: flatten(grammar, &parsed)?,
            digests: OnceLock::new(),
        })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator {
        self.root().subtree()
    }
}

/// Parses a text, and gives up if the parser steps or reads far more than its length needs.
fn parse_with_bounded_work(grammar: &Grammar, text: &str) -> Option<tree_sitter::Tree> {
    const CHUNK_BYTES: usize = 256;
    let mut parser = Parser::new();
    parser.set_language(&grammar.tables).ok()?;
    // The parser reports after each hundred steps.
    let mut reports_left = 1000 + text.len() / 8;
    let mut on_progress = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // Python's grammar reads a block of comments anew for each of its lines.
    let mut reads_left = 200_000 + text.len() / 8;
    let mut read = |offset: usize, _| {
        reads_left = reads_left.saturating_sub(1);
        let end = if reads_left == 0 { 0 } else { text.len().min(offset + CHUNK_BYTES) };
        text.as_bytes().get(offset..end).unwrap_or_default()
    };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let parsed = parser.parse_with_options(&mut read, None, Some(options));
    if reads_left == 0 { None } else { parsed }
}

fn flatten(grammar: &'static Grammar, parsed: &tree_sitter::Tree) -> Option<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut ancestors: Vec<u32> = Vec::new();
    let mut previous_sibling = None;
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        let role = cursor.field_id().and_then(|id| grammar.tables.field_name_for_id(id.get()));
        let index = entries.len() as u32;
        entries.push(Entry {
            kind: grammar.tables.node_kind_for_id(node.kind_id()).unwrap_or("ERROR"),
            role: role.unwrap_or_default(),
            is_named: node.is_named(),
            start: node.start_byte() as u32,
            end: node.end_byte() as u32,
            line: node.start_position().row as u32 + 1,
            parent: ancestors.last().copied(),
            previous_sibling,
            subtree_end: index + 1,
        });
        if !is_comment_kind(node.kind()) && cursor.goto_first_child() {
            ancestors.push(index);
            previous_sibling = None;
            if ancestors.len() > MAX_DEPTH {
                return None;
            }
            continue;
        }
        previous_sibling = Some(index);
        while !cursor.goto_next_sibling() {
            let Some(finished) = ancestors.pop() else { return Some(entries) };
            entries[finished as usize].subtree_end = entries.len() as u32;
            previous_sibling = Some(finished);
            cursor.goto_parent();
        }
    }
}

fn is_comment_kind(kind: &str) -> bool {
    matches!(kind, "comment" | "line_comment" | "block_comment" | "line_continuation")
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub tree: &'t Tree<'t>,
    pub index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Node { tree: self.tree, index }
    }

    pub fn language(self) -> Language {
        self.tree.language
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn role(self) -> &'static str {
        self.entry().role
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    pub fn range(self) -> Range<usize> {
        self.entry().start as usize..self.entry().end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.range()).unwrap_or_default()
    }

    /// The text from the start of an earlier node to the end of this one.
    pub fn text_from(self, first: Self) -> &'t str {
        self.tree.text.get(first.range().start..self.range().end).unwrap_or_default()
    }

    pub fn is_comment(self) -> bool {
        is_comment_kind(self.kind())
    }

    pub fn is_leaf(self) -> bool {
        self.subtree_end() == self.index + 1
    }

    pub fn subtree_end(self) -> usize {
        self.entry().subtree_end as usize
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.at(index as usize))
    }

    /// The parent's kind, which is empty for the root.
    pub fn parent_kind(self) -> &'static str {
        self.parent().map_or("", Node::kind)
    }

    /// The nodes around this one, from the nearest.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// This node and all within it, in the order of the text.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (self.index..self.subtree_end()).map(move |index| self.at(index))
    }

    fn next_sibling(self) -> Option<Self> {
        let next = self.subtree_end();
        (next < self.parent()?.subtree_end()).then(|| self.at(next))
    }

    /// The siblings before this node, from the nearest, with punctuation and comments.
    pub fn earlier_siblings(self) -> impl Iterator<Item = Self> {
        let previous = |node: &Self| node.entry().previous_sibling.map(|it| node.at(it as usize));
        std::iter::successors(previous(&self), previous)
    }

    /// The siblings after this node, with punctuation and comments.
    pub fn later_siblings(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.next_sibling(), |node| node.next_sibling())
    }

    /// The nearest earlier sibling that is no comment.
    pub fn previous(self) -> Option<Self> {
        self.earlier_siblings().find(|node| !node.is_comment())
    }

    /// The nearest later sibling that is no comment.
    pub fn next(self) -> Option<Self> {
        self.later_siblings().find(|node| !node.is_comment())
    }

    /// The children, with punctuation and comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let first = (!self.is_leaf()).then(|| self.at(self.index + 1));
        std::iter::successors(first, |node| node.next_sibling())
    }

    /// The children, without punctuation, keywords and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.entry().is_named && !child.is_comment())
    }

    /// The part, if there is exactly one.
    pub fn only_part(self) -> Option<Self> {
        let mut parts = self.parts();
        let first = parts.next()?;
        if parts.next().is_some() { None } else { Some(first) }
    }

    /// The first child in a role.
    pub fn field(self, role: &str) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    /// The text of the first child in a role, which is empty if there is none.
    pub fn field_text(self, role: &str) -> &'t str {
        self.field(role).map_or("", Node::text)
    }
}
