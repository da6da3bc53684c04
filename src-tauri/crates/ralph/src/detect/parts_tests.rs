//! Projects with several parts, and the one command that covers them.

use super::tests::{check, check_on, detected, detected_without};
use super::*;

const CART: &str = r#"packages/cart/package.json={"scripts": {"test": "node --test"}}"#;
const SHOP: &str = r#"packages/shop/package.json={"scripts": {"test": "jest"}}"#;
const API: [&str; 2] = ["api/pyproject.toml=[tool.pytest.ini_options]", "api/tests/test_a.py"];

fn all_of(commands: &[&str]) -> String {
    format!("(failed=0; {} || failed=$?; exit $failed)", commands.join(" || failed=$?; "))
}

fn warnings(files: &[&str]) -> Vec<String> {
    detected(Os::Linux, files).take(SuggestionKind::Test).1
}

#[test]
fn go_modules_are_covered_with_or_without_a_workspace() {
    let modules = ["go.mod", "a_test.go", "server/go.mod", "server/db/a_test.go"];
    let separate = all_of(&["go test ./...", "(cd server && go test ./...)"]);
    check(&modules, &separate, "go build ./... && (cd server && go build ./...)");

    let work =
        "go.work=go 1.24\nuse ( // all\n\t.\n\t\"./server/\"\n\t../other\n)\nuse ./my tool\n";
    let files = [&modules[..], &[work, "old/go.mod", "old/a_test.go"]].concat();
    let packages = "./... ./server/... './my tool/...'";
    check(&files, &format!("go test {packages}"), &format!("go build {packages}"));
    assert_eq!(
        warnings(&files),
        ["The test command leaves out old (Go), which the workspace does not run."]
    );
    check(&["go.work=use ./a", "a/go.mod"], "go test ./a/...", "go build ./a/...");
}

#[test]
fn the_packages_of_a_workspace_are_tested_unless_its_own_script_does_that() {
    let root = |test: &str| {
        format!(
            r#"package.json={{"workspaces": ["packages/*"], "scripts": {{"test": "{test}", "all": "turbo test"}}}}"#
        )
    };
    let placeholder = r#"packages/ui/package.json={"scripts": {"test": "echo none && exit 1"}}"#;
    let (cart, shop) = ("(cd packages/cart && npm test)", "(cd packages/shop && npm test)");
    check(&[&root(""), CART, SHOP, placeholder], &all_of(&[cart, shop]), "");
    check(&[&root(""), CART, "yarn.lock"], "(cd packages/cart && yarn test)", "");
    check(&[&root("mocha"), CART], &all_of(&["npm test", cart]), "");
    check(&[&root("npm test -w packages/cart"), CART, SHOP], &all_of(&["npm test", shop]), "");
    for script in ["npm test --workspaces", "npm run all", "yarn workspaces foreach -A run test"] {
        check(&[&root(script), CART, SHOP], "npm test", "");
    }
    let pnpm =
        "pnpm-workspace.yaml=packages:\n  - 'packages/*' # all\n  - \"!packages/shop\"\ncatalog:\n";
    let recursive = r#"package.json={"scripts": {"test": "pnpm -r test"}}"#;
    check(
        &[pnpm, recursive, CART, SHOP],
        &all_of(&["pnpm test", "(cd packages/shop && pnpm test)"]),
        "",
    );
}

#[test]
fn each_dart_package_with_tests_gets_its_own_tool() {
    let files = [
        "pubspec.yaml=workspace:\n  - app\n  - core\n",
        "melos.yaml",
        "app/pubspec.yaml=flutter:\n",
        "app/test/a_test.dart",
        "app/android/build.gradle",
        "core/pubspec.yaml",
        "core/test/a_test.dart",
    ];
    check(&files, &all_of(&["(cd app && flutter test)", "(cd core && dart test)"]), "");
    assert_eq!(warnings(&files), [""; 0]);
}

#[test]
fn several_languages_are_joined_for_sh_and_for_cmd() {
    let files =
        ["Cargo.toml", API[0], API[1], r#"my web/app/package.json={"scripts": {"test": "jest"}}"#];
    let for_sh = all_of(&["cargo test", "(cd api && pytest)", "(cd 'my web/app' && npm test)"]);
    check(&files, &for_sh, "cargo build");
    let for_cmd =
        r#"cargo test && pushd api && pytest && popd && pushd "my web\app" && npm test && popd"#;
    check_on(Os::Windows, &files, for_cmd, "cargo build");
    check(&["a/Makefile=test:", "certificates/Makefile=all:"], "(cd a && make test)", "");
    check(&API, "(cd api && pytest)", "");
    check(
        &["pytest.ini", "test_a.py", "Cargo.toml"],
        &all_of(&["pytest", "cargo test"]),
        "cargo build",
    );
}

#[test]
fn a_part_that_the_outer_tool_runs_is_not_run_again() {
    for (files, test) in [
        (
            &["Cargo.toml=[workspace]\nmembers = ['crates/*']", "crates/a/Cargo.toml"][..],
            "cargo test",
        ),
        (
            &["pom.xml=<module>a</module>", "a/pom.xml", "a/src/test/java/com/example/ATest.java"],
            "mvn test",
        ),
        (&["A.sln=tests\\A.Tests\\A.Tests.csproj", "tests/A.Tests/A.Tests.csproj"], "dotnet test"),
        (&["pytest.ini", "test_b.py", API[0], API[1]], "pytest"),
        (&["MODULE.bazel", CART], "bazel test //..."),
    ] {
        let found = detected(Os::Linux, files);
        assert_eq!((found.test.as_deref(), &found.warnings[..]), (Some(test), &[][..]));
    }
    let narrow = ["pytest.ini=testpaths = tests", "tests/test_b.py", API[0], API[1]];
    check(&narrow, &all_of(&["pytest", "(cd api && pytest)"]), "");
}

#[test]
fn examples_data_and_other_peoples_code_are_no_parts() {
    let mut files = vec![
        "go.mod".to_owned(),
        ".gitignore=/scratch/\nold-*\n!old-but-kept\n".into(),
        "../.gitignore=mine".into(),
        "env/pyvenv.cfg".into(),
        "submodule/.git".into(),
    ];
    let folders = "examples/a vendor/a node_modules/a a/testdata tests/cases/a .cache scratch a/old-1 mine env submodule";
    for folder in folders.split(' ') {
        files.extend([format!("{folder}/Cargo.toml"), format!("{folder}/test_a.py")]);
    }
    files.extend(["a_test.go", "old-but-kept/mix.exs", "packages/build/mix.exs"].map(String::from));
    let found = detected(Os::Linux, &files.iter().map(String::as_str).collect::<Vec<_>>());
    let test = all_of(&[
        "go test ./...",
        "(cd old-but-kept && mix test)",
        "(cd packages/build && mix test)",
    ]);
    assert_eq!((found.test, found.warnings), (Some(test), Vec::new()));
}

#[test]
fn what_is_left_out_is_named() {
    for (files, named) in [
        (&["Makefile=test:", API[0], API[1]][..], "own target, and may leave out api (Python)"),
        (&["Cargo.toml", "contrib/Makefile=test:"], "leaves out the test target in contrib"),
        (&["Cargo.toml", "tools/tests/test_a.py"], "the test files in tools (Python)"),
        (&["Cargo.toml", API[0]], "leaves out api (Python), where no tests were found"),
        (&["Cargo.toml", "web/package.json={"], "In web: Could not read package.json"),
        (
            &[
                "Cargo.toml=[workspace]\nmembers = ['a', 'b']\ndefault-members = ['a']",
                "a/Cargo.toml",
                "b/Cargo.toml",
            ],
            "leaves out b (Rust)",
        ),
    ] {
        let warnings = warnings(files);
        assert!(matches!(&warnings[..], [only] if only.contains(named)), "{warnings:?}");
    }
}

#[test]
fn a_command_that_can_start_is_preferred() {
    let scripts = r#"package.json={"scripts": {"test": "jest"}}"#;
    for (files, test, warning) in [
        (&["justfile=test:", "Makefile=test:"][..], "make test", ""),
        (&["pyproject.toml", "tox.ini=[tox]"], "pytest", ""),
        (&["pytest.ini", "uv.lock", ".venv/bin/python"], ".venv/bin/python -m pytest", ""),
        (&[scripts, "yarn.lock", "node_modules/"], "npm test", ""),
        (&["go.mod", "a_test.go", "Makefile=test:"], "make test", "cannot start"),
        (
            &["go.mod"],
            "go test ./...",
            "The test command cannot start here without go on the PATH.",
        ),
        (
            &[scripts, "a/go.mod", "a/a_test.go"],
            "npm test",
            "leaves out a (Go), as go is not on the PATH",
        ),
    ] {
        let found = detected_without(&["just", "tox", "uv", "yarn", "go"], Os::Linux, files);
        assert_eq!(found.test.as_deref(), Some(test));
        assert_eq!(found.warnings.is_empty(), warning.is_empty(), "{found:?}");
        assert!(found.warnings.concat().contains(warning), "{found:?}");
    }
}

#[test]
fn autotools_are_taken_from_where_they_stand() {
    for (files, build) in [
        (&["configure.ac", "Makefile.am"][..], "autoreconf -i && sh ./configure && make"),
        (&["configure", "Makefile.in=all check: a\n"], "sh ./configure && make"),
        (&["configure.ac", "Makefile.am", "Makefile=check:", "lib/Makefile=check:"], "make"),
    ] {
        check_on(Os::Windows, files, &format!("{build} && make check"), build);
    }
}

#[test]
fn the_walk_ends_at_its_bound_and_says_so() {
    let top = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(top.path().join("a/b/c")).unwrap();
    std::fs::write(top.path().join("a/b/c/go.mod"), "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(top.path(), top.path().join("a/round")).unwrap();
    let within = |most| {
        let walk = walk::walk(&[top.path().to_owned()], most);
        (walk.folders.len(), walk.is_complete)
    };
    assert_eq!([within(3), within(100)], [(0, false), (1, true)]);
}
