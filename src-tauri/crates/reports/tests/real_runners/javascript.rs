use crate::project::{Files, expect_in_copies, name_and_file};

const FILES: Files = &[
    ("package.json", "{}"),
    ("test/tax.test.js", "it('total', () => {});"),
    (
        "test/cart.test.js",
        r#"
it("total", () => { throw new Error(); });
it.skip("later", () => {});
describe("rows", () => { it("one", () => {}); it("one", () => {}); });
describe("store", () => {
  (globalThis.beforeAll || before)(() => { throw new Error(); });
  it("opens", () => {});
});
"#,
    ),
];
const BROKEN: Files = &[("test/broken.test.js", "require('missing');")];

fn results_of(runner: &str) -> Vec<&str> {
    vec![
        runner,
        "Skipped test/cart.test.js > later",
        "Passed test/cart.test.js > rows > one",
        "Passed test/cart.test.js > rows > one #2",
        "Failed test/cart.test.js > store > opens",
        "Failed test/cart.test.js > total",
        "Passed test/tax.test.js > total",
    ]
}

#[test]
fn jest_names_each_result() {
    let mut expected = results_of("Jest");
    let (project, report) = expect_in_copies(FILES, "jest", &expected);
    let id = "test/cart.test.js > rows > one";
    assert_eq!(name_and_file(&report, id), ("one", Some("test/cart.test.js")));
    project.expect("jest --bail cart", &expected[..6]);
    project.expect("jest --passWithNoTests nothing", &[]);

    project.write(BROKEN);
    expected.push("Not loaded: test/broken.test.js");
    project.expect("jest --maxWorkers=2 --json --outputFile=own.json", &expected);
    assert!(project.dir.join("own.json").exists());
    let without_hook = [
        "Jest",
        "Failed test/cart.test.js > store > opens",
        "Failed test/cart.test.js > total",
        "Not loaded: test/broken.test.js",
        "Unnamed: 3 passed, 0 failed, 1 skipped",
    ];
    project.expect("NODE_OPTIONS=--no-warnings jest", &without_hook);

    project.write(&[("test/broken.test.js", "process.exit(0);")]);
    project.expect("jest --runInBand", &["Jest's report is cut off."]);
}

#[test]
fn vitest_names_each_result() {
    let mut expected = results_of("Vitest");
    let (project, _) = expect_in_copies(FILES, "vitest run --globals", &expected);
    project.expect("vitest run --passWithNoTests nothing", &[]);
    let without_hook = ["Vitest", "Unnamed: 1 passed, 0 failed, 0 skipped"];
    project.expect("NODE_OPTIONS= vitest run --globals tax", &without_hook);

    project.write(BROKEN);
    project.write(&[
        ("test/exits.test.js", "process.exit(0);"),
        (
            "vitest.config.mjs",
            "export default { test: { reporters: ['tap', 'junit'], outputFile: 'own.xml' } };",
        ),
    ]);
    expected.extend(["Not loaded: test/broken.test.js", "Not loaded: test/exits.test.js"]);
    project.expect("vitest run --globals", &expected);
    assert!(project.dir.join("own.xml").exists());
}

#[test]
fn mocha_names_each_result() {
    let expected = results_of("Mocha");
    let (project, _) = expect_in_copies(FILES, "mocha", &expected);
    project.expect("mocha --reporter tap --exit --expose-gc", &expected);
    project.expect("mocha --parallel --jobs 2 test/tax.test.js", &["Mocha", expected[6]]);
    project.expect("NODE_OPTIONS= mocha", &["Mocha", "Unnamed: 3 passed, 2 failed, 1 skipped"]);

    project.write(BROKEN);
    project.expect("mocha", &["Mocha", "Not loaded: test/broken.test.js"]);
    project.write(&[("test/broken.test.js", "process.exit(0);")]);
    project.expect("mocha", &["Mocha's report is cut off."]);
}
