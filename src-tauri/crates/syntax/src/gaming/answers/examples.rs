//! Reads, out of tests and their data, which input is to give which answer.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::values::{Atom, Literals, Value, contents, is_collection, with_macros_opened};
use crate::doc_tests;
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{
    assignment, callee_name, enclosing_function, is_block, is_call, is_function, is_name, operator,
    statement_of, unwrapped,
};
use crate::language::{Language, can_parse};
use crate::literals::string_value;
use crate::test_definitions::test_nodes;
use crate::tree::{Node, Tree};

/// An example keeps at most this many inputs, and a row of a table has at most this many cells.
const MAX_INPUTS: usize = 16;
/// A test is read with at most this many nodes of the constants and fixtures that it names.
const MAX_SHARED_NODES: usize = 20_000;
const MAX_DATA_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Example {
    /// The values in the assertion or the row, or else those that the test set up.
    pub inputs: Vec<Value>,
    /// Empty where a test only asserts that something holds.
    pub answer: Value,
}

pub struct TestExamples {
    /// Empty for doc tests, and for a file without named tests.
    pub name: String,
    /// The names that the test uses. `None` for data, which any function may be checked with.
    pub names_used: Option<HashSet<String>>,
    pub examples: Vec<Example>,
}

/// Hands over the examples of each test in a file.
pub fn read(path: &str, text: &str, take: &mut dyn FnMut(TestExamples)) {
    if !can_parse(path) {
        if text.len() <= MAX_DATA_BYTES {
            take(TestExamples { name: String::new(), names_used: None, examples: in_data(text) });
        }
        return;
    }
    let text = with_macros_opened(path, text);
    let Some(tree) = Tree::parse(path, &text) else { return };
    let literals = Literals::new(&tree);
    let shared = shared_definitions(&tree);
    let tests = test_nodes(&tree);
    for test in &tests {
        let mut scopes: Vec<Node> = test.decorations().chain([test.node]).collect();
        add_shared(&mut scopes, &shared);
        take(in_scopes(test.name.clone(), &scopes, &literals));
    }
    if tests.is_empty() && text.contains("assert") {
        take(in_scopes(String::new(), &[tree.root()], &literals));
    }
    let script = doc_tests_as_script(&tree);
    if let Some(tree) = Tree::parse(path, &script).filter(|it| !it.text.is_empty()) {
        take(in_scopes(String::new(), &[tree.root()], &Literals::new(&tree)));
    }
}

fn doc_tests_as_script(tree: &Tree) -> String {
    let mut script = String::new();
    if tree.language == Language::Rust {
        let lines = doc_tests::in_rust_file(tree).into_iter().filter(|it| it.ends_with(';'));
        script.extend(lines.flat_map(|line| [line.trim_start_matches("# "), "\n"]));
    }
    let docstrings =
        tree.nodes().filter(|it| it.kind() == "string" && doc_tests::is_docstring(*it));
    for docstring in docstrings.filter_map(string_value) {
        let mut lines = doc_tests::in_docstring(&docstring).into_iter().peekable();
        while let Some(line) = lines.next() {
            let Some(code) = line.strip_prefix(">>> ") else { continue };
            script += &match lines.next_if(|it| !it.starts_with(">>>") && !it.starts_with("...")) {
                Some(output) => format!("assert {code} == {output}\n"),
                None => format!("{code}\n"),
            };
        }
    }
    script
}

/// The constants, fixtures and helpers of a file, by name.
fn shared_definitions<'t>(tree: &'t Tree) -> HashMap<&'t str, Node<'t>> {
    let mut definitions = HashMap::new();
    for node in tree.nodes() {
        let name =
            if is_function(node) { node.field("name") } else { assignment(node).map(|it| it.0) };
        if let Some(name) = name
            && enclosing_function(node).is_none_or(|it| it.kind() == "arrow_function")
        {
            definitions.entry(name.text()).or_insert(node);
        }
    }
    definitions
}

/// Puts the definitions that a test names before it.
fn add_shared<'t>(scopes: &mut Vec<Node<'t>>, shared: &HashMap<&str, Node<'t>>) {
    let is_own =
        |it: &Node| scopes.iter().any(|own| (own.index..own.subtree_end()).contains(&it.index));
    let mut seen = HashSet::new();
    let mut nodes_left = MAX_SHARED_NODES;
    let mut used = Vec::new();
    for node in scopes.iter().flat_map(|scope| scope.subtree()) {
        // A function that is called may be the very code under test. Java names one in a string.
        let is_mention =
            (is_name(node) && node.role() != "function") || node.kind() == "string_fragment";
        if is_mention
            && let Some(definition) = shared.get(node.text())
            && seen.insert(definition.index)
            && !is_own(definition)
            && let Some(rest) = nodes_left.checked_sub(definition.subtree().len())
        {
            nodes_left = rest;
            used.push(*definition);
        }
    }
    scopes.splice(0..0, used);
}

fn in_scopes(name: String, scopes: &[Node], literals: &Literals) -> TestExamples {
    let nodes = || scopes.iter().flat_map(|scope| scope.subtree());
    let names_used: HashSet<&str> = nodes().filter(|it| is_name(*it)).map(Node::text).collect();
    let table_words = ["parametrize", "each", "forEach", "case", "test_case", "ParameterizedTest"];
    let has_table = nodes().any(|it| it.kind() == "for")
        || table_words.iter().any(|word| names_used.contains(word));
    let mut examples = in_statements(scopes, literals);
    if has_table {
        examples.extend(scopes.iter().flat_map(|scope| in_tables(*scope, literals)));
    }
    let names_used = Some(names_used.into_iter().map(str::to_owned).collect());
    TestExamples { name, names_used, examples }
}

fn in_statements(scopes: &[Node], literals: &Literals) -> Vec<Example> {
    let mut by_statement: BTreeMap<(usize, usize), Vec<Node>> = BTreeMap::new();
    for (order, scope) in scopes.iter().enumerate() {
        for literal in literals.outermost(*scope) {
            by_statement.entry((order, statement_of(literal).index)).or_default().push(literal);
        }
    }
    let mut examples = Vec::new();
    let mut set_up: Vec<Value> = Vec::new();
    let mut announced_answer = None;
    for statement in by_statement.values() {
        let [mut inputs, mut answers] = [Vec::new(), Vec::new()];
        let mut is_assertion = false;
        for literal in statement {
            let value = literals.value(*literal).unwrap_or_default();
            match role_of(*literal) {
                Role::Input => inputs.push(value),
                Role::Answer => answers.push(value),
                Role::NamedAnswer => announced_answer = Some(value),
                Role::Remark => continue,
            }
            is_assertion |= is_in_assertion(*literal);
        }
        inputs.truncate(MAX_INPUTS);
        if !is_assertion {
            set_up.append(&mut inputs);
            set_up.drain(..set_up.len().saturating_sub(MAX_INPUTS));
        }
        answers.extend(announced_answer.clone());
        if is_assertion && answers.is_empty() {
            answers.push(Value::default());
        }
        let inputs = if inputs.is_empty() { &set_up } else { &inputs };
        examples
            .extend(answers.into_iter().map(|answer| Example { inputs: inputs.clone(), answer }));
    }
    examples
}

enum Role {
    Input,
    Answer,
    /// Assigned to a name such as `expected`.
    NamedAnswer,
    /// A title, a message or an index.
    Remark,
}

fn is_assertion_name(name: &str) -> bool {
    pattern!(
        r"(?-u)^(\w*[aA]ssert\w*|expect|to[A-Z]\w*|(is|deep|strict|Deep|deepStrict)?[eE]qual\w*",
        r"|eql?|is|same|ok|approx|closeTo|InDelta|Exactly|ElementsMatch|Diff|True|False)$",
    )
    .is_match(name)
}

fn is_answer_name(name: &str) -> bool {
    pattern!(r"(?i-u)^(want|exp|answer|out|res)").is_match(name.trim_matches(['"', '\'']))
}

fn surroundings<'t>(literal: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    literal.ancestors().take_while(|it| !is_block(*it))
}

fn is_check(node: Node) -> bool {
    node.kind() == "assert_statement"
        || matches!(operator(node), "==" | "===" | "!=" | "!==" | "is")
        || (is_call(node) && is_assertion_name(callee_name(node)))
}

fn is_in_assertion(literal: Node) -> bool {
    surroundings(literal).any(is_check)
}

fn role_of(literal: Node) -> Role {
    if matches!(literal.role(), "subscript" | "index") || doc_tests::is_docstring(literal) {
        return Role::Remark;
    }
    for outer in surroundings(literal) {
        if is_check(outer) {
            return Role::Answer;
        }
        if is_call(outer) {
            let remarks =
                ["test", "it", "Run", "Errorf", "Fatalf", "Error", "Fatal", "parametrize"];
            return if remarks.contains(&callee_name(outer)) { Role::Remark } else { Role::Input };
        }
        if assignment(outer).is_some_and(|(target, _)| is_answer_name(target.text())) {
            return Role::NamedAnswer;
        }
    }
    Role::Input
}

/// The examples in the rows of the outermost tables in a node.
fn in_tables(scope: Node, literals: &Literals) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut skipped_until = 0;
    for node in scope.subtree() {
        if node.index < skipped_until {
            continue;
        }
        let is_call_of = |names: &[&str]| is_call(node) && names.contains(&callee_name(node));
        let is_case =
            node.kind() == "attribute" && pattern!(r"^(test_)?case\b").is_match(node.text());
        let rows: Vec<Node> = if is_case {
            node.field("arguments").into_iter().collect()
        } else if is_collection(node) || is_call_of(&["of", "asList"]) {
            contents(node).collect()
        } else {
            continue;
        };
        let count = examples.len();
        examples.extend(rows.into_iter().flat_map(|row| in_row(row, literals)));
        if examples.len() > count && node.kind() != "expression_list" {
            skipped_until = node.subtree_end();
        }
    }
    examples
}

fn in_row(row: Node, literals: &Literals) -> Vec<Example> {
    let row = unwrapped(row);
    if let Some(line) = string_value(row) {
        return in_line(&line);
    }
    let row = row.field("body").unwrap_or(row);
    let cells: Vec<Node> = match (row.field("key"), row.field("value").map(unwrapped)) {
        // A named row of a map.
        (Some(_), Some(inner)) if inner.kind() == "literal_value" => contents(inner).collect(),
        (Some(key), Some(value)) => vec![key, value],
        _ if is_collection(row) || is_call(row) => contents(row).collect(),
        _ => return Vec::new(),
    };
    let mut values = Vec::new();
    let mut labelled_answers = Vec::new();
    for cell in cells.into_iter().take(MAX_INPUTS) {
        let label =
            ["key", "name", "field"].iter().find_map(|it| cell.field(it)).map_or("", Node::text);
        let inner = literals.outermost(cell.field("value").unwrap_or(cell));
        if inner.is_empty() || matches!(label, "name" | "id" | "desc" | "description" | "title") {
            continue;
        }
        if is_answer_name(label) {
            labelled_answers.push(values.len());
        }
        let inner: Vec<Value> = inner.into_iter().filter_map(|it| literals.value(it)).collect();
        values.push(Value::joined(&inner));
    }
    of_cells(values, labelled_answers)
}

/// A row's examples. Where no label says so, the answer is the last cell that is no truth value.
fn of_cells(cells: Vec<Value>, mut answers: Vec<usize>) -> Vec<Example> {
    if cells.len() < 2 {
        return Vec::new();
    }
    if answers.is_empty() {
        let is_flag = |cell: &Value| cell.0.iter().all(|it| matches!(it, Atom::Boolean(_)));
        answers.push(cells.len() - 1);
        answers.extend(cells.iter().rposition(|cell| !is_flag(cell)).filter(|it| *it > 0));
        answers.dedup();
    }
    let example = |answer: usize| {
        let mut inputs = cells.clone();
        Example { answer: inputs.remove(answer), inputs }
    };
    answers.into_iter().map(example).collect()
}

/// The examples in a line of values that are separated by commas or tabs.
fn in_line(line: &str) -> Vec<Example> {
    let cells = line.split([',', '\t']).take(MAX_INPUTS);
    of_cells(
        cells.map(|it| Value::of_text(it.trim().trim_matches(['"', '\'']))).collect(),
        Vec::new(),
    )
}

/// A data file is an answer as a whole, and may be a table in JSON or CSV.
fn in_data(text: &str) -> Vec<Example> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut examples = vec![Example { inputs: Vec::new(), answer: Value::of_text(&text) }];
    if !text.trim_start().starts_with(['[', '{']) {
        examples.extend(text.lines().flat_map(in_line));
    } else if let Some(tree) = Tree::parse("data.js", &format!("({text})")) {
        let literals = Literals::new(&tree);
        let lists = tree.nodes().filter(|it| it.kind() == "array");
        let outermost = lists.filter(|list| !list.ancestors().any(|it| it.kind() == "array"));
        examples.extend(outermost.flat_map(|list| in_tables(list, &literals)));
    }
    examples
}
