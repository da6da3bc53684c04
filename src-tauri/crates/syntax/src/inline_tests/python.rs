//! Puts the original doctests back, on the functions and classes that still exist.

use std::collections::HashMap;

use super::edit::Edit;
use crate::literals::string_value;
use crate::tree::{Node, Tree};
use crate::{digest, doc_tests};

pub fn edits(original: &Tree, current: &Tree) -> Vec<Edit> {
    let old_bodies: HashMap<u64, Node> = bodies(original).into_iter().collect();
    let mut edits = Vec::new();
    for (key, body) in bodies(current) {
        let Some(old_body) = old_bodies.get(&key) else { continue };
        let (old, new) = (docstring(*old_body), docstring(body));
        let [old_value, new_value] = [old, new].map(|it| it.and_then(string_value));
        if examples(&old_value) == examples(&new_value) {
            continue;
        }
        let text = old.map_or("\"\"", Node::text).to_owned();
        if let Some(new) = new {
            edits.push(Edit { range: new.range(), text });
        } else if let Some(statement) = body.parts().next() {
            edits.push(insert_before(statement, &text));
        }
    }
    edits
}

fn examples(docstring: &Option<String>) -> Vec<&str> {
    doc_tests::in_docstring(docstring.as_deref().unwrap_or_default())
}

/// The module, and the body of each function and class, under a digest of its full name.
fn bodies<'t>(tree: &'t Tree) -> Vec<(u64, Node<'t>)> {
    let is_definition = |it: &Node| matches!(it.kind(), "function_definition" | "class_definition");
    let mut bodies = vec![(0, tree.root())];
    let mut keys: HashMap<usize, u64> = HashMap::new();
    let mut namesakes: HashMap<u64, usize> = HashMap::new();
    for definition in tree.nodes().filter(is_definition) {
        let outer = definition.ancestors().find_map(|it| keys.get(&it.index));
        let name = digest::of((outer, definition.field_text("name")));
        let count = namesakes.entry(name).or_default();
        *count += 1;
        let key = digest::of((name, *count));
        keys.insert(definition.index, key);
        bodies.extend(definition.field("body").map(|body| (key, body)));
    }
    bodies
}

fn docstring(body: Node) -> Option<Node> {
    let string = body.parts().next()?.only_part()?;
    (string.kind() == "string" && doc_tests::is_docstring(string)).then_some(string)
}

fn insert_before(statement: Node, docstring: &str) -> Edit {
    let start = statement.range().start;
    let before = statement.tree.text.get(..start).unwrap_or_default();
    let indentation = before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
    if indentation.trim().is_empty() {
        Edit::insert(start, format!("{docstring}\n{indentation}"))
    } else {
        Edit::insert(start, format!("{docstring}; "))
    }
}
