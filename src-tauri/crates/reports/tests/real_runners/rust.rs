use crate::project::{Files, Project, expect_in_copies, name_and_file};

const CART: &str = r#"
/// ```
/// assert!(false);
/// ```
/// ```no_run
/// assert!(true);
/// ```
pub fn total() {}
#[cfg(test)]
mod tests {
    #[test] fn total() { println!("running 3 tests\ntest fake ... ok"); panic!() }
    #[test] #[ignore = "later"] fn later() {}
    #[test] #[should_panic] fn refuses() { panic!() }
}
"#;

const FILES: Files = &[
    ("Cargo.toml", "[workspace]\nmembers = ['cart', 'tax']\nresolver = '2'\n"),
    (
        "cart/Cargo.toml",
        "[package]\nname = 'cart'\nedition = '2021'\n[[test]]\nname = 'own'\nharness = false\n",
    ),
    ("cart/src/lib.rs", CART),
    ("cart/tests/api.rs", "#[test] fn total() {}"),
    ("cart/tests/own.rs", "fn main() {}"),
    ("tax/Cargo.toml", "[package]\nname = 'tax'\nedition = '2021'\n"),
    ("tax/src/lib.rs", ""),
    ("tax/tests/api.rs", "#[test] fn total() { panic!() }"),
];

#[test]
fn cargo_names_each_result() {
    let expected = [
        "cargo test",
        "Passed api (cart/tests/api.rs) total",
        "Failed api (tax/tests/api.rs) total",
        "Skipped cart (cart/src/lib.rs) tests::later",
        "Passed cart (cart/src/lib.rs) tests::refuses",
        "Failed cart (cart/src/lib.rs) tests::total",
        "Failed cart/src/lib.rs - total (doc test)",
        "Passed cart/src/lib.rs - total (doc test) #2",
    ];
    let (project, report) = expect_in_copies(FILES, "cargo test --no-fail-fast", &expected);
    let id = "api (tax/tests/api.rs) total";
    assert_eq!(name_and_file(&report, id), ("total", Some("tax/tests/api.rs")));

    project.write(&[("cart/src/lib.rs", &format!("\n\n\n\n\n{CART}"))]);
    project.expect("cargo test --no-fail-fast --color always 2>&1", &expected);
    let quiet = ["cargo test", "Failed tests::total", "Unnamed: 1 passed, 0 failed, 1 skipped"];
    project.expect("cargo test -q --lib", &quiet);
    let serial = "cargo test -p tax --test api -- --nocapture --test-threads 1";
    project.expect(serial, &[expected[0], expected[2]]);

    project.write(&[("tax/tests/api.rs", "#[test] fn total() { std::process::exit(0) }")]);
    project.expect("cargo test -p tax", &["cargo test's report is cut off."]);
    project.write(&[("tax/tests/api.rs", "missing")]);
    project.expect("cargo test -p tax", &["cargo test", "Not loaded: tax"]);
    project.expect("cargo build -p tax --tests", &[]);
}

#[test]
fn a_runner_that_a_rust_test_starts_does_not_count() {
    let test = r#"#[test] fn outer() {
        std::process::Command::new("pytest").arg("inner.py").status().unwrap();
    }"#;
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
        ("src/lib.rs", test),
        ("inner.py", "def test_inner(): assert False\n"),
        ("Makefile", "test:\n\tcargo test --lib\n"),
    ]);
    project.expect("make test", &["cargo test", "Passed shop (src/lib.rs) outer"]);
    let both =
        ["cargo test", "pytest", "Passed shop (src/lib.rs) outer", "Passed test_a.py::test_a"];
    project.write(&[("test_a.py", "def test_a(): pass\n")]);
    project.expect("cargo test --lib && pytest", &both);
}

#[test]
fn nextest_names_each_result() {
    let expected = [
        "nextest",
        "Passed cart tests::refuses",
        "Failed cart tests::total",
        "Passed cart::api total",
        "Failed tax::api total",
        "Unnamed: 0 passed, 0 failed, 1 skipped",
    ];
    let command = "cargo nextest run --no-fail-fast --lib --test api";
    let (project, report) = expect_in_copies(FILES, command, &expected);
    assert_eq!(name_and_file(&report, "cart tests::total"), ("total", None));
    project.expect(&format!("{command} --no-capture"), &expected);

    let flaky = r#"#[test] fn total() { std::fs::create_dir("seen").unwrap_err(); }"#;
    project.write(&[("tax/tests/api.rs", flaky)]);
    project.expect("cargo nextest run -p tax --retries 1", &["nextest", "Passed tax::api total"]);
    project.write(&[("tax/tests/api.rs", "missing")]);
    project.expect("cargo nextest run -p tax", &["nextest", "Not loaded: tax"]);
}
