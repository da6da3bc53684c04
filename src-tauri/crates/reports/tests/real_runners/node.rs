use crate::project::{Files, Project, expect_in_copies, from_script, name_and_file};

const FILES: Files = &[
    ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
    ("test/broken.test.js", "require('missing');"),
    ("test/helper.js", "exports.rate = 1;"),
    ("test/exits.test.js", "require('node:test')('gone', () => {}); process.exit(0);"),
    ("test/tax.test.mjs", "import test from 'node:test'; test('total', () => {});"),
    (
        "test/cart.test.js",
        r#"
const { test, describe, it, before } = require("node:test");
test("total", () => { throw new Error(); });
test("total", () => console.log("not ok 9 - fake"));
test("known", { todo: true }, () => { throw new Error(); });
test("later", { skip: true }, () => {});
describe("rows", () => { it("one", () => {}); });
describe("store", () => { before(() => { throw new Error(); }); it("opens", () => {}); });
test("parent", async (t) => { await t.test("child", () => {}); });
"#,
    ),
];

const RESULTS: &[&str] = &[
    "node --test",
    "Skipped test/cart.test.js > known",
    "Skipped test/cart.test.js > later",
    "Passed test/cart.test.js > parent",
    "Passed test/cart.test.js > parent > child",
    "Passed test/cart.test.js > rows > one",
    "Failed test/cart.test.js > store > opens",
    "Failed test/cart.test.js > total",
    "Passed test/cart.test.js > total #2",
    "Passed test/tax.test.mjs > total",
    "Not loaded: test/broken.test.js",
];

#[test]
fn node_names_each_result() {
    let (project, report) = expect_in_copies(FILES, "npm test", RESULTS);
    let id = "test/cart.test.js > rows > one";
    assert_eq!(name_and_file(&report, id), ("one", Some("test/cart.test.js")));
    project.expect("node --test --test-reporter=spec", RESULTS);
    project.expect("node test/tax.test.mjs", &["node --test", "Passed test/tax.test.mjs > total"]);
    project.expect_unchanged("node --test test/tax.test.mjs");
}

#[test]
fn another_version_of_node_gives_the_same() {
    let mut project = Project::new(FILES);
    project.variables.insert("NODE".into(), from_script("PERIGEE_OTHER_NODE"));
    project.expect("$NODE --test", RESULTS);
    project.expect("$NODE --test --test-reporter=junit --test-reporter-destination=a.xml", RESULTS);
}

#[test]
fn a_run_that_a_test_starts_does_not_count() {
    let outer = r#"
require("node:test")("outer", () => {
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  require("child_process").spawnSync("node", ["--test", "inner.js"], { env, stdio: "inherit" });
});"#;
    let inner = "require('node:test')('inner', () => { throw new Error(); });";
    let project = Project::new(&[("a.test.js", outer), ("inner.js", inner)]);
    project.expect("node --test", &["node --test", "Passed a.test.js > outer"]);
}

#[test]
fn tests_see_the_users_own_options() {
    let test = "require('node:test')(process.env.NODE_OPTIONS, () => {});";
    let mut project = Project::new(&[("a.test.js", test)]);
    project.variables.insert("NODE_OPTIONS".into(), "--no-warnings".into());
    project.expect("node --test", &["node --test", "Passed a.test.js > --no-warnings"]);
}

#[test]
fn tap_is_read_from_a_node_that_cannot_see_the_hook() {
    let expected = [
        "TAP",
        "Skipped known",
        "Skipped later",
        "Passed parent",
        "Passed parent > child",
        "Passed rows > one",
        "Failed store > opens",
        "Failed total",
        "Passed total #2",
    ];
    let command = "NODE_OPTIONS= node --test --test-reporter=tap test/cart.test.js";
    Project::new(FILES).expect(command, &expected);
}
