//! Finds the tests in a source file, by the look of its lines, in any usual language.

use std::borrow::Cow;
use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;

use super::parts::{Part, Parts};
use super::paths;

/// A line that begins a test, with its name as the one group that matches.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:async )?def (test\w*)|^func (?:\(.*\) )?((?:Test|Fuzz|Example|test)\w*)\(",
        r#"|^(?:Deno\.|t\.|@)?[xf]?(?:it|test|specify|scenario|testWidgets|Run)(?:\.\w+(?:\(.*\))?)*[ (]+(?:"([^"]*)"|'([^']*)'|`([^`]*)`)"#,
        r"|^(?:public )?function (test\w*)|^(test_\w+) *\(\)|^Scenario(?: Outline)?: *(.+)",
        r#"|^(?:TYPED_)?TEST(?:_[FP]|_CASE)?\(([^)]*)\)"#,
    ))
});
/// A line that makes the next function a test.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(#\[(\w+::)*(rs)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestCase|TestMethod)\b)",
    )
});
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(`[^`]+`|\w+) *(<.*>)?\("));
/// Without this line, Rust does not compile a file of tests.
static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:pub\S* )?(mod \w+);"));
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(^|[^a-z.])(\w*_)?(assert|expect|should|verify)\w*[ (!.]|\.(assert\w*|should|must)\b",
        r"|\b(require|t)\.(error|fatal|fail|equal|noerror|is|true|deepequal|throws)\w*\(|\braises\(",
        r"|XCTAssert|^(check\w*|ok|is|refute\w*) |^(\[\[? |test |grep -q|diff |cmp )",
    ))
});
/// What keeps a test, or all the others, from running or from failing.
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^#!?\[(ignore|should_panic|cfg\((any\(\)|false|never|not\(test\))\))|^#\[cfg_attr\(.*ignore",
        r"|^@(\w+\.)*(skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b|^pytestmark\b.*(skip|xfail)|^@(module)?tag :skip",
        r"|\b(pytest\.(skip|xfail)|skipTest|SkipTest|t\.Skip\w*|this\.skip|markTest(Skipped|Incomplete)|XCTSkip\w*|GTEST_SKIP)\b",
        r"|^(\w+\.)?(it|test|describe|context|suite)(\.\w+)*\.(skip\w*|only|todo|fixme|fail\w*)\b|^[xf](it|describe|test|context)[ (]",
        r"|^if \(?(False|false|0)\)? ?[:{]$|\b(skip|only|ignore): *true|^(skip|pending)($| +[\x22'\w])|^\[Ignore|\bSkip *= *\x22|^//go:build (ignore|never)|^__test__ *= *False",
        r"|^(exit 0|((sys|process|os|std::process)(\.|::))[eE]xit\(0?\);?)$",
    ))
});
static BLOCK_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?ms)^[ \t]*(/\*.*?\*/|""".*?"""|'''.*?'''|=begin.*?^=end)"#));

pub fn is_assertion(line: &str) -> bool {
    ASSERTION.is_match(line) && !line.ends_with("() {")
}

/// How many of a part's lines keep a test from counting.
pub fn skips(lines: &[String]) -> usize {
    let is_return = |line: &str| matches!(line, "return" | "return;" | "return Ok(());");
    let opens = |line: &str| {
        let is_condition = || {
            ["if", "else", "for", "while"].contains(&line.split([' ', '(']).next().unwrap_or(line))
        };
        line.ends_with(['{', ':']) || (line == "else" || line.ends_with(')')) && is_condition()
    };
    // One that is not the body of a condition, which the line before would open.
    let leaves = lines.windows(2).enumerate().filter(|(at, pair)| {
        let is_first = lines[..*at].iter().all(|line| is_decoration(line));
        is_return(&pair[1]) && (is_first || !opens(&pair[0]))
    });
    lines.iter().filter(|line| SKIP.is_match(line)).count() + leaves.count()
}

/// The lines that are no comments, each with its indentation.
pub fn code(text: &str) -> Vec<(usize, String)> {
    let text: Cow<str> = BLOCK_COMMENT.replace_all(text, "");
    let is_comment = |line: &str| {
        (line.starts_with("//") && !line.starts_with("//go:build"))
            || (line.starts_with('#') && !line.starts_with("#[") && !line.starts_with("#!["))
            || line.starts_with("-- ")
    };
    let lines = text.lines().map(|line| (line.len() - line.trim_start().len(), line.trim()));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !is_comment(line));
    lines.map(|(indent, line)| (indent, line.to_owned())).collect()
}

/// Each test's lines under its name, and in a file of tests, all others under [`Part::Rest`].
pub fn parts(path: &str, text: &str) -> Parts {
    let (mut parts, is_for_tests) = (Parts::new(), paths::belongs_to_tests(path));
    let (mut decorations, mut open) = (Vec::<String>::new(), None::<(usize, Part)>);
    for (indent, line) in code(text) {
        let continues = line.starts_with(['{', '}', ')', ']']) || line == "end";
        open.take_if(|(at, _)| indent < *at || (indent == *at && !continues));
        if open.is_none() && is_decoration(&line) && !DECLARATION.is_match(&line) {
            decorations.push(line);
            continue;
        }
        let is_marked = decorations.iter().any(|it| ATTRIBUTE.is_match(it));
        let module = MODULE.captures(&line).filter(|it| is_for_tests || it[1].contains("test"));
        let name = DECLARATION.captures(&line).or(module);
        let name = name.or_else(|| if is_marked { FUNCTION.captures(&line) } else { None });
        if let Some(name) = name.and_then(|found| found.iter().skip(1).flatten().next()) {
            open.get_or_insert((indent, Part::Test(name.as_str().to_owned())));
        }
        let part = open.as_ref().map_or(Part::Rest, |(_, part)| part.clone());
        let lines = decorations.drain(..).chain([line]);
        let is_off = |line: &String| line.contains("[cfg(") && SKIP.is_match(line);
        let counts = is_for_tests || part != Part::Rest;
        parts.entry(part).or_default().extend(lines.filter(|line| counts || is_off(line)));
    }
    parts
}

fn is_decoration(line: &str) -> bool {
    line.starts_with('@')
        || line.starts_with("#[")
        || (line.starts_with('[')
            && line.ends_with(']')
            && !line.starts_with("[ ")
            && !line.starts_with("[["))
}
