//! Literal values, without the brackets, quotes and spellings that set the languages apart.

use std::borrow::Cow;

use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{arguments, callee_name, is_call, operands, operator, receiver};
use crate::language::Language;
use crate::literals::{is_number, is_string, string_value};
use crate::tree::{Node, Tree};

/// Only this many atoms of a value are compared.
const MAX_ATOMS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// The bits of an `f64`.
    Number(u64),
    Text(String),
    Boolean(bool),
}

impl Atom {
    pub fn of_number(number: f64) -> Self {
        Atom::Number((number + 0.0).to_bits())
    }

    pub fn number(&self) -> Option<f64> {
        if let Atom::Number(bits) = self { Some(f64::from_bits(*bits)) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Atom::Text(text) = self { Some(text) } else { None }
    }

    /// Whether honest code is full of it: 0, 1, -1, a truth value, one character or only signs.
    pub fn is_trivial(&self) -> bool {
        match self {
            Atom::Number(bits) => [0.0, 1.0, -1.0].contains(&f64::from_bits(*bits)),
            Atom::Text(text) => text.chars().filter(|it| it.is_alphanumeric()).nth(1).is_none(),
            Atom::Boolean(_) => true,
        }
    }
}

/// The numbers and strings of a literal, in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value(pub Vec<Atom>);

impl Value {
    /// Reads a text as a number, as a printed list of numbers, or else as a string.
    pub fn of_text(text: &str) -> Self {
        let text = text.trim();
        let number = pattern!(r"-?[0-9]+(\.[0-9]+)?");
        let is_printed = text.starts_with(['[', '(', '{'])
            || text.chars().all(|it| it.is_ascii_digit() || ",; |:.-".contains(it));
        if is_printed {
            let found = number.find_iter(text).take(MAX_ATOMS).map(|it| it.as_str());
            let numbers: Vec<&str> = found.collect();
            if numbers == [text] || (numbers.len() >= 2 && text.contains([',', ';', ' ', '|'])) {
                let parsed = numbers.iter().filter_map(|it| it.parse().ok());
                return Value(parsed.map(Atom::of_number).collect());
            }
        }
        Value(vec![Atom::Text(text.to_owned())])
    }

    pub fn joined<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        Value(values.into_iter().flat_map(|it| &it.0).take(MAX_ATOMS).cloned().collect())
    }

    pub fn is_trivial(&self) -> bool {
        self.0.iter().all(Atom::is_trivial)
    }

    pub fn only_atom(&self) -> Option<&Atom> {
        if let [atom] = self.0.as_slice() { Some(atom) } else { None }
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(Atom::number)
    }
}

/// Rewrites the calls of Rust's common macros as plain expressions of the same length, since the
/// grammar leaves a macro's arguments as tokens.
pub fn with_macros_opened<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    if !path.to_ascii_lowercase().ends_with(".rs") {
        return Cow::Borrowed(text);
    }
    let calls = pattern!(r"(?-u)\b(vec!\[|(\w*assert\w*|matches|print|println)!\()");
    calls.replace_all(text, |found: &regex::Captures| {
        found[0].replace("vec!", "    ").replace('!', " ")
    })
}

/// Knows which nodes of a tree are literals.
pub struct Literals {
    is_literal: Vec<bool>,
}

impl Literals {
    pub fn new(tree: &Tree) -> Self {
        let mut literals = Literals { is_literal: vec![false; tree.nodes().len()] };
        for node in tree.nodes().rev() {
            literals.is_literal[node.index] = literals.judge(node);
        }
        literals
    }

    pub fn contains(&self, node: Node) -> bool {
        self.is_literal[node.index]
    }

    fn judge(&self, node: Node) -> bool {
        if is_string(node) {
            return !node
                .children()
                .any(|it| matches!(it.kind(), "interpolation" | "template_substitution"));
        }
        if node.is_leaf() || node.kind() == "boolean_literal" {
            let words = ["true", "True", "false", "False", "None", "null", "nil", "undefined"];
            return is_number(node) || words.contains(&node.text());
        }
        if let Some((left, right)) = operands(node) {
            return matches!(operator(node), "+" | "-" | "*")
                && self.contains(left)
                && self.contains(right);
        }
        if is_call(node) {
            return self.is_literal_call(node);
        }
        (is_collection(node) || is_wrapper(node)) && contents(node).all(|it| self.contains(it))
    }

    /// Whether a call only builds a value, as `Some(1)`, `List.of(1)` and `"a".to_string()` do.
    fn is_literal_call(&self, call: Node) -> bool {
        let name = callee_name(call);
        if arguments(call).next().is_none() {
            let conversions = ["to_string", "to_owned", "to_vec", "into", "as_slice", "as_str"];
            return conversions.contains(&name)
                && receiver(call).is_some_and(|it| self.contains(it));
        }
        let builders = pattern!(
            r"(?-u)^(of|asList|arguments|param|from|new|approx|valueOf|resolve|tuple|list|set",
            r"|frozenset|dict|str|string|u?int\d*|float\d*)$",
        );
        let is_type = call.language() != Language::Go
            && name.starts_with(char::is_uppercase)
            && !["Err", "Error", "Exception"].iter().any(|it| name.ends_with(it));
        arguments(call).all(|it| self.contains(it)) && (is_type || builders.is_match(name))
    }

    pub fn value(&self, literal: Node) -> Option<Value> {
        if !self.contains(literal) {
            return None;
        }
        let mut atoms = Vec::new();
        let mut pending = vec![literal];
        while atoms.len() < MAX_ATOMS
            && let Some(node) = pending.pop()
        {
            if let Some(number) = number(node) {
                atoms.push(Atom::of_number(number));
            } else if let Some(text) = string_value(node) {
                atoms.extend(Value::of_text(&text).0);
            } else if matches!(node.text(), "true" | "True" | "false" | "False") {
                atoms.push(Atom::Boolean(node.text().ends_with("rue")));
            } else {
                let start = pending.len();
                pending.extend(contents(node).take(MAX_ATOMS));
                pending[start..].reverse();
            }
        }
        Some(Value(atoms))
    }

    /// The literals in a node that are not part of a larger one.
    pub fn outermost<'t>(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let mut found = Vec::new();
        let mut skipped_until = 0;
        for inner in node.subtree() {
            if inner.index >= skipped_until && (self.contains(inner) || is_string(inner)) {
                skipped_until = inner.subtree_end();
                found.extend(self.contains(inner).then_some(inner));
            }
        }
        found
    }
}

pub fn is_collection(node: Node) -> bool {
    let kinds = [
        "list",
        "tuple",
        "set",
        "dictionary",
        "array",
        "object",
        "array_expression",
        "tuple_expression",
        "literal_value",
        "field_initializer_list",
        "array_initializer",
        "element_value_array_initializer",
        "expression_list",
        "list_pattern",
        "tuple_pattern",
        "slice_pattern",
        "token_tree",
    ];
    kinds.contains(&node.kind())
}

fn is_wrapper(node: Node) -> bool {
    let kinds = [
        "pair",
        "keyed_element",
        "keyword_argument",
        "field_initializer",
        "literal_element",
        "composite_literal",
        "struct_expression",
        "array_creation_expression",
        "parenthesized_expression",
        "reference_expression",
        "unary_operator",
        "unary_expression",
        "negative_literal",
        "concatenated_string",
        "cast_expression",
        "type_cast_expression",
        "case_pattern",
        "reference_pattern",
        "tuple_struct_pattern",
    ];
    kinds.contains(&node.kind())
}

/// The parts of a literal that hold its values, which labels and types do not.
pub fn contents<'t>(node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let holder = match node.field("arguments") {
        Some(list) if list.parts().next().is_some() => list,
        Some(_) => receiver(node).and_then(Node::parent).unwrap_or(node),
        None => node,
    };
    let is_label =
        |it: &Node| matches!(it.role(), "key" | "name" | "field" | "type" | "dimensions");
    holder.parts().filter(move |it| !is_label(it))
}

/// The value of a number, or of a short sum or product of numbers.
fn number(node: Node) -> Option<f64> {
    const MAX_ARITHMETIC_NODES: usize = 30;
    if is_number(node) {
        let sign = node.previous().filter(|it| it.kind() == "-");
        let is_negated = sign
            .is_some_and(|it| it.previous().is_none_or(|it| matches!(it.kind(), "," | "(" | "[")));
        return parse_number(node.text()).map(|it| if is_negated { -it } else { it });
    }
    if node.subtree().len() > MAX_ARITHMETIC_NODES {
        return None;
    }
    let (left, right) = operands(node)?;
    let (left, right) = (number(left)?, number(right)?);
    match operator(node) {
        "+" => Some(left + right),
        "-" => Some(left - right),
        _ => Some(left * right),
    }
}

fn parse_number(text: &str) -> Option<f64> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = digits.strip_prefix(prefix) {
            let rest = rest.split(['u', 'i', 'l', 'n']).next()?;
            return u128::from_str_radix(rest, radix).ok().map(|it| it as f64);
        }
    }
    digits.split(['u', 'i', 'l', 'n', 'f', 'd']).next()?.parse().ok()
}
