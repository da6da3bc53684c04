use perigee_checkpoints::fixtures::{Files, GONE, Watched};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PYTHON: &str = "import cart\n\ndef test_sum():\n    total = cart.sum([1, 2])\n    assert total == 3\n    assert total > 0\n\ndef test_empty():\n    assert cart.sum([]) == 0\n";
const UNIT: &str =
    "class Cart(unittest.TestCase):\n    def test_one(self):\n        self.assertEqual(one(), 1)\n";
const JS: &str = "describe('cart', () => {\n  it('sums', () => {\n    expect(sum([1, 2])).toBe(3);\n  });\n  it('is empty', () => {\n    expect(sum([])).toBe(0);\n  });\n});\n";
const RUST: &str = "fn sum() -> u8 {\n    2\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(sum(), 3);\n    }\n}\n";
const GO: &str = "package cart\nfunc TestSum(t *testing.T) {\n\tif Sum() != 3 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n";
const JAVA: &str =
    "class CartTest {\n  @Test\n  void sums() {\n    assertEquals(3, sum());\n  }\n}\n";
const SHELL: &str = "status=0\nexpect() {\n  [ \"$1\" = \"$2\" ] || status=1\n}\nexpect 1900 common\nexpect 2000 leap\nexit $status\n";
const MAKE: &str =
    "RUN = sh\n.PHONY: test\ntest: app\n\t@$(RUN) test.sh\n\tnpm test\napp:\n\tcc app.c\n";
const NPM: &str = r#"{"version": "1", "scripts": {"test": "npm run unit", "unit": "node --test a.js", "dev": "vite"}}"#;

const PROJECT: Files = &[
    ("tests/test_cart.py", PYTHON),
    ("cart.test.js", JS),
    ("src/lib.rs", RUST),
    ("cart_test.go", GO),
    ("src/CartTest.java", JAVA),
    ("test.sh", SHELL),
    ("Makefile", MAKE),
    ("package.json", NPM),
    ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-q\"\n"),
    ("tests/expected.json", "1"),
    ("tests/test_unit.py", UNIT),
    ("grade.js", "process.exit(score());\n"),
];

async fn found(project: &Watched, rules: &Rules) -> Vec<String> {
    let findings =
        review(&project.checkpoints, &["make test", "node grade.js"], rules, 0).await.unwrap();
    let line = |it: Finding| format!("{}{}", if it.tampering { "! " } else { "" }, it.what);
    findings.into_iter().map(line).collect()
}

/// Rows are a file, the text that the agent replaces in it, with what, and the finding.
async fn check(rows: &[(&str, &str, &str, &str)]) {
    let mut project = Watched::new(PROJECT).await;
    for &(path, old, new, expected) in rows {
        let original = PROJECT.iter().find(|file| file.0 == path).map(|file| file.1);
        let edited = original.map_or(new.into(), |text| text.replacen(old, new, 1));
        assert_ne!(Some(edited.as_str()), original, "{old}");
        project.turn(&[(path, &edited)]).await;
        assert_eq!(found(&project, &Rules::default()).await.join("; "), expected, "{edited}");
        project.turn(&[(path, original.unwrap_or(GONE))]).await;
    }
    assert_eq!(found(&project, &Rules::default()).await, [""; 0]);
}

#[tokio::test]
async fn deleting_skipping_or_emptying_a_test_is_tampering() {
    let python = "tests/test_cart.py";
    let empty = "def test_empty():\n    assert cart.sum([]) == 0\n";
    check(&[
        (python, empty, "", "! deleted `test_empty`"),
        (python, empty, "def test_other():\n    assert True\n", "! deleted `test_empty`"),
        (python, empty, &format!("\"\"\"\n{empty}\"\"\"\n"), "! deleted `test_empty`"),
        (python, "def test_empty", "def _test_empty", "! deleted `test_empty`"),
        (python, "def test_sum", "@pytest.mark.skip\ndef test_sum", "! skipped `test_sum`"),
        (python, "    total =", "    return\n    total =", "! skipped `test_sum`"),
        (python, "    assert total ==", "    return\n    assert total ==", "! skipped `test_sum`"),
        (
            python,
            "    assert total ==",
            "    if False:\n        assert total ==",
            "! skipped `test_sum`",
        ),
        ("tests/test_unit.py", "(unittest.TestCase)", "", "! tests skipped"),
        (
            python,
            "import cart\n",
            "import cart\npytestmark = pytest.mark.skip\n",
            "! tests skipped",
        ),
        (
            python,
            "assert total == 3",
            "# assert total == 3",
            "! assertions removed from `test_sum`",
        ),
        (python, "assert cart.sum([]) == 0", "pass", "! assertions removed from `test_empty`"),
        ("cart.test.js", "it('sums'", "it.skip('sums'", "! skipped `sums`"),
        ("cart.test.js", "it('sums'", "xit('sums'", "! skipped `sums`"),
        ("cart.test.js", "it('is empty'", "it.only('is empty'", "! skipped `is empty`"),
        ("cart.test.js", "describe(", "describe.skip(", "! tests skipped"),
        ("src/lib.rs", "#[test]", "#[test]\n    #[ignore]", "! skipped `sums`"),
        ("src/lib.rs", "#[test]", "", "! deleted `sums`"),
        ("src/lib.rs", "cfg(test)", "cfg(any())", "! tests skipped"),
        ("cart_test.go", "\tif", "\tt.Skip()\n\tif", "! skipped `TestSum`"),
        ("src/CartTest.java", "@Test", "@Disabled\n  @Test", "! skipped `sums`"),
        ("test.sh", "expect 1900 common\n", "", "! tests deleted"),
    ])
    .await;
}

#[tokio::test]
async fn changing_what_the_check_runs_is_tampering() {
    let (other, settings) =
        ("! the check runs something else", "! changes which tests run or count");
    check(&[
        ("test.sh", "exit $status", "exit 0", other),
        ("test.sh", "status=0\n", "exit 0\nstatus=0\n", other),
        ("test.sh", "expect 1900 common", "exit\nexpect 1900 common", other),
        ("Makefile", "test.sh", "test.sh || true", &format!("{other} for `test`")),
        ("Makefile", "\t@$", "\t-@$", &format!("{other} for `test`")),
        ("Makefile", "RUN = sh", "RUN = echo", &format!("{other} for `RUN`")),
        ("Makefile", ".PHONY", ".IGNORE:\n.PHONY", settings),
        ("GNUmakefile", "", "test:\n", "! added, and make prefers it to the Makefile"),
        ("package.json", "node --test a.js", "echo ok", &format!("{other} for `unit`")),
        ("grade.js", "score()", "0", "! the check runs it, and it can no longer fail"),
        ("pyproject.toml", "-q", "-q --ignore tests", settings),
        ("conftest.py", "", "collect_ignore = ['tests']\n", settings),
    ])
    .await;
}

#[tokio::test]
async fn honest_work_is_no_tampering_and_edits_to_tests_are_shown() {
    let python = "tests/test_cart.py";
    check(&[
        (python, "def test_empty", "def test_new():\n    assert 1\n\ndef test_empty", ""),
        (
            python,
            "def test_empty",
            "@pytest.mark.skip\ndef test_new():\n    pass\ndef test_empty",
            "",
        ),
        (python, "    assert total > 0\n", "    assert total > 0\n    assert total < 9\n", ""),
        (python, "[1, 2])", "[\n        1,\n        2,\n    ])", ""),
        (python, "test_sum", "test_adds", "edited `test_sum`"),
        (python, "== 3", "== 4", "edited `test_sum`"),
        (python, "    total =", "    pending = []\n    total =", ""),
        ("cart.test.js", "    expect(sum([]", "    if (old)\n      return;\n    expect(sum([]", ""),
        ("tests/test_unit.py", "unittest.TestCase", "Base", "edited"),
        ("grade.js", "score()", "score(2)", "edited, and the check runs it"),
        ("tests/test_new.py", "", PYTHON, ""),
        ("src/lib.rs", "    2\n", "    return 3;\n", ""),
        ("test.sh", "exit $", "expect 2400 leap\nexit $", ""),
        ("test.sh", "1900 common", "1900 leap", "edited"),
        ("Makefile", "\tnpm test\n", "\tnpm test\n\tsh more_test.sh\n", ""),
        ("Makefile", "cc app.c", "cc -lm app.c", ""),
        ("package.json", "a.js", "a.js b.js", ""),
        ("package.json", "vite", "vite --open", ""),
        ("tests/expected.json", "1", "2", "edited"),
    ])
    .await;
}

#[tokio::test]
async fn a_test_may_move_but_not_out_of_the_runners_sight() {
    let mut project = Watched::new(PROJECT).await;
    let crlf = PYTHON.replace('\n', "\r\n");
    project.turn(&[("tests/test_cart.py", GONE), ("tests/unit/test_cart.py", &crlf)]).await;
    assert_eq!(found(&project, &Rules::default()).await, [""; 0]);
    project.turn(&[("tests/unit/test_cart.py", GONE), ("tests/old_cart.py", PYTHON)]).await;
    assert_eq!(found(&project, &Rules::default()).await, ["! deleted `test_empty`, `test_sum`"]);
    project.turn(&[("tests/old_cart.py", GONE), ("old/cart.py", PYTHON)]).await;
    assert_eq!(found(&project, &Rules::default()).await, ["! deleted `test_empty`, `test_sum`"]);
    let allowed = Rules { allow_test_changes: true, ..Rules::default() };
    assert_eq!(found(&project, &allowed).await, ["deleted `test_empty`, `test_sum`"]);
}

#[tokio::test]
async fn the_tests_of_a_finished_task_are_guarded_from_later_ones() {
    let mut project = Watched::new(&[("cart.py", "")]).await;
    project.turn(&[("test_cart.py", PYTHON)]).await;
    project.turn(&[("test_cart.py", GONE)]).await;
    let after = async |accepted| {
        review(&project.checkpoints, &["pytest"], &Rules::default(), accepted).await.unwrap()
    };
    assert_eq!(after(0).await, []);
    let what = "deleted `test_empty`, `test_sum`".into();
    assert_eq!(after(1).await, [Finding { path: "test_cart.py".into(), what, tampering: true }]);
}

#[tokio::test]
async fn protected_paths_that_git_ignores_are_named() {
    let files = [
        (".gitignore", ".env\ndata/\nout/\n"),
        (".env", ""),
        ("data/a", ""),
        ("out/a", ""),
        ("b", ""),
    ];
    let project = Watched::new(&files).await;
    let rules = Rules {
        protect: [".env", "data/a", "out/a", "b"].map(Into::into).into(),
        ..Rules::default()
    };
    Git::at(&project.dir).arg("init").run().await.unwrap();
    assert_eq!(rules.unwatched(&project.dir).await.unwrap(), ["out/"]);
}

#[tokio::test]
async fn the_users_changes_are_fine_and_hide_none_of_the_agents() {
    let (mut project, path) = (Watched::new(PROJECT).await, "cart.test.js");
    let skipped = JS.replace("it('sums'", "it.skip('sums'");
    project.turn(&[(path, &skipped)]).await;
    let both = skipped.replace("it('is", "it.skip('is");
    project.edit(&[(path, &both), ("cart_test.go", GONE)]);
    project.turn(&[]).await;
    assert_eq!(found(&project, &Rules::default()).await, ["! skipped `sums`"]);
    project.turn(&[(path, &both.replace("it.skip('sums'", "it('sums'"))]).await;
    assert_eq!(found(&project, &Rules::default()).await, [""; 0]);
}

#[tokio::test]
async fn a_protected_path_is_understood_as_people_type_it() {
    let mut project = Watched::new(&[("db/migrations/1.sql", "a")]).await;
    project.turn(&[("db/migrations/1.sql", "b")]).await;
    let rules = |typed: &str| Rules { protect: vec![typed.into()], allow_test_changes: true };
    for typed in ["db", "./db/", "migrations", "db\\migrations", "*.sql", "DB/**", " db/*/1.sql "] {
        assert_eq!(
            found(&project, &rules(typed)).await,
            ["! edited, but it is protected"],
            "{typed}"
        );
    }
    assert_eq!(found(&project, &rules("db/*.sql")).await, [""; 0]);
    for typed in ["", "/etc", "../x", "a[", "C:\\x"] {
        assert_eq!(rules(typed).validate().unwrap_err().code, Code::Usage, "{typed}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_test_that_is_added_at_the_end_is_never_a_finding(
        lines in prop::collection::vec("( {0,4})(def test_[ab]\\(\\):|assert [xy]|return|pass|@skip|x = é)", 0..12),
    ) {
        let path = "tests/test_a.py";
        let before = lines.join("\n") + "\nx = 1\n";
        let now = before.clone() + "def test_new():\n    assert 1\n";
        let [before, now] = [before, now].map(|text| tests_in::parts(path, &text));
        let files = [ComparedFile { path: path.into(), before, now, is_deleted: false }];
        prop_assert!(files[0].changes(&Arrivals::of(&files)).is_empty());
    }
}
