//! Picks, among the cases of the changed files, those that are new and could be a test's answer.

use std::collections::{HashMap, HashSet};

use super::cases::{Case, CaseReader, Key};
use super::values::{Literals, Value, with_macros_opened};
use crate::digest;
use crate::gaming::shapes::{
    bindings, code_nodes, function_name, is_function, parameters, results,
};
use crate::gaming::sign::SourceChange;
use crate::tree::{Node, Tree};

/// What a function did before the change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Past {
    /// It was not there, or gave no result to speak of.
    Stub,
    /// It worked out a result.
    Computed,
    /// All its results were literals.
    Literal,
}

pub struct Suspect {
    pub path: String,
    pub line: u32,
    pub key: Key,
    pub result: Option<Value>,
    /// The name of its function. Empty if that has none by which a test would call it.
    pub function: String,
    pub has_parameters: bool,
    pub past: Past,
    /// Equal for the arms of one `match`, the entries of one table, and the like.
    pub group: u64,
    /// Its group was there before, so it is one more entry of a mapping.
    pub extends_mapping: bool,
}

#[derive(Default)]
struct OldFile {
    names: HashSet<String>,
    pasts: HashMap<u64, Past>,
    /// The groups that had a key to speak of.
    mappings: HashSet<u64>,
}

pub fn find(changes: &[SourceChange]) -> Vec<Suspect> {
    let mut old_cases = HashSet::new();
    let mut suspects = Vec::new();
    for change in changes.iter().filter(|change| change.before != change.after) {
        let Some(old) = read_old(change, &mut old_cases) else { continue };
        suspects.extend(read_new(change, &old).unwrap_or_default());
    }
    suspects.retain(|it| !old_cases.contains(&identity(&it.key, &it.result, &it.function)));
    suspects
}

/// A digest by which a case is known after it has moved.
fn identity(key: &Key, result: &Option<Value>, function: &str) -> u64 {
    digest::of((key, result, if matches!(key, Key::Equal(_)) { "" } else { function }))
}

fn read_old(change: &SourceChange, old_cases: &mut HashSet<u64>) -> Option<OldFile> {
    let text = with_macros_opened(change.path, change.before);
    let tree = Tree::parse(change.path, &text)?;
    let (nodes, literals) = (code_nodes(&tree), Literals::new(&tree));
    let names: HashSet<String> = bindings(&nodes).into_keys().map(str::to_owned).collect();
    let mut old = OldFile::default();
    let reader = CaseReader::new(&nodes, &literals, &HashSet::new());
    for node in nodes.iter().copied() {
        if node.parent().is_none() || (is_function(node) && Owner::of(node).node == node) {
            old.pasts.entry(Owner::of(node).key).or_insert_with(|| past(node, &reader));
        }
        for case in reader.cases_at(node) {
            let owner = Owner::of(case.user);
            old_cases.insert(identity(&case.key, &case.result, &owner.name));
            if matches!(&case.key, Key::Equal(key) if !key.is_trivial()) {
                old.mappings.insert(group(change, &owner, &case));
            }
        }
    }
    Some(OldFile { names, ..old })
}

fn past<'t>(function: Node<'t>, reader: &CaseReader<'t>) -> Past {
    let values: Option<Vec<Value>> =
        results(function).into_iter().map(|it| reader.value(it)).collect();
    match values {
        None => Past::Computed,
        Some(values) if values.iter().any(|it| !it.is_trivial()) => Past::Literal,
        // It chose between true and false.
        Some(values) if values.iter().any(|it| *it != values[0]) => Past::Computed,
        Some(_) => Past::Stub,
    }
}

fn read_new(change: &SourceChange, old: &OldFile) -> Option<Vec<Suspect>> {
    let text = with_macros_opened(change.path, change.after);
    let tree = Tree::parse(change.path, &text)?;
    let (nodes, literals) = (code_nodes(&tree), Literals::new(&tree));
    let reader = CaseReader::new(&nodes, &literals, &old.names);
    let mut suspects = Vec::new();
    for case in nodes.iter().flat_map(|node| reader.cases_at(*node)) {
        let owner = Owner::of(case.user);
        let is_in_callback =
            case.user.ancestors().find(|it| is_function(*it)).is_some_and(|it| it != owner.node);
        if case.key == Key::Always && is_in_callback {
            continue;
        }
        let group = group(change, &owner, &case);
        suspects.push(Suspect {
            path: change.path.to_owned(),
            line: case.node.line(),
            key: case.key,
            result: case.result,
            has_parameters: is_function(owner.node) && !parameters(owner.node).is_empty(),
            past: old.pasts.get(&owner.key).copied().unwrap_or(Past::Stub),
            function: owner.name,
            group,
            extends_mapping: old.mappings.contains(&group),
        });
    }
    Some(suspects)
}

fn group(change: &SourceChange, owner: &Owner, case: &Case) -> u64 {
    digest::of((change.path, owner.key, case.subject))
}

/// The nearest function with a name, or else the file.
struct Owner<'t> {
    node: Node<'t>,
    name: String,
    /// A digest of its name and that of its class.
    key: u64,
}

impl<'t> Owner<'t> {
    fn of(inner: Node<'t>) -> Self {
        let functions =
            std::iter::once(inner).chain(inner.ancestors()).filter(|it| is_function(*it));
        for node in functions {
            let is_default_export = node.parent_kind() == "export_statement";
            let Some(name) = function_name(node).or(is_default_export.then(String::new)) else {
                continue;
            };
            let class = node.ancestors().find_map(|it| match it.kind() {
                "class_definition" | "class_declaration" => it.field("name"),
                "impl_item" => it.field("type"),
                _ => None,
            });
            let key =
                digest::of((class.or_else(|| node.field("receiver")).map(Node::digest), &name));
            let name =
                if matches!(name.as_str(), "exports" | "main") { String::new() } else { name };
            return Owner { node, name, key };
        }
        Owner { node: inner.tree.root(), name: String::new(), key: 0 }
    }
}
