//! Lookup tables, in all the grammars.

use super::values::is_collection;
use crate::gaming::shapes::{arguments, assignment, callee_name, is_call, receiver};
use crate::tree::Node;

/// The key, the value and the table, if the node is an entry of a map or of a list of pairs.
pub fn table_entry(node: Node) -> Option<(Node, Node, Node)> {
    let parent = node.parent()?;
    if matches!(node.kind(), "pair" | "keyed_element") {
        return Some((node.field("key")?, node.field("value")?, parent));
    }
    if let Some((target, value)) = assignment(node) {
        let key = target.field("subscript").or_else(|| target.field("index"))?;
        return Some((key, value, target.parts().next()?));
    }
    if is_call(node) && matches!(callee_name(node), "put" | "insert" | "set") {
        let mut arguments = arguments(node);
        return Some((arguments.next()?, arguments.next()?, receiver(node)?));
    }
    if parent.kind() == "argument_list" && node.role().is_empty() {
        const MAX_MAP_OF_SIBLINGS: usize = 50;
        let call = parent.parent().filter(|it| it.field_text("object") == "Map")?;
        let earlier = node.earlier_siblings().take(MAX_MAP_OF_SIBLINGS);
        let is_key = earlier.filter(|it| it.kind() == ",").count() % 2 == 0;
        return is_key.then_some((node, node.next()?.next()?, call));
    }
    if is_collection(node) && is_collection(parent) {
        let mut cells = node.parts();
        let (key, value) = (cells.next()?, cells.next()?);
        return cells.next().is_none().then_some((key, value, parent));
    }
    None
}

/// Whether a node only dresses a table, as `new Map(…)` and `&` do.
pub fn wraps_table(outer: Node, table: Node) -> bool {
    let kinds = ["parenthesized_expression", "composite_literal", "reference_expression"];
    kinds.contains(&outer.kind())
        || (matches!(outer.kind(), "arguments" | "argument_list" | "expression_list")
            && outer.parts().nth(1).is_none())
        || (is_call(outer) && table.role() == "arguments")
}

/// Whether the node is indexed, searched or looped over.
pub fn is_looked_into(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_first = node.previous().is_none();
    match parent.kind() {
        "subscript" | "subscript_expression" | "index_expression" => {
            is_first && !(parent.role() == "left" && parent.parent_kind().starts_with("assignment"))
        }
        "for_statement" | "for_in_statement" | "for_expression" | "range_clause" => true,
        "attribute" | "member_expression" | "field_expression" | "method_invocation" => {
            let methods = ["get", "getOrDefault", "find", "iter", "into_iter", "items"];
            is_first
                && node.next().and_then(Node::next).is_some_and(|it| methods.contains(&it.text()))
        }
        _ => false,
    }
}
