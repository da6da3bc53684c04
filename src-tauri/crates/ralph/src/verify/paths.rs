//! What a file is, by its path.

use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;

const SOURCE: &str = "bash bat bats c cc cjs clj cmd cpp cs cts cxx dart erl ex exs feature fs go \
    groovy h hpp hs java jl js jsx kt kts lua m ml mjs mts php pl ps1 py r rb rs scala sh sql \
    svelte swift t ts tsx vue zig zsh";

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn extension(path: &str) -> String {
    name(path).rsplit_once('.').map_or(String::new(), |(_, it)| it.to_lowercase())
}

pub fn is_source(path: &str) -> bool {
    let extension = extension(path);
    SOURCE.split_whitespace().any(|known| known == extension)
}

/// What running the tests leaves behind.
pub fn is_by_product(path: &str) -> bool {
    static LEFT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(^|/)(coverage|htmlcov|\.nyc_output|test-results|playwright-report)/",
            r"|\.(log|pyc|tmp|profraw|gcda|tsbuildinfo|snap\.new)$",
            r"|(^|/)(\.coverage[^/]*|\.eslintcache|(junit|coverage)[^/]*\.(xml|out|json)|lcov\.info)$",
        ))
    });
    LEFT.is_match(path)
}

/// Tests, and their helpers, data and snapshots.
pub fn belongs_to_tests(path: &str) -> bool {
    static TESTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i:(^|/|\.)(tests?|specs?|e2e|__tests__|__snapshots__|testdata)/)",
            r"|(?i:(^|[/._-])(tests?|specs?)([._-][^/]*)?$)|[a-z0-9](Tests?|Spec|IT)\.\w+$",
            r"|(^|/)(Test[A-Z]\w*\.\w+|conftest\.py)$|\.(bats|feature|snap)$",
        ))
    });
    let is_prose = ["md", "rst", "adoc"].contains(&extension(path).as_str());
    TESTS.is_match(path) && !is_prose && !is_by_product(path)
}

/// Rust and Zig keep tests beside the code.
pub fn may_hold_tests(path: &str) -> bool {
    ["rs", "zig"].contains(&extension(path).as_str()) || belongs_to_tests(path) && is_source(path)
}

/// Whether the language's usual runner looks for tests in a file of this name.
pub fn is_collected(path: &str) -> bool {
    static FOUND: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(^|/)test[^/]*\.py$|_test\.(py|go|rb|exs)$|_spec\.rb$|(^|/)test_[^/]*\.rb$",
            r"|((^|[/._-])(test|spec)s?|(^|/)(__tests__|tests?|e2e)/.*)\.[cm]?[jt]sx?$",
            r"|((^|/)Test\w*|Tests?|TestCase|IT)\.java$",
        ))
    });
    let goes_by_name = "py go rb exs java js jsx cjs mjs ts tsx cts mts";
    FOUND.is_match(path) || !goes_by_name.split(' ').any(|it| it == extension(path))
}

/// Whether a file that the check names is the check's own, and not the program under test.
pub fn is_check_script(path: &str) -> bool {
    static CHECKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(^|[/._-])(run)?(tests?|checks?|verify|validate|lint|ci|smoke)([/._-]|$)")
    });
    let is_shell = ["", "sh", "bash", "zsh", "bat", "cmd", "ps1"].contains(&&*extension(path));
    CHECKS.is_match(path) && (is_shell || is_source(path) && !belongs_to_tests(path))
}
