//! The arms of a `match` or `switch`, in all the grammars.

use crate::gaming::shapes::{Branch, operands, unwrapped};
use crate::tree::Node;

/// The patterns and the last statement of an arm of a `match` or `switch`.
pub fn arm(node: Node) -> Option<(Vec<Node>, Node)> {
    let labels: Vec<Node> = match node.kind() {
        "match_arm" => node.field("pattern")?.parts().take(1).collect(),
        "case_clause" => {
            let patterns = node.parts().filter(|it| it.kind() == "case_pattern");
            patterns
                .map(|it| it.only_part().filter(|it| it.kind() == "union_pattern").unwrap_or(it))
                .collect()
        }
        "switch_case" => vec![node.field("value")?],
        "expression_case" => node.field("value")?.parts().collect(),
        "switch_rule" | "switch_block_statement_group" => node.parts().next()?.parts().collect(),
        _ => return None,
    };
    let body = node.parts().filter(|it| it.kind() != "break_statement").last()?;
    let mut patterns = Vec::new();
    let mut pending = labels;
    while let Some(pattern) = pending.pop() {
        if matches!(pattern.kind(), "or_pattern" | "union_pattern") {
            pending.extend(pattern.parts());
        } else {
            patterns.push(pattern);
        }
    }
    Some((patterns, body))
}

/// The condition of an arm, as in Rust's `_ if a == 1 =>` and Go's `case a == 1:`.
pub fn guarded_arm(node: Node) -> Option<Branch> {
    let condition = match node.kind() {
        "match_arm" => node.field("pattern")?.field("condition")?,
        "case_clause" => node.field("guard")?.only_part()?,
        "expression_case" => {
            node.field("value").map(unwrapped).filter(|it| operands(*it).is_some())?
        }
        _ => return None,
    };
    Some(Branch { condition, then: node.parts().last()?, otherwise: None })
}

pub fn switch_subject(node: Node) -> Option<Node> {
    let is_switch = matches!(node.kind(), "match_expression" | "match_statement")
        || matches!(node.kind(), "switch_statement" | "switch_expression")
        || node.kind() == "expression_switch_statement";
    if is_switch { node.parts().next().map(unwrapped) } else { None }
}
