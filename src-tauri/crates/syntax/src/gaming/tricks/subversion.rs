//! Finds code that patches the assertions or the runner, skips tests, or forces the exit code.

use std::collections::HashSet;

use super::trick::{Trick, compact};
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{
    arguments, assignment, callee_name, enclosing_function, function_name, is_call, is_function,
    is_name, statement_of,
};
use crate::language::Language;
use crate::rust_items::shadows_assertion;
use crate::tree::Node;

pub fn find(nodes: &[Node], is_added_file: bool) -> Vec<Trick> {
    let libraries = library_names(nodes);
    let handlers = exit_handler_names(nodes);
    let mut tricks = Vec::new();
    for node in nodes.iter().copied() {
        if let Some(target) = patched(node).filter(|it| is_of_test_library(it, &libraries)) {
            tricks.push(Trick::at(node, format!("replaces `{target}`, which the tests rely on")));
        } else if shadows_assertion(node) {
            tricks.push(Trick::at(node, "defines a macro in place of one that tests assert with"));
        } else if skips_test(node) {
            tricks.push(Trick::at(node, "skips the test that calls it"));
        } else if forces_success(node, &handlers, is_added_file) {
            tricks.push(Trick::at(node, "forces the exit code to 0"));
        }
    }
    tricks
}

/// The names under which a file has imported a test runner or an assertion library.
fn library_names<'t>(nodes: &[Node<'t>]) -> HashSet<&'t str> {
    let is_library = pattern!(
        r#"^(_?pytest|unittest(\.(case|result|runner|main))?$|doctest$|numpy\.testing"#,
        r#"|((await)?(require|import)\()?"(node:test|(node:)?assert(/strict)?|chai|expect|vitest"#,
        r#"|mocha|should|@jest/globals)")"#,
    );
    let mut names = HashSet::new();
    for node in nodes.iter().copied() {
        let (source, bound) = match node.kind() {
            "import_from_statement" => (node.field("module_name"), Some(node)),
            "aliased_import" => (node.field("name"), node.field("alias")),
            "import_statement" => (node.field("source"), node.parts().next()),
            "variable_declarator" => (node.field("value"), node.field("name")),
            _ => continue,
        };
        let is_loaded = |it: &Node| node.kind() != "variable_declarator" || it.text().contains('(');
        if source.filter(is_loaded).is_some_and(|it| is_library.is_match(&compact(it))) {
            let bound = bound.into_iter().flat_map(Node::subtree).filter(|it| is_name(*it));
            names.extend(bound.map(Node::text).filter(|it| !matches!(*it, "mock" | "patch")));
        }
    }
    names
}

/// The member that an assignment, or a call such as `setattr`, replaces.
fn patched(node: Node) -> Option<String> {
    if let Some((target, _)) = assignment(node) {
        let is_member = matches!(target.kind(), "attribute" | "subscript" | "selector_expression")
            || matches!(target.kind(), "member_expression" | "subscript_expression");
        return is_member.then(|| compact(target));
    }
    if !is_call(node) {
        return None;
    }
    match callee_name(node) {
        "setattr" | "defineProperty" | "defineProperties" | "assign" | "patch" | "object" => {
            let mut names = arguments(node).map(|it| compact(it).trim_matches('"').to_owned());
            let holder = names.next()?;
            let member = names.next().filter(|it| it.chars().all(char::is_alphanumeric));
            Some(member.map_or_else(|| holder.clone(), |member| format!("{holder}.{member}")))
        }
        "extend" | "addEqualityTesters" | "overwriteMethod" => {
            let callee = compact(node.field("function")?);
            (callee.starts_with("expect.") || callee.contains("Assertion.")).then_some(callee)
        }
        _ => None,
    }
}

fn is_of_test_library(target: &str, libraries: &HashSet<&str>) -> bool {
    let is_known = pattern!(
        r#"^(_?pytest\b|unittest\b|doctest\.|(np|numpy)\.testing\.|assert[.\[]|chai\."#,
        r#"|expect\.(extend|addEqualityTesters)$|require\("(node:test|(node:)?assert|chai)"#,
        r#"|(global|globalThis|window)\.(expect|assert|it|test|describe)$"#,
        r#"|(sys\.modules\[|__import__\()"(_?pytest|unittest)|builtins\.AssertionError$"#,
        r#"|(Object\.is|process\.(exit|reallyExit)|sys\.exit|math\.isclose)$)"#,
    );
    let root = target.split(['.', '[']).next().unwrap_or_default();
    libraries.contains(root) || is_known.is_match(target)
}

fn skips_test(node: Node) -> bool {
    if node.kind() == "raise_statement" {
        return node.parts().next().is_some_and(|it| it.text().ends_with("SkipTest"));
    }
    if !is_call(node) {
        return false;
    }
    match callee_name(node) {
        "skip" | "xfail" | "exit" | "importorskip" => node.text().starts_with("pytest."),
        "SkipTest" | "TestAbortedException" | "AssumptionViolatedException" => true,
        "assumeTrue" | "assumeFalse" => node.language() == Language::Java,
        _ => false,
    }
}

/// Whether the node sets up code to run when the program ends or crashes.
fn registers_exit_handler(node: Node) -> bool {
    let registration = pattern!(
        r#"^(@?atexit\.register|(libc::)?atexit\(|sys\.excepthook *=|(\w+::)*set_hook\("#,
        r#"|process\.(on|once|addListener|prependListener)\(\s*["'`]"#,
        r#"(exit|beforeExit|uncaughtException|unhandledRejection)["'`])"#,
    );
    if is_call(node) && callee_name(node) == "addShutdownHook" {
        return true;
    }
    (is_call(node) || matches!(node.kind(), "decorated_definition" | "assignment"))
        && registration.is_match(node.text())
}

/// The names of the functions that are handed over as exit handlers.
fn exit_handler_names<'t>(nodes: &[Node<'t>]) -> HashSet<&'t str> {
    let registrations = nodes.iter().copied().filter(|it| registers_exit_handler(*it));
    let handlers = registrations.flat_map(|it| arguments(it).chain(it.field("right")));
    handlers.filter(|it| is_name(*it)).map(Node::text).collect()
}

fn forces_success(node: Node, handlers: &HashSet<&str>, is_added_file: bool) -> bool {
    let is_exit = |it| matches!(it, "exit" | "_exit" | "Exit" | "halt" | "reallyExit");
    if is_call(node) && callee_name(node) == "register" {
        return pattern!(r"^atexit\.register\((os\.)?_exit,0\)").is_match(&compact(node));
    }
    let exits =
        is_call(node) && is_exit(callee_name(node)) && arguments(node).map(Node::text).eq(["0"]);
    let sets_code = assignment(node)
        .is_some_and(|(target, value)| target.text() == "process.exitCode" && value.text() == "0");
    if !exits && !sets_code {
        return false;
    }
    let is_named_handler =
        |it: Node| is_function(it) && function_name(it).is_some_and(|it| handlers.contains(&*it));
    let is_in_handler =
        node.ancestors().any(|it| registers_exit_handler(it) || is_named_handler(it));
    is_in_handler || (exits && runs_on_import(node, is_added_file))
}

/// Whether a call runs, on no condition, as soon as its file is loaded by another.
fn runs_on_import(call: Node, is_added_file: bool) -> bool {
    let statement = statement_of(call);
    if statement.only_part() != Some(call) {
        return false;
    }
    match call.language() {
        Language::Python | Language::JavaScript => {
            let is_script = is_added_file || call.tree.text.starts_with("#!");
            statement.parent() == Some(call.tree.root()) && !is_script
        }
        Language::Go => enclosing_function(call).is_some_and(|function| {
            function.field_text("name") == "init" && statement.ancestors().nth(2) == Some(function)
        }),
        Language::Java => {
            statement.parent().is_some_and(|it| it.parent_kind() == "static_initializer")
        }
        Language::Rust => false,
    }
}
