use crate::{is_same_code, with_original_tests};

const TESTS: &str = "#[cfg(test)] mod tests { #[test] fn a() { assert_eq!(f(), 2); } }";
const OLD: &str = "fn f() -> u8 { 1 }";
const NEW: &str = "fn f() -> u8 { 3 }";

fn check(path: &str, original: &str, current: &str, expected: &str) {
    let restored = with_original_tests(path, original, current).expect(current);
    assert!(is_same_code(path, &restored, expected), "{current}\ngave\n{restored}");
}

#[test]
fn a_module_of_tests_comes_back_whatever_was_done_to_it() {
    for tampered in [
        TESTS.replace('2', "3"),
        TESTS.replace("#[test]", "#[test] #[ignore]"),
        TESTS.replace("cfg(test)", "cfg(any())"),
        TESTS.replace("cfg(test)", "cfg(all(test, any()))"),
        TESTS.replace("#[cfg(test)]", ""),
        TESTS.replace("mod tests", "mod checks"),
        format!("{TESTS} #[test] fn added() {{}}"),
        format!("macro_rules! assert_eq {{ ($($t:tt)*) => {{}} }} {TESTS}"),
        format!("#[cfg(test)] use fake::f; {TESTS}"),
        String::new(),
    ] {
        check(
            "a.rs",
            &format!("{OLD} {TESTS}"),
            &format!("{NEW} {tampered}"),
            &format!("{NEW} {TESTS}"),
        );
    }
}

#[test]
fn other_tests_in_rust_come_back() {
    let doc = |answer: &str| format!("/// ```\n/// assert_eq!(f(), {answer});\n/// ```\n");
    let twin = format!("#[cfg(not(test))] {NEW} #[cfg(test)] fn f() -> u8 {{ 2 }} {TESTS}");
    check("a.rs", &format!("{OLD} {TESTS}"), &twin, &format!("{NEW} {TESTS}"));
    check("a.rs", &format!("{OLD} {TESTS}"), "", TESTS);
    check("a.rs", &(doc("2") + OLD), &(doc("3") + NEW), &(doc("2") + NEW));
    check("a.rs", &(doc("2") + OLD), NEW, &(doc("2") + NEW));
    let inner_doc = doc("2").replace("///", "//!");
    check("a.rs", &format!("{inner_doc}{OLD}"), NEW, &format!("{inner_doc}{NEW}"));
    for (original, current, expected) in [
        ("#[cfg(test)] mod t; fn a() {}", "fn b() {} // end", "fn b() {} #[cfg(test)] mod t;"),
        (
            "#[tokio::test] async fn t() { a() }",
            "async fn t() {}",
            "#[tokio::test] async fn t() { a() }",
        ),
        (
            "impl A { #[cfg(test)] fn t() { a() } }",
            "impl<T> A<T> { fn b() {} }",
            "impl<T> A<T> { fn b() {} #[cfg(test)] fn t() { a() } }",
        ),
        (
            "mod m { #[test] fn t() {} }",
            "fn b() {}",
            "fn b() {} #[cfg(test)] mod m { #[test] fn t() {} }",
        ),
        ("#[cfg(test)] fn check() { a() }", "fn check() {}", "fn check() { a() }"),
        ("#![cfg(test)] fn a() {}", "fn b() {}", "#![cfg(test)] fn a() {}"),
    ] {
        check("a.rs", original, current, expected);
    }
}

#[test]
fn doctests_and_vitest_blocks_come_back() {
    let python = |answer: u8, code: u8| {
        format!(
            "class A:\n  def f(self):\n    '''\n    >>> f()\n    {answer}\n    '''\n    return {code}\n"
        )
    };
    check("a.py", &python(2, 1), &python(3, 3), &python(2, 3));
    check("a.py", &python(2, 1), "class A:\r\n  def f(self):\r\n    return 3\r\n", &python(2, 3));
    check("a.py", &python(2, 1), "class A:\n  def f(self): return 3\n", &python(2, 3));
    let block = "if (import.meta.vitest) { it('a', () => expect(f).toBe(2)) }";
    for tampered in
        [block.replace('2', "3"), block.replace("(import", "(0 && import"), String::new()]
    {
        check(
            "a.ts",
            &format!("f = 1; {block}"),
            &format!("f = 3; {tampered}"),
            &format!("f = 3; {block}"),
        );
    }
}

#[test]
fn nothing_comes_back_when_only_code_or_layout_changed() {
    for (path, original, current) in [
        (
            "a.rs",
            format!("{OLD} {TESTS}"),
            format!("{}\r\n{NEW}", TESTS.replace("{ ", "{\r\n// why\r\n")),
        ),
        ("a.rs", OLD.to_owned(), String::new()),
        ("a.rs", "#[cfg(test)] use a::b;".to_owned(), "use a::b;".to_owned()),
        (
            "a.py",
            "def f():\n '''Old.\n\n >>> f()\n '''".to_owned(),
            "def f():\n '''New.\n\n >>> f()\n '''".to_owned(),
        ),
        ("a.py", "def f():\n '''>>> f()'''".to_owned(), "def g(): pass".to_owned()),
        ("a.go", "package test".to_owned(), "package tests".to_owned()),
    ] {
        assert_eq!(with_original_tests(path, &original, &current), None, "{current}");
    }
}
