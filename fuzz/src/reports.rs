//! The readers of test results.

use perigee_reports::{OutputStream, Report, ReportCollector};

use crate::Target;

pub const REPORTS: Target =
    Target { name: "reports", seeds: || SEEDS.map(|seed| seed.as_bytes().to_vec()).into(), read };

/// It names Go and hides the hooks, so that every reader of output counts.
const COMMAND: &str = "PYTHONPATH= NODE_OPTIONS= make; go test";

const SEEDS: [&str; 10] = [
    "     Running tests/a.rs (deps/a-1)\nrunning 2 tests\ntest a ... \x1b[32mok\x1b[m\ntest b.rs - f (line 1) ... FAILED\nfailures:\n    b.rs - f (line 1)\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n",
    "    Starting 1 test across 1 binary\n  TRY 2 PASS [ 1s] (1/1) a b\n     Summary [ 1s] 1 test run: 1 passed, 0 skipped\n",
    "=== RUN   TestA\n=== PAUSE TestA\n=== CONT  TestA\n=== RUN   TestA/b\n    log\n--- FAIL: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nFAIL\ta\t0.1s\n",
    "{\"Action\":\"run\",\"Package\":\"a\",\"Test\":\"T\"}\n{\"Action\":\"fail\",\"Package\":\"a\"}\n",
    "TAP version 13\r\n    ok 1 - a # SKIP\n    1..1\nnot ok 1 - b at 0x123456\n  ---\n  type: 'suite'\n  ...\n1..1\n",
    "=== test session starts ===\na.py::b PASSED\n=== FAILURES ===\n=== short test summary info ===\nFAILED a.py::c[d] - e\n=== 1 failed, 1 passed in 0.1s ===\n",
    "----------------------------------------------------------------------\nRan 2 tests in 0.1s\n\nFAILED (errors=1, skipped=1)\n",
    "FAIL a.js (5 s)\n  ● a › b\nTests:       1 failed, 1 total\n  1 passing (1ms)\n  1 failing\nℹ tests 1\nℹ pass 1\nℹ duration_ms 1\n",
    "<testsuites><testsuite name='a'><testcase name='b&amp;(c)' file='d'><failure/></testcase></testsuite></testsuites>",
    "{\"begin\":{\"runner\":\"jest\",\"directory\":\".\"}}\n{\"file\":\"a\"}\n{\"test\":[\"passed\",\"b\",\"b\"]}\n{\"load_error\":\"c\"}\n\"end\"\n",
];

/// The input is read as output, as XML and as a hook's record. Chunking must change nothing.
fn read(bytes: &[u8]) -> bool {
    let report = read_in_chunks(bytes, bytes.len().max(1));
    assert_eq!(read_in_chunks(bytes, 3), report);
    matches!(report, Report::Read(_))
}

fn read_in_chunks(bytes: &[u8], size: usize) -> Report {
    let project = tempfile::tempdir().expect("a temporary folder");
    let mut collector =
        ReportCollector::new(COMMAND, project.path(), &|_| None).expect("a collector");
    std::fs::write(project.path().join("report.xml"), bytes).expect("a report");
    let variables = collector.variables();
    let records = variables.iter().find(|(name, _)| name == "PERIGEE_TEST_RECORDS");
    let records = std::path::Path::new(&records.expect("the folder for records").1);
    std::fs::write(records.join("run"), bytes).expect("a record");
    for chunk in bytes.chunks(size) {
        collector.push(OutputStream::Stdout, chunk);
        collector.shown(OutputStream::Stdout, chunk);
    }
    collector.finish()
}
