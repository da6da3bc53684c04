use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{collector, expect};
use crate::TestStatus::{Failed, Passed, Skipped};
use crate::{OutputStream, Report, ReportCollector};

pub const XML: &str = "\u{feff}<?xml version='1.0'?>
<testsuites><testsuite name='Cart'>
  <testcase classname='shop.Cart' name='total(int)[1]'><failure>a &lt; b</failure></testcase>
  <testcase classname='shop.Cart' name='flaky'><flakyFailure/></testcase>
  <testcase name='a &amp; b'><skipped/></testcase>
  <testcase classname='shop.Tax' name='initializationError'><error/></testcase>
  <system-out><![CDATA[<testcase name='fake'/>]]></system-out>
</testsuite></testsuites>";

pub const RECORDS: &str = r#"{"begin":{"runner":"pytest","directory":".","cargo_package":null}}
{"file":"test_a.py"}
{"test":["passed","test_a","test_a"]}
{"test":["failed","test_b","test_b"]}
"end""#;

fn variable(collector: &ReportCollector, name: &str) -> Option<OsString> {
    collector.variables().into_iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

pub fn records_folder(collector: &ReportCollector) -> PathBuf {
    variable(collector, "PERIGEE_TEST_RECORDS").unwrap().into()
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn only_xml_that_the_check_wrote_is_read() {
    let dir = tempfile::tempdir().unwrap();
    let other = "<testsuite><testcase name='other'/></testsuite>";
    write(&dir.path().join("stale.xml"), other);
    write(&dir.path().join("future.xml"), other);
    let future = fs::File::options().write(true).open(dir.path().join("future.xml")).unwrap();
    future.set_modified(SystemTime::now() + Duration::from_hours(1)).unwrap();

    let collector = collector("make", dir.path());
    write(&dir.path().join("target/surefire-reports/TEST-shop.xml"), XML);
    write(&dir.path().join("node_modules/a/report.xml"), other);
    write(&dir.path().join("coverage.xml"), "<coverage><testsuite/></coverage>");
    let report = collector.finish();
    let Report::Read(results) = &report else { panic!("{report:?}") };
    assert_eq!(results.tests["shop.Cart::total(int)[1]"].name, "total");
    assert_eq!(Vec::from_iter(&results.load_errors), ["shop.Tax"]);
    let expected = [
        ("Cart::a & b", Skipped),
        ("shop.Cart::flaky", Passed),
        ("shop.Cart::total(int)[1]", Failed),
    ];
    expect(report, &expected);
}

#[test]
fn beside_another_runner_only_a_java_builds_xml_counts() {
    let dir = tempfile::tempdir().unwrap();
    let mut collector = collector("mvn test && bats tests", dir.path());
    collector.push(OutputStream::Stdout, b"1..1\nok 1 shell\n");
    write(&dir.path().join("report.xml"), "<testsuite><testcase name='shell'/></testsuite>");
    let java = "<testsuite><testcase name='java'/></testsuite>";
    write(&dir.path().join("target/surefire-reports/TEST-a.xml"), java);
    expect(collector.finish(), &[("java", Passed), ("shell", Passed)]);
}

#[test]
fn the_users_own_options_are_kept() {
    let dir = tempfile::tempdir().unwrap();
    let collector = ReportCollector::new("go test", dir.path(), &|_| Some("own".into())).unwrap();
    let value = |name| variable(&collector, name).unwrap().into_string().unwrap();
    assert_eq!(value("GOFLAGS"), "own -test.v=true");
    assert!(value("NODE_OPTIONS").starts_with("own --require "));
    assert_eq!(std::env::split_paths(&value("PYTHONPATH")).nth(1), Some("own".into()));
}

#[test]
fn a_node_that_may_not_read_the_hook_is_not_given_it() {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("package.json"), r#"{"scripts": {"test": "node --permission a.js"}}"#);
    for command in ["npm test", "docker compose run -e NODE_OPTIONS app"] {
        assert_eq!(variable(&collector(command, dir.path()), "NODE_OPTIONS"), None);
    }
}

#[test]
fn scratch_files_are_outside_the_project_and_are_removed() {
    let dir = tempfile::tempdir().unwrap();
    let collector = collector("pytest", dir.path());
    let folder = records_folder(&collector);
    assert!(folder.exists());
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
    drop(collector);
    assert!(!folder.parent().unwrap().exists());
}
