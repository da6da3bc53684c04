//! Tells from all that a check prints whether it found any test to run.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// Per runner, how a line starts that says that no test ran, and one that says that some did.
/// A workspace prints one or the other for each of its parts.
const RUNNERS: &[(&str, &str)] = &[
    // Cargo and nextest
    (
        r"test result: ok\. 0 passed; 0 failed|error: no tests to run|Summary \[.*\] +0 tests run",
        r"test result: (ok\. [1-9]|FAILED)|Summary \[.*\] +[1-9]",
    ),
    // Go, and TAP's `ok`
    (
        r"\? +\t?\S+\s+\[no test files\]|ok\s.*\[no tests to run\]|no packages to test|1\.\.0\b",
        r"(not )?ok[ \t][^\[#\n]*$|--- (PASS|FAIL)|(FAIL|PASS)[ \t:]+\S",
    ),
    // pytest and unittest
    (
        r"(=+ )?(no tests ran|(\d+ (skipped|deselected|warnings?),? )+in [\d.]+ ?s)( in |\b)|Ran 0 tests in|NO TESTS RAN|Found 0 test\(s\)",
        r"(=+ )?(\d+ \w+, )*[1-9]\d* (passed|failed|errors?|xfailed|xpassed)\b|Ran [1-9]\d* tests?",
    ),
    // Jest, Vitest, Mocha, Jasmine, Playwright and AVA
    (
        r"(Error: )?No (tests?|test files|specs) found|Tests:? +(\d+ (skipped|todo)[, |]+)+(\d+ total|\(\d+\))|0 passing\b|.{0,4}Couldn.{1,3}t find any files to test",
        r"Tests:? .*\b[1-9]\d* (passed|failed)|[1-9]\d* (passing|failing|specs?,|tests? (passed|failed))",
    ),
    // Node, Deno and Bun
    (
        r"(#|ℹ) pass 0$|error: No test modules found|ok \| 0 passed \| 0 failed|0 pass$|error: 0 test files matching",
        r"(#|ℹ) (pass|fail|cancelled) [1-9]|ok \| [1-9]|FAILED \||[1-9]\d* (pass|fail)$",
    ),
    // Maven, Gradle and sbt
    (
        r"(\[\w+\] )?(No tests to run|Tests are skipped|Tests run: 0,|No tests were executed)|> Task \S*:test (NO-SOURCE|SKIPPED)",
        r"(\[\w+\] )?(Tests run: [1-9]|Total number of tests run: [1-9]|(Passed|Failed): Total [1-9])|> Task \S*:\w*[tT]est( UP-TO-DATE| FROM-CACHE| FAILED)?$",
    ),
    // RSpec, Minitest, ExUnit, EUnit and Hspec
    (
        r"0 (examples|runs|tests), 0 (failures|assertions)|There (are|were) no tests to run",
        r"[1-9]\d* (examples?|runs?|tests?|doctests?|propert(y|ies)), |All [1-9]\d* tests passed|Test passed\.",
    ),
    // .NET, PHPUnit and Pest
    (
        r"No test is available in|No test matches the given testcase filter|Test run summary: Zero tests ran|No tests executed!|INFO +No tests found",
        r"(Passed|Failed)! +- |Total tests: [1-9]|Test (run )?summary: (Passed|Failed|total: [1-9])|OK \([1-9]\d* tests?|Tests: [1-9]\d*, Assertions",
    ),
    // XCTest, Swift Testing, Dart and Flutter
    (
        r"Executed 0 tests|error: no tests found|No tests (ran|were found|match)",
        r"Executed [1-9]|.{0,5}Test run with [1-9]|\d\d:\d\d \+(\d+ -)?[1-9]",
    ),
    // CTest, GoogleTest, Meson and Bazel
    (
        r"No tests defined\.|\[=+\] 0 tests from|ERROR: No test targets were found",
        r"\d+% tests passed|\[=+\] [1-9]\d* tests? from|(Ok|Fail): +[1-9]|Executed \d+ out of [1-9]",
    ),
];

/// What pnpm, Turborepo and Compose put before each line of a part.
const PREFIX: &str = r"(?:\S+ test\S*: |\S+:test\S*: |\S+ +\| )?[ \t]*";
/// No runner's summary is longer.
const LINE_BYTES: usize = 1 << 10;

static NONE: LazyLock<Regex> = LazyLock::new(|| any_line(RUNNERS.iter().map(|words| words.0)));
static SOME: LazyLock<Regex> = LazyLock::new(|| any_line(RUNNERS.iter().map(|words| words.1)));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| compile(r"\x1b\[[0-9;]*[A-Za-z]|\r"));

fn any_line<'a>(starts: impl Iterator<Item = &'a str>) -> Regex {
    compile(&format!("(?m)^{PREFIX}(?:{})", starts.collect::<Vec<_>>().join("|")))
}

fn compile(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("a valid pattern")
}

/// What one stream has said so far.
#[derive(Default)]
pub struct Tally {
    none: bool,
    some: bool,
    unfinished: Vec<u8>,
}

impl Tally {
    pub fn push(&mut self, bytes: &[u8]) {
        if self.some {
            return;
        }
        let end = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        if end > 0 {
            let mut lines = std::mem::take(&mut self.unfinished);
            lines.extend(&bytes[..end]);
            let lines = COLOUR.replace_all(&lines, b"");
            self.some = SOME.is_match(&lines);
            self.none = self.none || NONE.is_match(&lines);
        }
        self.unfinished.extend(bytes[end..].iter().take(LINE_BYTES - self.unfinished.len()));
    }
}

/// True if a runner said that it ran no test, and none said that it ran one.
pub fn found_no_tests(mut streams: [&mut Tally; 2]) -> bool {
    for stream in streams.iter_mut() {
        stream.push(b"\n");
    }
    streams.iter().any(|stream| stream.none) && !streams.iter().any(|stream| stream.some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_is_understood_however_its_output_is_cut() {
        for case in include_str!("empty.txt").split("\n## ").skip(1) {
            let (title, output) = case.split_once('\n').unwrap();
            let coloured = output.replace(' ', " \x1b[1;32m").replace('\n', "\r\n");
            for (output, size) in [(output, 1), (output, 4096), (coloured.as_str(), 7)] {
                let mut tally = Tally::default();
                for chunk in output.as_bytes().chunks(size) {
                    tally.push(chunk);
                }
                let found = found_no_tests([&mut tally, &mut Tally::default()]);
                assert_eq!(found, title.starts_with("none"), "{title}");
            }
        }
    }
}
