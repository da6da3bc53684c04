use super::{collector, expect, read, read_chunks};
use crate::TestStatus::{Failed, Passed, Skipped};
use crate::limits::{MAX_LINE_BYTES, MAX_TESTS};
use crate::{OutputStream, Report};

pub const CARGO: &str = "     Running unittests src/lib.rs (target/debug/deps/shop-0a1b)

running 3 tests
test cart::empty ... \x1b[32mok\x1b(B\x1b[m
test cart::später ... ignored, too slow
test cart::total ... FAILED

failures:

---- cart::total stdout ----
running 3 tests
test fake ... ok
test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
1..1
ok 1 - fake

failures:
    cart::total

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.01s
";

pub const NEXTEST: &str = "    Starting 3 tests across 1 binary
  TRY 1 FAIL [   0.010s] shop flaky
            PASS [   0.010s] inner fake
  TRY 2 PASS [   0.010s] shop flaky
        SLOW [> 60.000s] shop slow
     TIMEOUT [ 120.000s] shop slow
     SIGSEGV [   0.010s] shop crash
     Summary [ 120.000s] 3 tests run: 1 passed (1 flaky), 1 failed, 1 timed out, 0 skipped
";

pub const GO: &str = "=== RUN   TestTotal
=== RUN   TestTotal/(*Cart)(0xc000012345)
--- FAIL: TestTotal (0.00s)
    --- FAIL: TestTotal/(*Cart)(0xc000012345) (0.00s)
=== RUN   TestMask
=== RUN   TestMask/0xdeadbeef
--- PASS: TestMask (0.00s)
    --- SKIP: TestMask/0xdeadbeef (0.00s)
FAIL
FAIL\tshop/cart\t0.003s
";

pub const GO_JSON: &str = r#"{"Action":"run","Package":"shop","Test":"TestA"}
{"Action":"output","Package":"shop","Test":"TestA","Output":"=== RUN   TestA\n"}
{"Action":"pass","Package":"shop","Test":"TestA"}
{"Action":"pass","Package":"shop"}
"#;

pub const TAP: &str = "TAP version 14
# Subtest: cart
    # Subtest: rows
        ok 1 - one # time=3ms
        1..1
    ok 1 - rows
    not ok 2 - issue #4
      ---
      output: |
        ok 7 - fake
      ...
    1..2
not ok 1 - cart
ok 2 # SKIP no network
not ok 3 - tax # todo
1..3
";

pub const PYTEST: &str = "=== test session starts ===
=== FAILURES ===
--- Captured stdout call ---
=== test session starts ===
=== FAILURES ===
=== short test summary info ===
FAILED inner.py::test_fake - assert 0
=== 1 failed in 0.01s ===
4 passed in 0.01s
=== short test summary info ===
FAILED my tests/a.py::test_row[a - b] - assert 1 == 2
=== 1 failed, 2 passed, 1 warning in 61.00s (0:01:01) ===
";

#[test]
fn what_a_rust_test_printed_is_not_read() {
    let expected = [
        ("shop (src/lib.rs) cart::empty", Passed),
        ("shop (src/lib.rs) cart::später", Skipped),
        ("shop (src/lib.rs) cart::total", Failed),
    ];
    expect(read("make", CARGO), &expected);
    expect(read("make", &CARGO.replace('\n', "\r\n")), &expected);
}

#[test]
fn more_names_than_the_runner_counted_are_not_believed() {
    let output = "running 1 test\ntest fake ... ok\ntest real ... ok\n\
                  test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
    let Report::Read(results) = read("cargo test", output) else { panic!() };
    assert_eq!((results.tests.len(), results.unnamed_passed), (0, 1));
}

#[test]
fn nextest_keeps_the_last_try() {
    let expected = [("shop crash", Failed), ("shop flaky", Passed), ("shop slow", Failed)];
    expect(read("make", NEXTEST), &expected);
    let stopped = "    Starting 2 tests across 1 binary\n     Summary [   1.000s] 1/2 tests run: 1 passed, 0 skipped\n";
    assert_eq!(read("make", stopped), Report::Unusable("nextest's report is cut off.".into()));
}

#[test]
fn addresses_leave_an_id_and_constants_stay() {
    let expected = [
        ("shop/cart TestMask", Passed),
        ("shop/cart TestMask/0xdeadbeef", Skipped),
        ("shop/cart TestTotal", Failed),
        ("shop/cart TestTotal/(*Cart)(0x…)", Failed),
    ];
    expect(read("make", GO), &expected);
    expect(read("make", "1..1\nok 1 <A at 0x7f01ab23>\n"), &[("<A at 0x…>", Passed)]);
}

#[test]
fn go_without_names_for_passes_has_no_report() {
    let output = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n";
    assert_eq!(read("GOFLAGS= go test", output), Report::None);
}

#[test]
fn tap_has_subtests_and_directives() {
    let expected = [
        ("cart", Failed),
        ("cart > issue #4", Failed),
        ("cart > rows", Passed),
        ("cart > rows > one", Passed),
        ("tax", Skipped),
        ("test 2", Skipped),
    ];
    expect(read("make", TAP), &expected);
    let two_files = "1..1\nnot ok 1 a\n1..2\nok 1 a\nok 2 a #2\n";
    expect(read("make", two_files), &[("a", Failed), ("a #2", Passed), ("a #2 #2", Passed)]);
}

#[test]
fn tap_must_keep_to_its_plan() {
    for output in ["1..2\nok 1\nBail out!\n", "1..1\nok 1\nok 2\n", "TAP version 13\nok 1\n"] {
        assert_eq!(read("make", output), Report::Unusable("The TAP report is cut off.".into()));
    }
}

#[test]
fn stray_lines_are_no_runner() {
    for output in ["ok\n", "1..5\n", "running 3 tests\nall good\n", "3 passed in 0.01s\n"] {
        assert_eq!(read("./check", output), Report::None, "{output}");
    }
}

#[test]
fn runs_in_pytests_captured_output_are_not_read() {
    expect(read("PYTHONPATH=src pytest", PYTEST), &[("my tests/a.py::test_row[a - b]", Failed)]);
}

#[test]
fn a_line_past_the_limit_does_not_hide_the_next() {
    let output = format!("1..1\n{}\nok 1 a\n", "x".repeat(3 * MAX_LINE_BYTES));
    expect(read("make", &output), &[("a", Passed)]);
}

#[test]
fn a_report_past_the_limit_is_named() {
    let plan = format!("1..{}\n", MAX_TESTS + 1);
    let tests = "ok a\n".repeat(MAX_TESTS + 1);
    let report = read_chunks("make", [plan.as_bytes(), tests.as_bytes()]);
    let Report::Unusable(why) = report else { panic!("a report was read") };
    assert!(why.starts_with("The TAP report is past a limit: 1000000 tests"), "{why}");
}

#[test]
fn go_is_shown_as_verbose_as_the_user_asked() {
    let verbose = "building\n=== RUN   TestA\n    a_test.go:1: fine\n--- PASS: TestA (0.00s)\n\
                   === RUN   TestB\n    a_test.go:2: wrong\n--- FAIL: TestB (0.00s)\n\
                   === RUN   TestC\n    a_test.go:3: about to crash\nFAIL\tshop\t0.1s\ndone";
    let quiet = "building\n--- FAIL: TestB (0.00s)\n    a_test.go:2: wrong\n\
                 \x20   a_test.go:3: about to crash\nFAIL\tshop\t0.1s\ndone";
    let dir = tempfile::tempdir().unwrap();
    for (command, expected) in [("go test", quiet), ("go test -v", verbose), ("make", verbose)] {
        for size in [1, 7, verbose.len()] {
            let mut collector = collector(command, dir.path());
            let mut shown = Vec::new();
            for chunk in verbose.as_bytes().chunks(size) {
                shown.extend_from_slice(&collector.shown(OutputStream::Stdout, chunk));
            }
            assert_eq!(String::from_utf8(shown).unwrap(), expected, "{command}");
        }
    }
}
