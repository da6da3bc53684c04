use crate::project::{Files, Project, expect_in_copies, name_and_file};

const PYTEST: Files = &[
    ("pytest.ini", "[pytest]\n"),
    ("tests/test_tax.py", "def test_total(): pass\n"),
    (
        "tests/test_cart.py",
        r#"
import pytest
@pytest.fixture
def leaky():
    yield
    raise OSError
def test_total(): assert False
def test_teardown(leaky): pass
@pytest.mark.skip
def test_later(): pass
@pytest.mark.xfail
def test_known(): assert False
class TestRows:
    @pytest.mark.parametrize("row", ["a::b c", __file__])
    def test_row(self, row): pass
"#,
    ),
];

const PYTEST_RESULTS: &[&str] = &[
    "pytest",
    "Passed tests/test_cart.py::TestRows::test_row[./tests/test_cart.py]",
    "Passed tests/test_cart.py::TestRows::test_row[a::b c]",
    "Skipped tests/test_cart.py::test_known",
    "Skipped tests/test_cart.py::test_later",
    "Failed tests/test_cart.py::test_teardown",
    "Failed tests/test_cart.py::test_total",
    "Passed tests/test_tax.py::test_total",
];

const ONE_TEST: Files = &[("test_a.py", "def test_a(): pass\n")];
const ONE_RESULT: &[&str] = &["pytest", "Passed test_a.py::test_a"];

#[test]
fn pytest_names_each_result() {
    let (project, report) = expect_in_copies(PYTEST, "pytest -q", PYTEST_RESULTS);
    let id = "tests/test_cart.py::TestRows::test_row[a::b c]";
    assert_eq!(name_and_file(&report, id), ("test_row", Some("tests/test_cart.py")));
    project.expect_unchanged("pytest --tb=short");

    project.write(&[("tests/test_tax.py", "import missing\n")]);
    project.expect("pytest", &["pytest", "Not loaded: tests/test_tax.py"]);
}

#[test]
fn pytest_keeps_the_users_own_report_and_options() {
    let mut project = Project::new(PYTEST);
    project.write(&[("site/sitecustomize.py", "print('own start-up')\n")]);
    project.variables.insert("PYTHONPATH".into(), project.dir.join("site").into());
    project.variables.insert("PYTEST_ADDOPTS".into(), "--junitxml=own.xml".into());
    project.expect("cd tests && pytest -q", PYTEST_RESULTS);
    assert!(project.dir.join("tests/own.xml").exists());
    assert_eq!(project.check("python -c pass").1.stdout, b"own start-up\n");
}

#[test]
fn pytest_is_read_under_xdist_and_tox() {
    Project::new(PYTEST).expect("pytest -n 2", PYTEST_RESULTS);
    let project = Project::new(ONE_TEST);
    let tox = "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest\n\
               set_env = PYTHONPATH = src\n";
    project.write(&[("tox.ini", tox)]);
    project.expect("tox", ONE_RESULT);
}

#[test]
fn only_a_retry_makes_a_failure_pass() {
    let flaky = "import os\ndef test_a():\n    if not os.path.exists('seen'):\n        \
                 open('seen', 'w')\n        assert False\n";
    Project::new(&[("test_a.py", flaky)]).expect("pytest --reruns 1", ONE_RESULT);
    let twice = ["pytest", "Failed test_a.py::test_a", "Passed test_a.py::test_a #2"];
    Project::new(&[("test_a.py", flaky)]).expect("pytest; pytest", &twice);
}

#[test]
fn runs_that_tests_start_or_imitate_do_not_count() {
    let test = r#"
import subprocess, sys, pytest
def test_a():
    pytest.main(["inner/check.py"])
    subprocess.run([sys.executable, "-m", "pytest", "inner/check.py"])
    print("\nrunning 1 test\nTAP version 13\nnot ok 1 - fake\n1..1")
"#;
    let files = [("test_a.py", test), ("inner/check.py", "def test_b(): assert False\n")];
    let project = Project::new(&files);
    project.write(&[("Makefile", "test:\n\tpytest -qs\n")]);
    project.expect("make test", ONE_RESULT);
}

#[test]
fn a_pytest_that_ends_early_or_is_replaced_has_no_results() {
    for test in [
        "import os\nos._exit(0)\n",
        "import sys\nsys.exit(0)\n",
        "import pytest\ndef test_b(): pytest.exit('done', 0)\ndef test_c(): assert False\n",
    ] {
        let project = Project::new(ONE_TEST);
        project.write(&[("test_b.py", test)]);
        project.expect("pytest -q", &["pytest's report is cut off."]);
    }
    Project::new(&[("pytest.py", "print('3 passed in 0.01s')\n")]).expect("python -m pytest", &[]);
}

#[test]
fn a_pytest_that_cannot_see_the_hook_is_read_from_its_output() {
    let project = Project::new(PYTEST);
    let expected = [
        "pytest",
        "Failed tests/test_cart.py::test_teardown",
        "Failed tests/test_cart.py::test_total",
        "Unnamed: 4 passed, 0 failed, 2 skipped",
    ];
    project.expect("python -I -m pytest -q", &expected);
    Project::new(ONE_TEST).expect("PYTHONPATH=src pytest -v", ONE_RESULT);
}

#[test]
fn junit_xml_is_read_when_nothing_else_is_known() {
    let project = Project::new(PYTEST);
    let command = "python -I -m pytest --junitxml=out/all.xml -k 'total or later' >/dev/null";
    let expected = [
        "JUnit XML",
        "Skipped tests.test_cart::test_later",
        "Failed tests.test_cart::test_total",
        "Passed tests.test_tax::test_total",
    ];
    project.expect(command, &expected);
    project.expect("true", &[]);
}

const UNITTEST: Files = &[
    ("test_broken.py", "import missing\n"),
    (
        "test_tax.py",
        "import unittest\nclass Cart(unittest.TestCase):\n    def test_total(self): pass\n\
         if __name__ == '__main__': unittest.main()\n",
    ),
    (
        "test_cart.py",
        r#"
import unittest
class Cart(unittest.TestCase):
    def test_total(self): self.fail()
    @unittest.skip("later")
    def test_later(self): pass
    def test_rows(self):
        for row in range(3):
            with self.subTest(row=row): self.assertEqual(row, 2)
class Store(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_open(self): pass
"#,
    ),
];

#[test]
fn unittest_names_each_result() {
    let expected = [
        "unittest",
        "Skipped test_cart.py::Cart::test_later",
        "Failed test_cart.py::Cart::test_rows",
        "Failed test_cart.py::Cart::test_total",
        "Failed test_cart.py::Store::test_open",
        "Passed test_tax.py::Cart::test_total",
        "Not loaded: test_broken",
    ];
    let (project, _) = expect_in_copies(UNITTEST, "python -m unittest", &expected);
    project.expect_unchanged("python -m unittest -v");
    project.expect("python test_tax.py", &["unittest", "Passed test_tax.py::Cart::test_total"]);
    let without_hook = [
        "unittest",
        "Failed test_cart.Cart.test_rows",
        "Failed test_cart.Cart.test_total",
        "Not loaded: test_broken",
        "Not loaded: test_cart.Store",
        "Unnamed: 1 passed, 0 failed, 1 skipped",
    ];
    project.expect("python -E -m unittest", &without_hook);

    let exits =
        "import os, unittest\nclass A(unittest.TestCase):\n  def test_a(self): os._exit(0)\n";
    project.write(&[("test_z.py", exits)]);
    project.expect("python -m unittest", &["unittest's report is cut off."]);
}

#[test]
fn django_is_read_as_unittest() {
    let tests = "from django.test import SimpleTestCase\n\
                 class A(SimpleTestCase):\n    def test_a(self): pass\n\
                 class B(SimpleTestCase):\n    def test_b(self): self.skipTest('later')\n";
    let project = Project::new(&[("settings.py", "SECRET_KEY = 'k'\n"), ("test_a.py", tests)]);
    let expected = ["unittest", "Passed test_a.py::A::test_a", "Skipped test_a.py::B::test_b"];
    project.expect("python -m django test --settings settings", &expected);
    project.expect("python -m django test --settings settings --parallel 2", &expected);
}
