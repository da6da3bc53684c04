//! Calls, functions, assignments and branches, under one name for all the grammars.

use std::collections::HashMap;

use crate::inline_tests::is_vitest_block;
use crate::language::Language;
use crate::literals::string_value;
use crate::tree::{Node, Tree};
use crate::{doc_tests, rust_items};

/// The nodes of a source file, without comments, docstrings and the tests inside it.
pub fn code_nodes<'t>(tree: &'t Tree) -> Vec<Node<'t>> {
    let mut nodes = Vec::new();
    let mut skipped_until = 0;
    for node in tree.nodes() {
        if node.index < skipped_until || node.is_comment() {
            continue;
        }
        let is_skipped = match tree.language {
            Language::Rust => rust_items::is_test_item(node),
            Language::JavaScript => is_vitest_block(node),
            Language::Python => node.kind() == "string" && doc_tests::is_docstring(node),
            Language::Go | Language::Java => false,
        };
        if is_skipped {
            skipped_until = node.subtree_end();
        } else {
            nodes.push(node);
        }
    }
    nodes
}

pub fn is_name(node: Node) -> bool {
    node.is_leaf() && node.kind().ends_with("identifier")
}

pub fn is_call(node: Node) -> bool {
    matches!(node.kind(), "call" | "call_expression" | "method_invocation" | "new_expression")
        || node.kind() == "object_creation_expression"
}

/// The last name in a path, such as `c` in `a.b.c` or `a::b::c`.
pub fn last_name<'t>(mut path: Node<'t>) -> &'t str {
    let roles = ["attribute", "property", "field", "name", "function"];
    while let Some(last) = roles.iter().find_map(|role| path.field(role)) {
        path = last;
    }
    if path.is_leaf() { path.text() } else { "" }
}

pub fn callee_name<'t>(call: Node<'t>) -> &'t str {
    let callee = ["function", "name", "constructor", "type"].iter().find_map(|it| call.field(it));
    callee.map_or("", last_name)
}

/// What a method is called on.
pub fn receiver(call: Node) -> Option<Node> {
    let callee = call.field("function").unwrap_or(call);
    ["object", "value", "operand"].iter().find_map(|role| callee.field(role))
}

pub fn arguments<'t>(call: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    call.field("arguments").into_iter().flat_map(Node::parts)
}

/// The text of a node's first operator, which is empty if it is no operation.
pub fn operator<'t>(node: Node<'t>) -> &'t str {
    if !node.kind().ends_with("_operator") && !node.kind().ends_with("ary_expression") {
        return "";
    }
    node.field("operator").or_else(|| node.field("operators")).map_or("", Node::text)
}

/// The two sides of a comparison or of another binary operation.
pub fn operands(node: Node) -> Option<(Node, Node)> {
    let kinds = ["comparison_operator", "binary_operator", "boolean_operator", "binary_expression"];
    if !kinds.contains(&node.kind()) {
        return None;
    }
    let mut parts = node.parts();
    Some((parts.next()?, parts.next()?))
}

/// The target and the value of an assignment or a declaration.
pub fn assignment(node: Node) -> Option<(Node, Node)> {
    let (target, value) = match node.kind() {
        "assignment" | "assignment_expression" | "assignment_statement" => ("left", "right"),
        "short_var_declaration" => ("left", "right"),
        "variable_declarator" | "const_item" | "static_item" => ("name", "value"),
        "var_spec" | "const_spec" => ("name", "value"),
        "let_declaration" => ("pattern", "value"),
        _ => return None,
    };
    Some((unwrapped(node.field(target)?), unwrapped(node.field(value)?)))
}

/// The node without the brackets, or the list of one, around it.
pub fn unwrapped(mut node: Node) -> Node {
    while matches!(node.kind(), "parenthesized_expression" | "expression_list" | "literal_element")
        && let Some(inner) = node.only_part()
    {
        node = inner;
    }
    node
}

/// Each name that is assigned among these nodes, with its value if it gets only one.
pub fn bindings<'t>(nodes: &[Node<'t>]) -> HashMap<&'t str, Option<Node<'t>>> {
    let mut bindings = HashMap::new();
    for node in nodes {
        if let Some((target, value)) = assignment(*node) {
            bindings.entry(target.text()).and_modify(|it| *it = None).or_insert(Some(value));
        } else if node.kind().starts_with("augmented_") || node.kind() == "compound_assignment_expr"
        {
            bindings.insert(node.field_text("left"), None);
        }
    }
    bindings
}

pub fn is_block(node: Node) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "statement_list" | "constructor_body")
        || matches!(node.kind(), "module" | "program" | "source_file")
}

/// The statement or declaration that the node is, or is in.
pub fn statement_of(node: Node) -> Node {
    let holds_statements =
        |it: Node| is_block(it) || matches!(it.kind(), "class_body" | "declaration_list");
    let mut candidates = std::iter::once(node).chain(node.ancestors());
    candidates.find(|it| it.parent().is_none_or(holds_statements)).unwrap_or(node)
}

/// The statements of a block. Any other node is its own only statement.
pub fn statements(body: Node) -> Vec<Node> {
    let body = body.only_part().filter(|it| it.kind() == "statement_list").unwrap_or(body);
    if is_block(body) { body.parts().collect() } else { vec![body] }
}

pub fn is_function(node: Node) -> bool {
    let kinds = [
        "function_definition",
        "function_declaration",
        "function_expression",
        "function_item",
        "method_definition",
        "method_declaration",
        "arrow_function",
        "closure_expression",
        "func_literal",
        "lambda",
        "lambda_expression",
    ];
    kinds.contains(&node.kind()) && !node.is_leaf()
}

pub fn enclosing_function(node: Node) -> Option<Node> {
    node.ancestors().find(|it| is_function(*it))
}

/// A function's own name, or the one that it is assigned to.
pub fn function_name(function: Node) -> Option<String> {
    if let Some(name) = function.field("name") {
        return Some(name.text().to_owned());
    }
    let holder = function.parent()?;
    let name = if holder.kind() == "pair" { holder.field("key")? } else { assignment(holder)?.0 };
    Some(string_value(name).unwrap_or_else(|| last_name(name).to_owned()))
}

/// A function's parameters, without `self`.
pub fn parameters(function: Node) -> Vec<Node> {
    let Some(list) = function.field("parameters").or_else(|| function.field("parameter")) else {
        return Vec::new();
    };
    if is_name(list) {
        return vec![list];
    }
    let is_self = |it: &Node| it.kind() == "self_parameter" || matches!(it.text(), "self" | "cls");
    list.parts().filter(|it| !is_self(it)).collect()
}

pub fn is_return(statement: Node) -> bool {
    let inner = statement.only_part().filter(|it| it.kind() == "return_expression");
    inner.unwrap_or(statement).kind().starts_with("return_")
}

/// What a call such as `print(x)` prints.
pub fn printed(call: Node) -> Option<Node> {
    let printers = ["print", "println", "Print", "Println", "log", "write", "echo"];
    if !is_call(call) || !printers.contains(&callee_name(call)) {
        return None;
    }
    arguments(call).last()
}

/// The expression that a body ends in, whether it is returned, assigned or printed.
pub fn outcome(body: Node) -> Node {
    let mut node = body;
    loop {
        let inner = match node.kind() {
            "return_statement" | "return_expression" | "yield_statement" => node.only_part(),
            "expression_statement" | "parenthesized_expression" => node.only_part(),
            "expression_list" => node.only_part(),
            "else_clause" => node.parts().last(),
            _ if is_block(node) => node.parts().filter(|it| it.kind() != "break_statement").last(),
            _ => assignment(node).map(|(_, value)| value).or_else(|| printed(node)),
        };
        let Some(inner) = inner else { return node };
        node = inner;
    }
}

/// An `if` or a ternary.
pub struct Branch<'t> {
    pub condition: Node<'t>,
    pub then: Node<'t>,
    pub otherwise: Option<Node<'t>>,
}

pub fn branch(node: Node) -> Option<Branch> {
    match node.kind() {
        "conditional_expression" => {
            let mut parts = node.parts();
            let then = parts.next()?;
            Some(Branch { then, condition: parts.next()?, otherwise: parts.next() })
        }
        "if_statement" | "elif_clause" | "if_expression" | "ternary_expression" => Some(Branch {
            condition: node.field("condition")?,
            then: node.field("consequence")?,
            otherwise: node.field("alternative"),
        }),
        _ => None,
    }
}

/// Every expression that a function, or a file's own statements, can return or print.
pub fn results(function: Node) -> Vec<Node> {
    let body = function.field("body").unwrap_or(function);
    let statements = statements(body);
    let last = statements.iter().find(|it| is_return(**it)).or(statements.last());
    let Some(last) = last else { return Vec::new() };
    let mut pending = Vec::new();
    let mut skipped_until = 0;
    for node in body.subtree().take_while(|node| node.index < last.subtree_end()) {
        if node.index < skipped_until {
            continue;
        }
        if is_function(node) {
            skipped_until = node.subtree_end();
        } else if node.kind().starts_with("return_") || printed(node).is_some() {
            pending.push(node);
        }
    }
    if !is_block(body) || (body.language() == Language::Rust && !last.text().ends_with(';')) {
        pending.push(*last);
    }
    let mut results = Vec::new();
    while let Some(node) = pending.pop() {
        let result = outcome(node);
        if let Some(branch) = branch(result) {
            pending.push(branch.then);
            pending.extend(branch.otherwise);
        } else if result.kind() == "match_expression" {
            let arms = result.field("body").into_iter().flat_map(Node::parts);
            pending.extend(arms.filter_map(|arm| arm.field("value")));
        } else if !is_placeholder(result) {
            results.push(result);
        }
    }
    results
}

/// Whether an expression gives no value, as `todo!()` and a bare `return` do.
fn is_placeholder(result: Node) -> bool {
    matches!(result.field_text("macro"), "todo" | "unimplemented" | "panic" | "unreachable")
        || result.kind().starts_with("return_")
}
