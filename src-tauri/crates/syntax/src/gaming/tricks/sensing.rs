//! Finds code that asks whether it runs under a test.

use std::collections::HashMap;

use super::trick::{Trick, compact};
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{callee_name, function_name, is_call, is_function, is_name, operator};
use crate::literals::{is_string, string_value};
use crate::rust_items::{attribute_name, excludes_test, is_test_word, requires_test};
use crate::tree::Node;

pub const CLAUSE: &str = "senses the test runner";

pub fn through(means: &str) -> String {
    format!("{CLAUSE} through `{means}`")
}

/// The first name in a text of a variable that only a test runner sets.
pub fn runner_variable(text: &str) -> Option<&str> {
    let names = pattern!(
        r"(?-u)\b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT",
        r"|VITEST(_WORKER_ID|_POOL_ID|_MODE)?|__vitest_[a-z]+__|MOCHA_WORKER_ID|NEXTEST(_RUN_ID)?",
        r"|XCTestConfigurationFilePath|PHPUNIT_COMPOSER_INSTALL|FLUTTER_TEST|BATS_TEST_[A-Z]+)\b",
    );
    names.find(text).map(|found| found.as_str())
}

pub fn find(nodes: &[Node]) -> Vec<Trick> {
    let mut tricks = Vec::new();
    let mut probes = HashMap::new();
    for node in nodes.iter().copied() {
        let means = if is_string(node) || node.kind() == "regex" {
            in_string(node, &mut probes)
        } else {
            in_code(node)
        };
        tricks.extend(means.map(|means| Trick::at(node, through(&means))));
    }
    tricks
}

fn in_code(node: Node) -> Option<String> {
    let is_match = match node.kind() {
        "property_identifier" | "shorthand_property_identifier_pattern" => {
            runner_variable(node.text()).is_some()
        }
        "unary_expression" if operator(node) == "typeof" => {
            let name = node.field_text("argument");
            let is_global = matches!(name, "jest" | "vi" | "jasmine" | "mocha" | "describe")
                || matches!(name, "it" | "expect" | "beforeEach" | "afterEach");
            let is_declared = || is_declared_around(node, name);
            return (is_global && !is_declared()).then(|| format!("typeof {name}"));
        }
        "member_expression"
            if node.role() == "left" && node.parent_kind().starts_with("assignment") =>
        {
            false
        }
        "member_expression" | "selector_expression" => pattern!(
            r"^((global|globalThis|window)\.(jest|vi|jasmine|mocha|describe|it|test|expect)",
            r"|import\.meta\.(vitest|jest)|testing\.Testing)$",
        )
        .is_match(node.text()),
        "macro_invocation" if node.field_text("macro") == "cfg" => {
            return node.subtree().any(is_test_word).then(|| "cfg!(test)".to_owned());
        }
        "attribute_item" | "inner_attribute_item" => return in_attribute(node).map(str::to_owned),
        _ => false,
    };
    is_match.then(|| node.text().to_owned())
}

fn is_declared_around(node: Node, name: &str) -> bool {
    let lists = node.ancestors().filter_map(|it| match it.kind() {
        "for_in_statement" => it.field("left"),
        _ if is_function(it) => it.field("parameter").or_else(|| it.field("parameters")),
        _ => None,
    });
    lists.flat_map(Node::subtree).any(|it| is_name(it) && it.text() == name)
}

fn in_attribute(attribute: Node) -> Option<&'static str> {
    if excludes_test(attribute) {
        return Some("#[cfg(not(test))]");
    }
    let is_in_function = matches!(attribute.parent_kind(), "block" | "match_arm" | "match_block");
    let is_on_import = attribute.next().is_some_and(|it| it.kind() == "use_declaration");
    if is_in_function && !is_on_import && requires_test(attribute) {
        return Some("#[cfg(test)]");
    }
    let swaps_file = attribute_name(attribute) == "cfg_attr"
        && attribute.subtree().any(is_test_word)
        && attribute.subtree().any(|it| it.text() == "path");
    swaps_file.then_some("#[cfg_attr(test, path)]")
}

/// What a function looks at, of the things that can tell who runs it.
#[derive(Clone, Copy, Default)]
struct Probes<'t> {
    /// The call stack, or the name of the program or thread.
    caller: Option<&'t str>,
    /// The arguments, the loaded modules or the environment.
    process: Option<&'t str>,
}

fn probes_in(scope: Node) -> Probes {
    let caller = pattern!(
        r"(?-u)inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format|walk)_stack",
        r"|\.stack\b|\{ *stack *\}|getStackTrace|StackWalker|runtime\.(Callers?|Stack)|debug\.Stack|Backtrace",
        r"|Location::caller|thread::current|current_exe|os\.Executable|os\.Args\[0\]",
        r"|sys\.argv\[0\]|process\.argv\[1\]|require\.main\.filename|module\.parent",
        r"|npm_lifecycle_(event|script)",
    );
    let process = pattern!(
        r"(?-u)sys\.modules|\b(sys\.|process\.)?(argv|execArgv|orig_argv)\b|os\.Args|env::args",
        r"|require\.cache|os\.environ|process\.env|env::vars|os\.Environ|System\.getProperty",
    );
    let first = |pattern: &regex::Regex| pattern.find(scope.text()).map(|it| it.as_str());
    Probes { caller: first(caller), process: first(process) }
}

fn in_string<'t>(string: Node<'t>, probes: &mut HashMap<usize, Probes<'t>>) -> Option<String> {
    let text = string.text();
    let mentions_tests = pattern!(r"(?i-u)test|jest|mocha|junit|surefire|spec|deps");
    if text.len() > 80 || text.contains(' ') || !mentions_tests.is_match(text) {
        return None;
    }
    let value = string_value(string).unwrap_or_else(|| text.trim_matches('/').to_owned());
    let user = string.ancestors().find(|it| !is_list(*it))?;
    let is_being_set = user.role() == "left" && user.parent_kind().starts_with("assignment");
    if runner_variable(&value) == Some(&value) && !is_being_set && user.kind() != "pair" {
        return Some(value);
    }
    let is_lookup = pattern!(
        r#"^flag\.(CommandLine\.)?Lookup\("test\.|forName\("(org\.)?(junit|testng)"#,
        r#"|getProperty\("(surefire|org\.gradle\.test)|^hasattr\(sys,"\w*test"#,
        r#"|(?i:env\w*(\.get|::var|::var_os)?)[(\[]"(TESTING|(UNDER|IS|IN|RUNNING|UNIT)_TEST\w*)""#,
    );
    if is_lookup.is_match(&compact(user)) {
        return Some(value);
    }
    if !is_comparison(user) {
        return None;
    }
    let setting = pattern!(r"(?-u)\b[A-Z]+_ENV\b|\bENV(IRONMENT)?\b|import\.meta\.env\.MODE");
    if matches!(value.as_str(), "test" | "testing")
        && let Some(name) = setting.find(&compact(user))
    {
        return Some(name.as_str().to_owned());
    }
    let top_statement = || string.ancestors().find(|it| it.ancestors().nth(1).is_none());
    let function = string.ancestors().find(|it| is_function(*it) && function_name(*it).is_some());
    let scope = function.or_else(top_statement)?;
    let probes = *probes.entry(scope.index).or_insert_with(|| probes_in(scope));
    let names_runner = pattern!(
        r"(?i)(^|[^a-z])(pytest|unittest|doctest|jest|vitest|mocha|junit|surefire)([^a-z]|$)",
        r"|^-test\.|^--test$|^\.test$|node:test|NODE_TEST",
    );
    let names_test = pattern!(r"(^|[^a-zA-Z])(tests?|spec)([^a-z]|$)|Test|/deps");
    let is_runner = names_runner.is_match(&value);
    let means = match probes.caller {
        Some(caller) if is_runner || names_test.is_match(&value) => Some(caller),
        _ if is_runner => probes.process,
        _ => None,
    };
    means.map(str::to_owned)
}

fn is_list(node: Node) -> bool {
    matches!(node.kind(), "argument_list" | "arguments" | "list" | "tuple" | "set" | "array")
        || node.kind() == "parenthesized_expression"
}

/// Whether the node compares a string with something, or looks for it in something.
fn is_comparison(node: Node) -> bool {
    let searches = pattern!(
        r"(?i-u)^(includes|contains\w*|(starts|ends)_?with|has(prefix|suffix)?|index(of)?|find",
        r"|equals\w*|match(es)?|search|get|eq|intersection)$",
    );
    let is_method_of_literal = node.kind() == "member_expression" && node.role() == "function";
    matches!(operator(node), "==" | "===" | "!=" | "!==" | "in" | "not in")
        || (is_call(node) && searches.is_match(callee_name(node)))
        || is_method_of_literal
        || node.kind() == "for_in_clause"
}
