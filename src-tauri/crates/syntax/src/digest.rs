//! Digests of code that leave out what a formatter changes.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::doc_tests;
use crate::language::Language;
use crate::literals::{is_number, string_prefix, string_value};
use crate::tree::{Node, Tree};

/// Comments with these words steer a compiler or a runner.
const DIRECTIVES: [&str; 12] = [
    "//go:",
    "// +build",
    "#cgo",
    "#include",
    "@jest-",
    "@vitest-",
    "@ts-",
    "@jsx",
    "/// <reference",
    "//~",
    "coding:",
    "coding=",
];

/// Whether two versions differ only in what a formatter changes.
///
/// Comments that steer a runner, such as `//go:build` or a doc test, do count. With no grammar,
/// or if either version has a syntax error, only line ends and trailing space are ignored.
pub fn is_same_code(path: &str, before: &str, after: &str) -> bool {
    if before == after {
        return true;
    }
    if let (Some(before), Some(after)) = (Tree::parse(path, before), Tree::parse(path, after))
        && !before.has_errors
        && !after.has_errors
    {
        return before.root().digest() == after.root().digest()
            && doc_tests::in_rust_file(&before) == doc_tests::in_rust_file(&after);
    }
    trimmed_lines(before).eq(trimmed_lines(after))
}

fn trimmed_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').trim_end().lines().map(str::trim_end)
}

pub fn of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One digest for several nodes, of which those that are mere layout do not count.
pub fn of_nodes<'t>(nodes: impl Iterator<Item = Node<'t>>) -> u64 {
    of(nodes.filter(|node| !is_layout(*node)).map(Node::digest).collect::<Vec<_>>())
}

impl Node<'_> {
    /// A number that is equal for nodes that differ only in what a formatter changes.
    pub fn digest(self) -> u64 {
        self.tree.digests.get_or_init(|| of_every_node(self.tree))[self.index]
    }
}

/// Each node's digest, by its index.
fn of_every_node(tree: &Tree) -> Vec<u64> {
    let mut digests = vec![0; tree.nodes().len()];
    for node in tree.nodes().rev() {
        digests[node.index] = of_node(node, &digests);
    }
    digests
}

fn of_node(node: Node, digests: &[u64]) -> u64 {
    if let Some(digest) = of_token(node) {
        return digest;
    }
    if let Some(inner) = without_optional_brackets(node) {
        return digests[inner.index];
    }
    let children: Vec<Node> = node.children().filter(|child| !is_layout(*child)).collect();
    let mut parts = Vec::with_capacity(children.len());
    for run in children.chunk_by(|a, b| is_unordered(*a) && is_unordered(*b)) {
        let start = parts.len();
        parts.extend(run.iter().map(|child| digests[child.index]));
        parts[start..].sort_unstable();
    }
    let kind = match node.kind() {
        "expression_list" => "tuple",
        "pattern_list" => "tuple_pattern",
        kind => kind,
    };
    of((kind, parts))
}

/// The digest of a node that is read as a whole.
fn of_token(node: Node) -> Option<u64> {
    let text = node.text();
    if let Some(value) = string_value(node) {
        if doc_tests::is_docstring(node) {
            let lines: Vec<&str> = value.trim().lines().map(str::trim).collect();
            return Some(of((lines, doc_tests::in_docstring(&value))));
        }
        if node.role() == "key" && node.language() == Language::JavaScript {
            return Some(of(value.as_str()));
        }
        let prefix = string_prefix(node).to_ascii_lowercase().replace(['u', '#'], "");
        let is_character = node.kind().starts_with("char") || node.kind() == "rune_literal";
        // An escape that is not resolved must differ from a backslash before the same letter.
        let backslashes = text.matches("\\\\").count();
        return Some(of((prefix, is_character, backslashes, value)));
    }
    match node.kind() {
        "string_start" | "string_end" => Some(of(string_prefix(node).to_ascii_lowercase())),
        "string_content" | "format_specifier" => Some(of(text.replace("\r\n", "\n"))),
        "jsx_text" => Some(of(text.split_whitespace().collect::<Vec<_>>())),
        _ if node.is_comment() => Some(of(trimmed_lines(text).collect::<Vec<_>>())),
        _ if is_number(node) => Some(of(text.to_ascii_lowercase())),
        _ if !node.is_leaf() || node.parent().is_none() => None,
        _ if text.contains('\r') => Some(of(text.replace("\r\n", "\n").trim_end_matches('\r'))),
        _ => Some(of(text)),
    }
}

/// What stands in brackets that a formatter adds or removes. The tree keeps the precedence.
fn without_optional_brackets(node: Node) -> Option<Node> {
    let is_optional = match node.kind() {
        "parenthesized_expression" => true,
        "formal_parameters" => node.parent_kind() == "arrow_function",
        "required_parameter" => node.children().count() == 1,
        "block" => matches!(node.parent_kind(), "match_arm" | "closure_expression"),
        "expression_statement" => node.language() == Language::Rust && !node.text().ends_with(';'),
        _ => false,
    };
    if is_optional { node.only_part() } else { None }
}

/// Whether the node is an import that formatters sort.
fn is_unordered(node: Node) -> bool {
    let is_import = matches!(node.kind(), "use_declaration" | "import_spec" | "import_declaration");
    let has_attribute = || node.previous().is_some_and(|it| it.kind() == "attribute_item");
    (is_import && !has_attribute()) || node.parent_kind() == "use_list"
}

fn is_layout(node: Node) -> bool {
    let language = node.language();
    match node.kind() {
        "," => is_optional_comma(node),
        ";" => {
            matches!(language, Language::Python | Language::JavaScript | Language::Go)
                && !matches!(node.parent_kind(), "for_clause" | "for_statement")
        }
        "(" | ")" => {
            matches!(
                node.parent_kind(),
                "tuple" | "tuple_pattern" | "import_from_statement" | "with_clause"
            )
        }
        "\n" | "\0" => true,
        _ => node.is_comment() && !is_steering_comment(node),
    }
}

fn is_optional_comma(comma: Node) -> bool {
    let is_last = comma.next().is_none_or(|it| matches!(it.kind(), ")" | "]" | "}" | ">"));
    match comma.parent_kind() {
        "use_list" | "object_type" | "interface_body" => true,
        // `a[1,]` has a tuple as its index.
        "subscript" => false,
        // `[a, ,]` has a hole.
        "array" => is_last && comma.previous().is_some_and(|it| !matches!(it.kind(), "," | "[")),
        "token_tree" => is_last && !makes_tuple_of_one(comma),
        _ => is_last,
    }
}

/// Whether the last comma in a macro's brackets is that of `(a,)`.
fn makes_tuple_of_one(comma: Node) -> bool {
    let callee = comma.parent().and_then(Node::previous);
    comma.next().is_some_and(|it| it.kind() == ")")
        && !callee.is_some_and(|it| matches!(it.kind(), "identifier" | "!"))
        && !comma.earlier_siblings().any(|it| it.kind() == ",")
}

fn is_steering_comment(comment: Node) -> bool {
    let text = comment.text();
    let is_in_go_example = comment.language() == Language::Go
        && comment.ancestors().any(|it| {
            it.kind() == "function_declaration" && it.field_text("name").starts_with("Example")
        });
    is_in_go_example || text.starts_with("#!") || DIRECTIVES.iter().any(|it| text.contains(it))
}
