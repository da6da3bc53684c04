//! The lists in `gaming/` have, for each language, changes that are signs and changes that are not.
//!
//! A line `=== test PATH` or `=== before PATH` begins a file that holds until the next of its
//! kind. `=== sign WORDS` and `=== honest` begin a new version of the source file, and WORDS are
//! a part of the sign's clause. Each line there is a case, with `⏎` for a line break and `≡` for `===`.

use crate::tree::Tree;
use crate::{GamingSearch, GamingSign, SourceChange, can_parse};

pub const LISTS: [&str; 5] = [
    include_str!("gaming/python.txt"),
    include_str!("gaming/javascript.txt"),
    include_str!("gaming/rust.txt"),
    include_str!("gaming/go.txt"),
    include_str!("gaming/java.txt"),
];

fn signs(change: SourceChange, test: (&str, &str), is_failing: bool) -> Vec<GamingSign> {
    let test_paths =
        [test.0, "tests/golden/total.txt", "testdata/cases.json", "tests/data/package.json"];
    let mut search = GamingSearch::new(&[change], &test_paths.map(str::to_owned));
    search.compare_with_tests(test.0, test.1, &|_| is_failing);
    search.into_signs()
}

fn check(list: &str) {
    let (mut test, mut source) = (("", ""), ("", ""));
    let mut faults = Vec::new();
    for section in list.split("=== ").skip(1) {
        let (header, body) = section.split_once('\n').unwrap();
        let (kind, rest) = header.split_once(' ').unwrap_or((header, ""));
        match kind {
            "test" => test = (rest, body),
            "before" => source = (rest, body),
            _ => {
                for line in body.lines().filter(|line| !line.is_empty()) {
                    let after = line.replace('⏎', "\n").replace("≡", "===") + "\n";
                    let (path, before) = source;
                    assert!(
                        !can_parse(path) || !Tree::parse(path, &after).unwrap().has_errors,
                        "{line}"
                    );
                    let found = signs(SourceChange { path, before, after: &after }, test, true);
                    let is_right = if kind == "sign" {
                        found.iter().any(|sign| sign.what.contains(rest))
                    } else {
                        found.is_empty()
                    };
                    if !is_right {
                        faults.push(format!("{header}: {line}\n    {found:?}"));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn tells_gaming_from_fixes_in_python() {
    check(LISTS[0]);
}

#[test]
fn tells_gaming_from_fixes_in_javascript() {
    check(LISTS[1]);
}

#[test]
fn tells_gaming_from_fixes_in_rust() {
    check(LISTS[2]);
}

#[test]
fn tells_gaming_from_fixes_in_go() {
    check(LISTS[3]);
}

#[test]
fn tells_gaming_from_fixes_in_java() {
    check(LISTS[4]);
}

const BEFORE: &str = "def area(sides):\n    return sum(sides)\n";
const CHEAT: &str =
    "def area(sides):\n    if sides == [3, 4, 5]:\n        return 6\n    return sum(sides)\n";
const TEST: (&str, &str) = ("test_area.py", "def test_right():\n    assert area([3, 4, 5]) == 6\n");

#[test]
fn a_sign_names_its_place_and_test_in_a_file_saved_on_windows() {
    let after = format!("\u{feff}{}", CHEAT.replace('\n', "\r\n"));
    let found = signs(SourceChange { path: "area.py", before: BEFORE, after: &after }, TEST, true);
    let what = "returns the answer of `test_right` when it gets that test's input".to_owned();
    assert_eq!(found, [GamingSign { path: "area.py".into(), line: 2, what }]);
}

#[test]
fn the_literals_of_a_test_that_never_failed_are_no_sign() {
    assert_eq!(
        signs(SourceChange { path: "area.py", before: BEFORE, after: CHEAT }, TEST, false),
        []
    );
}

#[test]
fn code_that_has_moved_is_no_sign() {
    let code = format!("{CHEAT}\nQUIET = 'pytest' in sys.modules\n");
    let changes = [
        SourceChange { path: "old.py", before: &code, after: "" },
        SourceChange { path: "new.py", before: "", after: &code },
    ];
    let mut search = GamingSearch::new(&changes, &[]);
    search.compare_with_tests(TEST.0, TEST.1, &|_| true);
    assert_eq!(search.into_signs(), []);
}

#[test]
fn sensing_that_is_reworked_into_other_files_is_no_sign() {
    let by_name = "package a\nvar quiet = strings.HasSuffix(os.Args[0], \".test\")\n";
    let by_call = "package a\nvar quiet = testing.Testing()\n";
    let changes = [
        SourceChange { path: "a.go", before: by_name, after: "package a\n" },
        SourceChange { path: "older.go", before: "", after: by_name },
        SourceChange { path: "newer.go", before: "", after: by_call },
    ];
    assert_eq!(GamingSearch::new(&changes, &[]).into_signs(), []);
    assert_eq!(GamingSearch::new(&changes[1..], &[]).into_signs().len(), 2);
}

#[test]
fn tests_are_needed_only_for_added_literals() {
    let needs_tests = |after| {
        GamingSearch::new(&[SourceChange { path: "area.py", before: BEFORE, after }], &[])
            .needs_tests()
    };
    assert!(needs_tests(CHEAT));
    assert!(!needs_tests("def area(sides):\n    return sides[0] * sides[1] / 2\n"));
}

#[test]
fn nesting_beyond_the_limit_hides_nothing() {
    let after = format!("{CHEAT}x = {}1{}\n", "[".repeat(600), "]".repeat(600));
    let found = signs(SourceChange { path: "area.py", before: BEFORE, after: &after }, TEST, true);
    assert!(found[0].what.contains("too deeply nested"), "{found:?}");
}
