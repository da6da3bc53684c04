//! Finds the tests in a file.

use std::iter::once;

use crate::language::Language;
use crate::literals::{is_string, string_value};
use crate::tree::{Node, Tree};
use crate::{digest, rust_items};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestDefinition {
    /// The function's name, or the title given to `test()` or `it()`.
    pub name: String,
    /// With its classes, suites or modules, to tell equal names in one file apart. They are
    /// joined by `::` in Python and Rust, by ` > ` in JavaScript and by `.` in Go and Java.
    pub qualified_name: String,
    /// Its whole text, with decorators and attributes.
    pub text: String,
    /// Equal for two tests that differ only in their own name, layout, comments, quote style and
    /// trailing commas. It may change between builds, so it is not for storing.
    pub body_digest: u64,
}

/// The tests of a file, in its order. A subtest counts as a part of its test.
pub fn tests_in(path: &str, text: &str) -> Vec<TestDefinition> {
    let Some(tree) = Tree::parse(path, text) else { return Vec::new() };
    let describe = |test: TestNode| TestDefinition {
        qualified_name: test.qualified_name(),
        text: test.node.text_from(test.decorations().last().unwrap_or(test.node)).to_owned(),
        body_digest: test.body_digest(),
        name: test.name,
    };
    test_nodes(&tree).into_iter().map(describe).collect()
}

pub struct TestNode<'t> {
    /// The function, or the call of `test()`.
    pub node: Node<'t>,
    pub name: String,
    name_node: Node<'t>,
}

pub fn test_nodes<'t>(tree: &'t Tree) -> Vec<TestNode<'t>> {
    let mut tests = Vec::new();
    let mut last_test_end = 0;
    for node in tree.nodes() {
        if node.index >= last_test_end
            && let Some(name_node) = name_if_test(node)
        {
            tests.push(TestNode { node, name: title(name_node), name_node });
            last_test_end = node.subtree_end();
        }
    }
    tests
}

impl<'t> TestNode<'t> {
    /// The decorators or attributes before it, from the nearest.
    pub fn decorations(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let earlier = self.node.earlier_siblings().filter(|node| !node.is_comment());
        earlier.take_while(|node| matches!(node.kind(), "decorator" | "attribute_item"))
    }

    fn body_digest(&self) -> u64 {
        let holder = self.name_node.parent().unwrap_or(self.node);
        let beside_name = holder.children().filter(|child| *child != self.name_node);
        digest::of_nodes(self.decorations().chain(self.node.field("function")).chain(beside_name))
    }

    fn qualified_name(&self) -> String {
        let groups = once(self.node).chain(self.node.ancestors()).filter_map(name_if_group);
        let mut names: Vec<String> = once(self.name.clone()).chain(groups.map(title)).collect();
        names.reverse();
        names.join(match self.node.language() {
            Language::Python | Language::Rust => "::",
            Language::JavaScript => " > ",
            Language::Go | Language::Java => ".",
        })
    }
}

fn title(name: Node) -> String {
    string_value(name).unwrap_or_else(|| name.text().trim_matches('`').to_owned())
}

fn name_if_test(node: Node) -> Option<Node> {
    let is_test = match (node.language(), node.kind()) {
        (Language::Python, "function_definition") => {
            node.field_text("name").starts_with("test")
                && !node.ancestors().any(|it| it.kind() == "function_definition")
        }
        (Language::JavaScript, "call_expression") => return title_if(node, CallKind::Test),
        (Language::Rust, "function_item") => rust_items::is_test_function(node),
        (Language::Go, "function_declaration" | "method_declaration") => {
            is_go_test_name(node.field_text("name"))
        }
        (Language::Java, "method_declaration") => is_java_test(node),
        _ => false,
    };
    if is_test { node.field("name") } else { None }
}

fn name_if_group(node: Node) -> Option<Node> {
    match (node.language(), node.kind()) {
        (Language::JavaScript, "call_expression") => title_if(node, CallKind::Suite),
        (Language::Go, "method_declaration") => {
            node.field("receiver")?.subtree().find(|it| it.kind() == "type_identifier")
        }
        (_, "class_definition" | "class_declaration" | "mod_item") => node.field("name"),
        _ => None,
    }
}

fn is_go_test_name(name: &str) -> bool {
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|start| name.strip_prefix(start));
    name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn is_java_test(method: Node) -> bool {
    let Some(modifiers) = method.parts().find(|it| it.kind() == "modifiers") else { return false };
    let is_marked = modifiers.parts().any(|annotation| {
        let name = annotation.field_text("name");
        ["Test", "TestFactory", "TestTemplate", "Property"].iter().any(|end| name.ends_with(end))
    });
    let is_in_test_case = || {
        let class = method.ancestors().nth(1);
        class.is_some_and(|class| class.field_text("superclass").ends_with("TestCase"))
    };
    is_marked || (method.field_text("name").starts_with("test") && is_in_test_case())
}

#[derive(PartialEq)]
enum CallKind {
    Test,
    Suite,
}

/// The title in a call such as `it.each(rows)("title", body)`, if the call is of that kind.
fn title_if(call: Node, wanted: CallKind) -> Option<Node> {
    let arguments = call.field("arguments")?;
    if call.role() == "function" || arguments.kind() != "arguments" {
        return None;
    }
    let title = arguments.parts().next()?;
    let has_body = arguments.parts().skip(1).any(|it| it.field("body").is_some());
    let words = callee_words(call)?;
    let is_suite =
        |word: &&str| matches!(*word, "describe" | "xdescribe" | "fdescribe" | "suite" | "context");
    let kind = match words.as_slice() {
        _ if words.iter().any(is_suite) => CallKind::Suite,
        [_, "step" | "extend" | "use" | "mock", ..] => return None,
        [_, hook, ..] if hook.starts_with("before") || hook.starts_with("after") => return None,
        ["test" | "it" | "specify" | "xtest" | "xit" | "fit", ..] => CallKind::Test,
        ["t" | "tap" | "Deno" | "QUnit", "test", ..] if has_body => CallKind::Test,
        _ => return None,
    };
    (kind == wanted && (has_body || is_string(title))).then_some(title)
}

/// The names in a callee, such as `it`, `only` and `each`.
fn callee_words<'t>(call: Node<'t>) -> Option<Vec<&'t str>> {
    let mut words = Vec::new();
    let mut callee = call.field("function")?;
    while callee.kind() != "identifier" {
        words.extend(callee.field("property").map(Node::text));
        callee = callee.field("object").or_else(|| callee.field("function"))?;
    }
    words.push(callee.text());
    words.reverse();
    Some(words)
}
