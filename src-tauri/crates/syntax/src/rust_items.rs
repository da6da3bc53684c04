//! Reads the attributes of Rust's items, to tell tests from code.

use crate::tree::{Node, Tree};

/// The names of the modules that a Rust file declares only for tests, as in
/// `#[cfg(test)] mod fixtures;`.
pub fn test_only_modules(rust_text: &str) -> Vec<String> {
    let Some(tree) = Tree::parse("lib.rs", rust_text) else { return Vec::new() };
    let mut names = Vec::new();
    for module in tree.nodes().filter(|node| node.kind() == "mod_item") {
        let is_for_tests = || is_test_item(module) || module.ancestors().any(is_test_item);
        if module.field("body").is_none() && is_for_tests() {
            names.push(module.field_text("name").trim_start_matches("r#").to_owned());
        }
    }
    names
}

/// Whether the node is an item of a file, module, impl or trait.
pub fn is_item(node: Node) -> bool {
    matches!(node.parent_kind(), "source_file" | "declaration_list")
        && !matches!(node.kind(), "attribute_item" | "inner_attribute_item" | "{" | "}" | "ERROR")
        && !node.is_comment()
}

/// The attributes and comments before an item, from the nearest.
pub fn preamble<'t>(item: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    item.earlier_siblings().take_while(|node| node.kind() == "attribute_item" || node.is_comment())
}

/// The attributes before an item, from the nearest.
pub fn attributes<'t>(item: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    preamble(item).filter(|node| !node.is_comment())
}

/// The last part of an attribute's path, such as `test` for `#[tokio::test]`.
pub fn attribute_name<'t>(attribute: Node<'t>) -> &'t str {
    let path = attribute.only_part().and_then(|inner| inner.parts().next());
    path.map_or("", |path| path.field("name").unwrap_or(path).text())
}

pub fn is_test_function(item: Node) -> bool {
    let marks_test = |name: &str| {
        matches!(name, "test" | "rstest" | "test_case" | "test_matrix" | "quickcheck" | "proptest")
            || name.ends_with("_test")
    };
    item.kind() == "function_item" && attributes(item).map(attribute_name).any(marks_test)
}

/// Whether the node is a test, or an item or a file that is compiled only for tests.
pub fn is_test_item(node: Node) -> bool {
    let has_inner_condition = |body: Node| {
        body.parts().take_while(|it| it.kind() == "inner_attribute_item").any(requires_test)
    };
    if node.kind() == "source_file" {
        return has_inner_condition(node);
    }
    is_item(node)
        && (is_test_function(node)
            || attributes(node).any(requires_test)
            || (node.kind() == "mod_item" && node.field("body").is_some_and(has_inner_condition)))
}

/// Whether the attribute is a `cfg` that holds only in tests.
pub fn requires_test(attribute: Node) -> bool {
    attribute_name(attribute) == "cfg"
        && attribute.subtree().filter(|it| is_test_word(*it)).any(|word| {
            enclosing_predicates(word).all(|(name, arguments)| match name {
                "any" => arguments.parts().all(is_test_word),
                _ => matches!(name, "cfg" | "all"),
            })
        })
}

/// Whether the attribute is a `cfg` with `not(test)` in it.
pub fn excludes_test(attribute: Node) -> bool {
    attribute_name(attribute) == "cfg"
        && attribute.subtree().filter(|it| is_test_word(*it)).any(|word| {
            enclosing_predicates(word).filter(|(name, _)| *name == "not").count() % 2 == 1
        })
}

pub fn is_test_word(node: Node) -> bool {
    node.kind() == "identifier" && matches!(node.text(), "test" | "doctest")
}

/// The names and arguments of `all(…)`, `not(…)` and the like around a word.
fn enclosing_predicates<'t>(word: Node<'t>) -> impl Iterator<Item = (&'t str, Node<'t>)> {
    let lists = word.ancestors().take_while(|node| node.kind() == "token_tree");
    lists.map(|list| (list.previous().map_or("", Node::text), list))
}

/// Whether the item defines a macro in place of one that tests assert with.
pub fn shadows_assertion(item: Node) -> bool {
    let is_assertion = |name: &str| {
        let name = name.trim_start_matches("debug_");
        matches!(name, "assert" | "assert_eq" | "assert_ne" | "panic" | "matches")
    };
    match item.kind() {
        "macro_definition" => is_assertion(item.field_text("name")),
        "use_declaration" => {
            item.subtree().any(|node| node.role() == "alias" && is_assertion(node.text()))
        }
        _ => false,
    }
}
