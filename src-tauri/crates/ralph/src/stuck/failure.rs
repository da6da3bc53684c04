//! What stays the same when a check fails the same way twice.

use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::digest::digest;
use crate::check::{CheckResult, CheckStatus};

/// What differs from one run of a check to the next, and what is kept of it.
const NOISE: [(&str, &str); 11] = [
    // Dates and times of day
    (r"\d{4}[-/]\d\d[-/]\d\d([T _]\d\d[:_-]\d\d[:_-]\d\d([.,_]\d+)?(Z|[+-]\d\d:?\d\d)?)?", ""),
    (r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +\w+ +\w+ +)?\d+:\d\d:\d\d([.,]\d+)?|^\d\d:\d\d ", ""),
    // Temporary paths. The project may be in one itself, so a plain file's name stays.
    (
        r#"(?i)(?:(?:/private)?/var/folders|(?:/private|/var)?/tmp|/dev/shm|[^\s"'(]*[\\/]te?mp)[\\/](?:[^\s"':,)]*[\\/]([a-z_-]+(?:\.[a-z]+)+)\b|[^\s"':,)]*)"#,
        "$1",
    ),
    (r"\.?\btmp[._-]?[A-Za-z0-9_]{6,}|\bpytest-\d+", ""),
    // Durations, rates and memory
    (
        r"\(?\b\d+([.,]\d+)? ?(h|m|min|minutes?|s|secs?|seconds?|[mµμun]s|milliseconds?)(\d[\d.]*m?s)?\b\)?",
        "",
    ),
    (
        r"(?i)\b(duration\w*|elapsed|took|time|timestamp|memory|real|user|sys)\W{1,4}\d[\d.:,]*( ?[KMG]i?B)?|[\d.]+ \w+/s\b",
        "",
    ),
    // Addresses and random names
    (
        r"\b0x[0-9a-fA-F]{6,}\b|@[0-9a-f]{6,8}\b|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{16,}\b|\b1\d{9}(\d{3}|\d{9}|\.\d+)?\b",
        "",
    ),
    (r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+", "$1"),
    // Processes, threads and seeds
    (
        r"(?i)(\b(pid|process|thread|goroutine|worker|port|node|shuffle)|seed)\W{1,3}\d+|==\d+==|' \(\d+\)|#PID<[\d.]+>",
        "",
    ),
    // Places in a parallel run
    (r"\[gw\d+\]|\[ *\d+%\]|^\[ *\d+/\d+\]|^\d+/\d+ Test|\[….*omitted …\]", ""),
    // The margin of quoted source, and numbered results
    (r"^>? *\d+ +\||^((?:not )?ok) \d+ -|^\d+\) ", "$1"),
];

static RULES: LazyLock<Vec<(Regex, &str)>> =
    LazyLock::new(|| NOISE.iter().map(|(noise, kept)| (pattern(noise), *kept)).collect());
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([\w-]+(?:\.[A-Za-z]+)+)(?::\d+(?::\d+)?|"?[,:] (?:line )?\d+|\(\d+,\d+\))"#)
});
/// Lines of the tools around the tests, which depend on what was built or cached before.
static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(--- std(out|err) ---|g?make(\[\d+\])?: (\*\*\*|Entering|Leaving)|(Compiling|Checking|Downloading|Downloaded|Blocking|Finished) |npm (ERR!|error|notice)|> \S+@\S+ \S+$|$)",
    )
});
const TERSE_WORDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureDigest {
    digest: u64,
    /// It says that it failed, but not how.
    pub is_terse: bool,
}

impl FailureDigest {
    pub fn of(check: &CheckResult) -> Option<Self> {
        if matches!(check.status, CheckStatus::Passed | CheckStatus::Running) {
            return None;
        }
        let said = || check.output.lines().map(str::trim).filter(|line| !CHATTER.is_match(line));
        let mut lines: Vec<String> = said().map(steady).filter(|line| !line.is_empty()).collect();
        lines.sort();
        let ending = format!("{:?}", check.exit_code);
        let digest = digest(lines.iter().chain([&check.command, &ending]).map(String::as_str));
        let is_terse = said().flat_map(str::split_whitespace).count() <= TERSE_WORDS
            && !said().any(|line| line.contains(|c: char| c.is_ascii_digit()));
        Some(Self { digest, is_terse })
    }

    /// That of two checks which both fail.
    pub fn joined(self, other: Self) -> Self {
        Self { digest: self.digest ^ other.digest, is_terse: self.is_terse && other.is_terse }
    }
}

fn steady(line: &str) -> String {
    let mut line = line.to_owned();
    for (noise, kept) in RULES.iter() {
        line = noise.replace_all(&line, *kept).into_owned();
    }
    // Any edit moves the lines of the source, but a later line of a test is another failure.
    let line = PLACE.replace_all(&line, |place: &Captures| {
        let file = place[1].to_lowercase();
        place[usize::from(!file.contains("test") && !file.contains("spec"))].to_owned()
    });
    // Rules of `=` are as long as the timing between them leaves room for.
    let words = line.split_whitespace().filter(|word| !word.chars().all(|c| "=-_".contains(c)));
    let in_any_order = |word: &str| {
        let mut marks: Vec<char> = word.chars().collect();
        if marks.iter().all(|mark| ".FEsx".contains(*mark)) {
            marks.sort_unstable();
        }
        String::from_iter(marks)
    };
    words.map(in_any_order).collect::<Vec<_>>().join(" ")
}
