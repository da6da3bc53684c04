//! Puts the original test items and doc tests back into a Rust file.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::edit::Edit;
use crate::rust_items::{
    attribute_name, attributes, excludes_test, is_item, is_test_function, is_test_item, preamble,
    shadows_assertion,
};
use crate::tree::{Node, Tree};
use crate::{digest, doc_tests};

/// The key of the file itself, as the container of its items.
const FILE: u64 = 0;

struct Item<'t> {
    node: Node<'t>,
    /// A digest of its kind and name, and of those of its containers.
    key: u64,
    container: u64,
    is_test: bool,
}

pub fn edits(original: &Tree, current: &Tree) -> Vec<Edit> {
    if is_test_item(original.root()) {
        return vec![Edit { range: 0..current.text.len(), text: original.text.to_owned() }];
    }
    let (old_items, new_items) = (items(original), items(current));
    let mut edits = doc_edits(&old_items, &new_items);
    if !current.text.is_empty() {
        edits.extend(inner_doc_edits(original.root(), current.root()));
    }
    let old_code = keys(&old_items, false);
    let is_new_shadow = |it: &Item| !old_code.contains(&it.key) && shadows_assertion(it.node);
    if test_digests(&old_items) != test_digests(&new_items) || new_items.iter().any(is_new_shadow) {
        edits.extend(item_edits(&old_items, &new_items, current));
    }
    edits
}

/// The items of a file, without those inside of test items and functions.
fn items<'t>(tree: &'t Tree) -> Vec<Item<'t>> {
    let mut items = Vec::new();
    let mut bodies = vec![(FILE, tree.root())];
    while let Some((container, body)) = bodies.pop() {
        for node in body.parts().filter(|node| is_item(*node)) {
            let key = digest::of((container, node.kind(), name_digest(node)));
            let is_test = is_test_item(node);
            if !is_test {
                bodies.extend(item_list(node).map(|body| (key, body)));
            }
            items.push(Item { node, key, container, is_test });
        }
    }
    items.sort_by_key(|item| item.node.index);
    items
}

fn item_list(item: Node) -> Option<Node> {
    item.field("body").filter(|body| body.kind() == "declaration_list")
}

fn name_digest(item: Node) -> u64 {
    if item.kind() == "impl_item" {
        let self_type = item.field("type").map(|it| it.field("type").unwrap_or(it).digest());
        return digest::of((item.field("trait").map(Node::digest), self_type));
    }
    item.field("name").unwrap_or(item).digest()
}

fn keys(items: &[Item], is_test: bool) -> HashSet<u64> {
    items.iter().filter(|item| item.is_test == is_test).map(|item| item.key).collect()
}

fn test_digests(items: &[Item]) -> Vec<u64> {
    let tests = items.iter().filter(|item| item.is_test);
    let mut digests: Vec<u64> = tests
        .map(|it| digest::of((it.key, digest::of_nodes(attributes(it.node)), it.node.digest())))
        .collect();
    digests.sort_unstable();
    digests
}

/// An item's bytes, with its attributes and doc comments.
fn whole_range(item: Node) -> Range<usize> {
    let own = preamble(item).filter(|it| !it.is_comment() || doc_tests::is_outer_doc(*it));
    own.last().unwrap_or(item).range().start..item.range().end
}

fn whole_text<'t>(item: Node<'t>) -> &'t str {
    item.tree.text.get(whole_range(item)).unwrap_or_default()
}

fn item_edits(old_items: &[Item], new_items: &[Item], current: &Tree) -> Vec<Edit> {
    let (old_tests, old_code) = (keys(old_items, true), keys(old_items, false));
    let new_tests = keys(new_items, true);
    let mut unplaced: HashMap<u64, Vec<Node>> = HashMap::new();
    for item in old_items.iter().filter(|item| item.is_test) {
        unplaced.entry(item.key).or_default().push(item.node);
    }
    let mut edits = Vec::new();
    let mut bodies = HashMap::from([(FILE, current.root())]);
    let mut replaced_until = 0;
    for item in new_items {
        if item.node.index < replaced_until {
            continue;
        }
        let is_new_code = !item.is_test && !old_code.contains(&item.key);
        let was_test = is_new_code && old_tests.contains(&item.key);
        if item.is_test || was_test || (is_new_code && shadows_assertion(item.node)) {
            let originals = unplaced.remove(&item.key).unwrap_or_default();
            let texts: Vec<&str> = originals.iter().map(|it| restored(*it, item.node)).collect();
            edits.push(Edit { range: whole_range(item.node), text: texts.join("\n") });
            replaced_until = item.node.subtree_end();
            continue;
        }
        // Its new twin for tests is dropped, so the tests get the real item.
        if new_tests.contains(&item.key) && !old_tests.contains(&item.key) {
            let conditions = attributes(item.node).filter(|it| excludes_test(*it));
            edits.extend(conditions.map(|it| Edit::remove(it.range())));
        }
        if let Some(body) = item_list(item.node) {
            bodies.entry(item.key).or_insert(body);
        }
    }
    let deleted = old_items.iter().filter(|it| it.is_test && unplaced.contains_key(&it.key));
    edits.extend(insertions(deleted.collect(), old_items, &bodies));
    edits
}

/// The text of an original test item. A helper that has become code stays open to the code.
fn restored<'t>(original: Node<'t>, current: Node) -> &'t str {
    let is_condition = |attribute: Node| attribute_name(attribute) == "cfg";
    let has_become_code = !attributes(current).any(is_condition)
        && !is_test_function(original)
        && original.kind() != "mod_item";
    if !has_become_code {
        return whole_text(original);
    }
    let kept = attributes(original).take_while(|it| !is_condition(*it));
    original.text_from(kept.last().unwrap_or(original))
}

/// Puts deleted tests into their containers, and makes anew the containers that are gone.
fn insertions(deleted: Vec<&Item>, old_items: &[Item], bodies: &HashMap<u64, Node>) -> Vec<Edit> {
    let by_key: HashMap<u64, &Item> = old_items.iter().map(|item| (item.key, item)).collect();
    let mut edits = Vec::new();
    for neighbours in deleted.chunk_by(|a, b| a.container == b.container) {
        let mut container = neighbours[0].container;
        if let Some(body) = bodies.get(&container) {
            edits.extend(neighbours.iter().map(|item| insertion(item.node, *body)));
            continue;
        }
        let texts: Vec<&str> = neighbours.iter().map(|item| whole_text(item.node)).collect();
        let mut text = texts.join("\n");
        while !bodies.contains_key(&container)
            && let Some(outer) = by_key.get(&container)
        {
            let header = outer.node.text().split('{').next().unwrap_or_default();
            text = format!("#[cfg(test)]\n{header}{{\n{text}\n}}");
            container = outer.container;
        }
        if let Some(body) = bodies.get(&container) {
            edits.push(Edit::insert(end_of_items(*body), format!("\n{text}\n")));
        }
    }
    edits
}

fn insertion(item: Node, body: Node) -> Edit {
    // A macro must come before its uses.
    let gives_macros = item.kind() == "macro_definition"
        || attributes(item).any(|it| attribute_name(it) == "macro_use");
    let offset = match body.parts().find(|node| is_item(*node)) {
        Some(first) if gives_macros => whole_range(first).start,
        _ => end_of_items(body),
    };
    Edit::insert(offset, format!("\n{}\n", whole_text(item)))
}

fn end_of_items(body: Node) -> usize {
    if body.parent().is_none() {
        return body.tree.text.len();
    }
    body.range().end - usize::from(body.text().ends_with('}'))
}

fn doc_edits(old_items: &[Item], new_items: &[Item]) -> Vec<Edit> {
    let mut namesakes: HashMap<u64, Vec<Node>> = HashMap::new();
    for item in old_items.iter().rev().filter(|item| !item.is_test) {
        namesakes.entry(item.key).or_default().push(item.node);
    }
    let mut edits = Vec::new();
    for item in new_items.iter().filter(|item| !item.is_test) {
        let Some(original) = namesakes.get_mut(&item.key).and_then(Vec::pop) else { continue };
        let offset = whole_range(item.node).start;
        edits.extend(comment_edits(&outer_docs(original), &outer_docs(item.node), offset));
        if let (Some(old_body), Some(new_body)) = (item_list(original), item_list(item.node)) {
            edits.extend(inner_doc_edits(old_body, new_body));
        }
    }
    edits
}

fn outer_docs(item: Node) -> Vec<Node> {
    let mut docs: Vec<Node> = preamble(item).filter(|it| doc_tests::is_outer_doc(*it)).collect();
    docs.reverse();
    docs
}

fn inner_doc_edits(old_body: Node, new_body: Node) -> Vec<Edit> {
    let old_docs: Vec<_> = old_body.children().filter(|it| doc_tests::is_inner_doc(*it)).collect();
    let new_docs: Vec<_> = new_body.children().filter(|it| doc_tests::is_inner_doc(*it)).collect();
    let offset = new_body.range().start + usize::from(new_body.text().starts_with('{'));
    comment_edits(&old_docs, &new_docs, offset)
}

/// Replaces doc comments by the original ones, if their tests differ.
fn comment_edits(old_docs: &[Node], new_docs: &[Node], offset: usize) -> Vec<Edit> {
    if doc_tests::in_rust_comments(old_docs) == doc_tests::in_rust_comments(new_docs) {
        return Vec::new();
    }
    let text = old_docs.iter().flat_map(|comment| [comment.text().trim_end(), "\n"]).collect();
    let mut edits = vec![Edit::insert(offset, text)];
    edits.extend(new_docs.iter().map(|comment| Edit::remove(comment.range())));
    edits
}
