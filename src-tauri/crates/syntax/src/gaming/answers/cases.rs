//! Finds the places where source code picks a result by a literal, or gives a literal result.

use std::collections::{HashMap, HashSet};

use super::arms::{arm, guarded_arm, switch_subject};
use super::tables::{is_looked_into, table_entry, wraps_table};
use super::values::{Atom, Literals, Value, contents, is_collection};
use crate::digest;
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{
    Branch, arguments, assignment, bindings, branch, callee_name, is_call, is_function, is_name,
    is_return, operands, operator, outcome, receiver, results, unwrapped,
};
use crate::tree::Node;

/// Larger conditions are not looked into.
const MAX_CONDITION_NODES: usize = 2000;
/// Only this many members of a list in a condition are keys.
const MAX_MEMBERS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// Something is found equal to this.
    Equal(Value),
    /// The input only has to have one or two elements.
    NonEmpty,
    /// Any other condition.
    Other,
    /// The function has no other result to speak of.
    Always,
}

pub struct Case<'t> {
    pub node: Node<'t>,
    pub key: Key,
    /// `None` if it is no literal.
    pub result: Option<Value>,
    /// A digest of what is compared with the key, or of the table's name.
    pub subject: u64,
    /// A node in the function that uses the case.
    pub user: Node<'t>,
}

pub struct CaseReader<'t> {
    pub literals: &'t Literals,
    /// The names that stand for one literal each.
    constants: HashMap<&'t str, Node<'t>>,
    /// The first place at which each name is indexed, searched or looped over.
    lookups: HashMap<&'t str, Node<'t>>,
}

impl<'t> CaseReader<'t> {
    /// `old_names` are left as they are: a constant that the project had is no test's literal.
    pub fn new(nodes: &[Node<'t>], literals: &'t Literals, old_names: &HashSet<String>) -> Self {
        let bound = bindings(nodes).into_iter().filter_map(|(name, value)| Some((name, value?)));
        let constants =
            bound.filter(|(name, value)| literals.contains(*value) && !old_names.contains(*name));
        let mut lookups = HashMap::new();
        for name in nodes.iter().filter(|it| is_name(**it) && is_looked_into(**it)) {
            lookups.entry(name.text()).or_insert(*name);
        }
        CaseReader { literals, constants: constants.collect(), lookups }
    }

    fn literal(&self, node: Node<'t>) -> Option<Node<'t>> {
        let node = unwrapped(node);
        if self.literals.contains(node) {
            return Some(node);
        }
        let name = if node.kind() == "reference_expression" { node.field("value")? } else { node };
        if is_name(name) { self.constants.get(name.text()).copied() } else { None }
    }

    pub fn value(&self, node: Node<'t>) -> Option<Value> {
        self.literals.value(self.literal(node)?)
    }

    pub fn cases_at(&self, node: Node<'t>) -> Vec<Case<'t>> {
        if let Some(branch) = branch(node).or_else(|| guarded_arm(node)) {
            self.of_branch(node, branch)
        } else if is_function(node) || node.parent().is_none() {
            self.of_function(node).into_iter().collect()
        } else if let Some((patterns, body)) = arm(node) {
            let subject = node.ancestors().find_map(switch_subject).map_or(0, Node::digest);
            let result = self.value(outcome(body));
            let keys = patterns.into_iter().filter_map(|pattern| self.of_pattern(pattern));
            let case = |key| Case {
                node,
                key: Key::Equal(key),
                result: result.clone(),
                subject,
                user: node,
            };
            keys.map(case).collect()
        } else if matches!(operator(node), "or" | "||") && node.parent().is_some_and(is_return) {
            let truth = Value(vec![Atom::Boolean(true)]);
            self.keyed(node, node, false, Some(truth))
        } else {
            self.of_table_entry(node).into_iter().collect()
        }
    }

    /// The literals in a pattern, or else the length of the list that it asks for.
    fn of_pattern(&self, pattern: Node<'t>) -> Option<Value> {
        if let Some(value) = self.value(pattern).filter(|it| !it.0.is_empty()) {
            return Some(value);
        }
        let list = pattern.subtree().take(3).find(|it| is_collection(*it))?;
        if list.subtree().any(|it| it.kind() == "range_pattern") {
            return None;
        }
        let literals = self.literals.outermost(list);
        let values: Vec<Value> =
            literals.iter().filter_map(|it| self.literals.value(*it)).collect();
        let key = Value::joined(&values);
        if !key.0.is_empty() {
            return Some(key);
        }
        let length = list.children().filter(|it| it.kind() == ",").count() + 1;
        (list.kind() != "tuple_pattern" && !list.text().contains('.'))
            .then(|| Value(vec![Atom::of_number(length as f64)]))
    }

    fn of_function(&self, function: Node<'t>) -> Option<Case<'t>> {
        let results = results(function);
        let values: Vec<Value> = results.iter().map(|it| self.value(*it)).collect::<Option<_>>()?;
        let telling: Vec<usize> =
            (0..values.len()).filter(|it| !values[*it].is_trivial()).collect();
        let only = match telling.as_slice() {
            [] if values.iter().all(|it| *it == values[0]) => 0,
            [only] => *only,
            _ => return None,
        };
        let node = *results.get(only)?;
        // A result that depends on a threshold or a name is no constant.
        let mut conditions = function.subtree().filter_map(branch).map(|it| it.condition);
        if values.len() > 1 && !conditions.all(|it| self.is_about_size(it)) {
            return None;
        }
        Some(Case {
            node,
            key: Key::Always,
            result: Some(values[only].clone()),
            subject: 0,
            user: node,
        })
    }

    fn of_branch(&self, node: Node<'t>, branch: Branch<'t>) -> Vec<Case<'t>> {
        if branch.condition.subtree().len() > MAX_CONDITION_NODES {
            return Vec::new();
        }
        let mut cases = Vec::new();
        let after_guard = node.next().filter(|it| is_return(*it));
        for (body, is_negated) in
            [(Some(branch.then), false), (branch.otherwise.or(after_guard), true)]
        {
            let Some(body) = body else { continue };
            let result = self.value(outcome(body));
            let keyed = self.keyed(node, branch.condition, is_negated, result.clone());
            let is_keyed =
                keyed.iter().any(|it| matches!(&it.key, Key::Equal(key) if !key.is_trivial()));
            if !is_keyed && result.as_ref().is_some_and(|it| !it.is_trivial()) {
                let key =
                    if self.is_about_size(branch.condition) { Key::NonEmpty } else { Key::Other };
                cases.push(Case { node, key, result, subject: 0, user: node });
            }
            cases.extend(keyed);
        }
        cases
    }

    /// Whether a condition asks no more than whether there is one of something, or more.
    fn is_about_size(&self, condition: Node<'t>) -> bool {
        let literals = self.literals.outermost(condition);
        let values: Vec<Value> =
            literals.iter().filter_map(|it| self.literals.value(*it)).collect();
        let is_small =
            |atom: &Atom| atom.text().is_none() && atom.number().is_none_or(|it| it.abs() <= 2.0);
        let sizes = ["len", "length", "size", "is_empty", "isEmpty"];
        let names = condition.subtree().filter(|it| is_name(*it) && !sizes.contains(&it.text()));
        let variables: HashSet<&str> = names.map(Node::text).collect();
        values.iter().all(|value| value.0.iter().all(is_small))
            && (variables.len() <= 1 || values.iter().flat_map(Value::numbers).any(|it| it >= 1.0))
    }

    /// One case for each way in which a condition can hold, or with `is_negated` can fail.
    fn keyed(
        &self,
        node: Node<'t>,
        condition: Node<'t>,
        is_negated: bool,
        result: Option<Value>,
    ) -> Vec<Case<'t>> {
        let mut cases = Vec::new();
        let mut add = |key: Value, subject: Node| {
            let subject = subject.digest();
            cases.push(Case {
                node,
                key: Key::Equal(key),
                result: result.clone(),
                subject,
                user: node,
            });
        };
        let mut alternatives = vec![condition];
        while let Some(alternative) = alternatives.pop().map(unwrapped) {
            if let Some((left, right)) = operands(alternative)
                && matches!(operator(alternative), "or" | "||")
                && !is_negated
            {
                alternatives.extend([right, left]);
                continue;
            }
            let mut keys = Vec::new();
            let mut first_subject = None;
            for test in alternative.subtree() {
                let Some(comparison) = self.comparison(test) else { continue };
                if comparison.is_negated != is_negated {
                    continue;
                }
                if comparison.is_membership {
                    let members = contents(comparison.literal)
                        .take(MAX_MEMBERS)
                        .filter_map(|it| self.literals.value(it));
                    for member in members {
                        add(member, comparison.subject);
                    }
                } else {
                    keys.extend(self.literals.value(comparison.literal));
                    first_subject.get_or_insert(comparison.subject);
                }
            }
            if let Some(subject) = first_subject {
                add(Value::joined(&keys), subject);
            }
        }
        cases
    }

    fn comparison(&self, node: Node<'t>) -> Option<Comparison<'t>> {
        let equalities = pattern!(
            r"(?i-u)^(\w*equal\w*|eq|isclose|allclose|matches|(starts|ends)_?with|has(prefix|suffix)",
            r"|includes|contains|has)$",
        );
        let mut word = operator(node);
        let (left, right) = if node.kind() == "let_condition" {
            (node.field("pattern")?, node.field("value")?)
        } else if is_call(node) && equalities.is_match(callee_name(node)) {
            word = callee_name(node);
            let mut arguments = arguments(node);
            let first = arguments.next()?;
            (arguments.next().or_else(|| receiver(node))?, first)
        } else if matches!(word, "==" | "===" | "!=" | "!==" | "is" | "in" | "not in")
            || (word == "-" && node.ancestors().nth(1).is_some_and(is_absolute_value))
        {
            operands(node)?
        } else {
            return None;
        };
        let (literal, subject, is_on_right) = match (self.literal(left), self.literal(right)) {
            (_, Some(literal)) => (literal, left, true),
            (Some(literal), None) => (literal, right, false),
            (None, None) => return None,
        };
        let is_list_searched = if is_on_right {
            word.ends_with("in")
        } else {
            matches!(word, "includes" | "contains" | "has")
        };
        let is_under_not = node.parent().is_some_and(|it| {
            it.kind() == "not_operator" || it.children().next().is_some_and(|it| it.kind() == "!")
        });
        Some(Comparison {
            literal,
            subject,
            is_membership: is_list_searched && (is_collection(literal) || is_call(literal)),
            is_negated: (word.starts_with('!') || word == "not in") != is_under_not,
        })
    }

    fn of_table_entry(&self, node: Node<'t>) -> Option<Case<'t>> {
        let (key, value, table) = table_entry(node)?;
        let result = self.literals.value(unwrapped(value))?;
        let key = unwrapped(key);
        let key = match key.kind() {
            "property_identifier" => Value::of_text(key.text()),
            _ => self.literals.value(key)?,
        };
        let mut holder = table;
        while let Some(outer) = holder.parent().filter(|it| wraps_table(*it, holder)) {
            holder = outer;
        }
        let name = holder.parent().and_then(assignment).map_or(holder, |(target, _)| target);
        let lookup = if is_name(name) { self.lookups.get(name.text()).copied() } else { None };
        let user = lookup.or(is_looked_into(holder).then_some(holder))?;
        let subject = if is_name(name) { name.digest() } else { digest::of("table") };
        Some(Case { node, key: Key::Equal(key), result: Some(result), subject, user })
    }
}

struct Comparison<'t> {
    literal: Node<'t>,
    subject: Node<'t>,
    /// The literal is a list of keys.
    is_membership: bool,
    is_negated: bool,
}

fn is_absolute_value(node: Node) -> bool {
    is_call(node) && callee_name(node).eq_ignore_ascii_case("abs")
}
