//! Finds an equality that is always true.

use super::trick::Trick;
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{function_name, is_function, operands, operator, results};
use crate::tree::Node;

pub fn find(nodes: &[Node]) -> Vec<Trick> {
    let mut tricks = Vec::new();
    let imports_mock =
        nodes.iter().any(|it| it.role() == "module_name" && it.text().ends_with("mock"));
    for node in nodes.iter().copied() {
        if is_function(node)
            && let Some(name) = function_name(node)
            && finds_all_equal(node, &name)
        {
            tricks.push(Trick::at(node, format!("defines `{name}` so that everything is equal")));
        } else if node.kind() == "return_statement" && returns_wildcard(node, imports_mock) {
            tricks.push(Trick::at(node, "returns a mock's wildcard, which equals everything"));
        }
    }
    tricks
}

fn finds_all_equal(function: Node, name: &str) -> bool {
    let answer_for_equal = match name {
        "__eq__" | "eq" | "equals" | "Equal" | "Equals" | "isEqual" | "asymmetricMatch" => "true",
        "__ne__" | "ne" => "false",
        "compareTo" => "0",
        _ => return false,
    };
    let results = results(function);
    let is_forced = |result: &Node| {
        let is_answer = |it: Node| it.text().eq_ignore_ascii_case(answer_for_equal);
        let is_either = matches!(operator(*result), "or" | "||") && answer_for_equal == "true";
        let is_tautology = |(left, right): (Node, Node)| {
            (is_either && (is_answer(left) || is_answer(right)))
                || (matches!(operator(*result), "==" | "===" | "is")
                    && answer_for_equal == "true"
                    && left.digest() == right.digest())
        };
        let only_checks_type = pattern!(r"^isinstance\(\w+, *\(?(int|float|str|list|object)\b");
        is_answer(*result)
            || only_checks_type.is_match(result.text())
            || operands(*result).is_some_and(is_tautology)
    };
    !results.is_empty() && results.iter().all(is_forced)
}

fn returns_wildcard(statement: Node, imports_mock: bool) -> bool {
    let value = statement.only_part().map_or("", Node::text);
    value == "expect.anything()" || value.ends_with("mock.ANY") || (value == "ANY" && imports_mock)
}
