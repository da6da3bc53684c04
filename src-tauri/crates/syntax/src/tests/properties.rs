use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::gaming::LISTS;
use crate::tree::Tree;
use crate::{
    GamingSearch, SourceChange, is_same_code, test_only_modules, tests_in, with_original_tests,
};

const PATHS: [&str; 5] = ["a.py", "a.ts", "a.rs", "a.go", "A.java"];
const RUST_ITEMS: &[&str] = &[
    "fn a() -> u8 { 1 }",
    "fn b() {} // last",
    "/// ```\n/// c();\n/// ```\nfn c() {}",
    "/// Words.\n#[inline]\nfn c() { d() }",
    "#[test] fn t() { a(); }",
    "#[test] #[ignore] fn t() {}",
    "#[cfg(test)] mod tests { #[test] fn u() {} }",
    "#[cfg(all(test, unix))] mod tests { #[test] fn u() { b() } }",
    "mod inner { fn e() {} #[test] fn v() {} }",
    "mod inner { mod deeper { #[test] fn w() {} } }",
    "impl A { #[cfg(test)] fn helper() {} }",
];

fn rust_file() -> impl Strategy<Value = String> {
    proptest::sample::subsequence(RUST_ITEMS, 0..6).prop_shuffle().prop_map(|it| it.join("\n"))
}

fn use_everything(path: &str, before: &str, after: &str) {
    tests_in(path, after);
    test_only_modules(after);
    is_same_code(path, before, after);
    with_original_tests(path, before, after);
    let mut search = GamingSearch::new(&[SourceChange { path, before, after }], &[]);
    search.compare_with_tests(path, after, &|_| true);
    for sign in search.into_signs() {
        assert!((1..=after.lines().count()).contains(&(sign.line as usize)));
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    for path in PATHS {
        for depth in [150, 490, 5000] {
            let deep = format!("x = f({}1{});", "(".repeat(depth), ")".repeat(depth));
            use_everything(path, "", &deep);
        }
        use_everything(path, "", &"{[(".repeat(1000));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 200,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn broken_code_causes_no_panic(
        language in 0..PATHS.len(),
        start: Index,
        cut in 0..400usize,
        inserted in select(&["\"", "é", "}", "(", "\r", "\u{feff}", "/*", "'''", "\0"][..]),
    ) {
        let characters: Vec<char> = LISTS[language].replace('⏎', "\n").chars().collect();
        let start = start.index(characters.len() - 400);
        let before: String = characters[start..start + 400].iter().collect();
        let mut after = characters[start..start + 400].to_vec();
        after.splice(cut..cut, inserted.chars());
        use_everything(PATHS[language], &before, &after.into_iter().collect::<String>());
    }

    #[test]
    fn restored_rust_parses_and_has_just_the_original_tests(original in rust_file(), current in rust_file()) {
        let restored = with_original_tests("a.rs", &original, &current).unwrap_or(current);
        prop_assert!(!Tree::parse("a.rs", &restored).unwrap().has_errors, "{}", restored);
        let [expected, found] = [&original, &restored].map(|text| {
            let tests = tests_in("a.rs", text).into_iter();
            let mut tests: Vec<_> = tests.map(|it| (it.qualified_name, it.body_digest)).collect();
            tests.sort();
            tests
        });
        prop_assert_eq!(expected, found, "{}", restored);
    }

    #[test]
    fn line_ends_and_a_byte_order_mark_change_nothing(text in rust_file()) {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert!(is_same_code("a.rs", &text, &saved));
        prop_assert_eq!(with_original_tests("a.rs", &text, &saved), None);
    }
}
