use crate::project::{Files, Project, expect_in_copies, name_and_file};

const FILES: Files = &[
    ("go.mod", "module shop\n\ngo 1.20\n"),
    ("broken/a_test.go", "package broken\nfunc init() { missing() }\n"),
    ("empty/a.go", "package empty\n"),
    ("tax/a_test.go", "package tax\nimport \"testing\"\nfunc TestTotal(t *testing.T) {}\n"),
    (
        "exits/a_test.go",
        "package exits\nimport (\"os\"; \"testing\")\nfunc init() { os.Exit(0) }\n\
         func TestGone(t *testing.T) {}\n",
    ),
    (
        "crash/a_test.go",
        "package crash\nimport (\"os\"; \"testing\")\nfunc TestOpen(t *testing.T) { os.Exit(1) }\n",
    ),
    (
        "cart/a_test.go",
        r#"package cart
import ("fmt"; "testing")
func TestTotal(t *testing.T) { t.Error("wrong\n--- PASS: TestTotal (0.00s)") }
func TestLater(t *testing.T) { fmt.Print("no line break"); t.Skip() }
func TestRows(t *testing.T) {
    t.Run("a b", func(t *testing.T) { t.Parallel() })
    t.Run("c", func(t *testing.T) { t.Parallel(); t.Fail() })
}
"#,
    ),
];

const RESULTS: &[&str] = &[
    "go test",
    "Skipped shop/cart TestLater",
    "Failed shop/cart TestRows",
    "Passed shop/cart TestRows/a_b",
    "Failed shop/cart TestRows/c",
    "Failed shop/cart TestTotal",
    "Failed shop/crash TestOpen",
    "Passed shop/tax TestTotal",
    "Not loaded: shop/broken",
];

#[test]
fn go_names_each_result() {
    let (mut project, report) = expect_in_copies(FILES, "go test ./...", RESULTS);
    assert_eq!(name_and_file(&report, "shop/cart TestRows/c"), ("TestRows", None));
    project.expect("go test -json ./...", RESULTS);
    project.expect("go test -v -count=2 ./...", RESULTS);
    project.expect("go test ./exits", &[]);
    let logs = "package logs\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Log(\"fine\") }\n\
                func TestB(t *testing.T) { t.Error(\"wrong\") }\n";
    project.write(&[("logs/a_test.go", logs)]);
    project.expect_unchanged("go test -count=1 ./tax ./empty ./logs");
    project.expect_unchanged("go build ./empty && go vet ./tax && go list ./tax");

    project.write(&[("saved", "GOFLAGS=-run=Later\n")]);
    project.variables.insert("GOENV".into(), project.dir.join("saved").into());
    project.expect("go test ./cart", &RESULTS[..2]);
}

#[test]
fn a_run_that_a_test_starts_does_not_count() {
    let outer = r#"package outer
import ("os"; "os/exec"; "testing")
func TestOuter(t *testing.T) {
    inner := exec.Command("go", "test", "../cart", "../tax")
    inner.Stdout = os.Stdout
    inner.Run()
}
"#;
    let project = Project::new(FILES);
    project.write(&[("outer/a_test.go", outer)]);
    project.expect("go test ./outer", &["go test", "Passed shop/outer TestOuter"]);
}
