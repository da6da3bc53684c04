use crate::{can_parse, test_only_modules, tests_in};

#[test]
fn finds_the_tests_of_each_language() {
    let cases: [(&str, &str, &[&str]); 7] = [
        (
            "a.py",
            "def helper(): pass\nasync def test_a():\n def test_inner(): pass\nclass B:\n @mark\n def test_a(self): pass\ns = '''\ndef test_quoted(): pass\n'''",
            &["test_a", "B::test_a"],
        ),
        (
            "a.js",
            "describe('s', () => { it.only(`a`, () => {}); test.each([1])(\"b %d\", f); test.todo('c'); });\n/x/.test('d'); test.beforeEach('e', () => {}); test.mock.method(o, 'g', () => {}); // it('f', () => {})",
            &["s > a", "s > b %d", "s > c"],
        ),
        ("a.TSX", "test('a', async (t: T) => { await t.test('b', () => <p />); });", &["a"]),
        ("a.ts", "test.describe('s', () => { Deno.test('a', () => <T>x); });", &["s > a"]),
        (
            "a.rs",
            "#[test] fn a() {} fn helper() {} mod m { #[tokio::test(flavor = \"x\")]\n// why\n#[ignore] async fn a() {} }",
            &["a", "m::a"],
        ),
        (
            "a_test.go",
            "package a\nfunc TestMain(m *M) {}\nfunc Testify() {}\nfunc TestA(t *T) {}\nfunc (s *S) TestA() {}\nfunc Example() {}",
            &["TestA", "S.TestA", "Example"],
        ),
        (
            "A.java",
            "class A { @Test void a() {} void testNot() {} class B { @org.junit.ParameterizedTest(name = \"x\") void a() {} } }",
            &["A.a", "A.B.a"],
        ),
    ];
    for (path, text, expected) in cases {
        let names: Vec<String> =
            tests_in(path, text).into_iter().map(|it| it.qualified_name).collect();
        assert_eq!(names, expected, "{path}");
    }
    assert!(!can_parse("a.rb") && !can_parse("a.py/Makefile"));
}

#[test]
fn a_test_has_its_decorators_and_attributes() {
    let python = "@a\n@b(\n  1,\n)\ndef test_a():\n    pass";
    assert_eq!(tests_in("a.py", &format!("\u{feff}x = 1\n{python}\n"))[0].text, python);
    let rust = "#[test]\r\n#[ignore]\r\nfn a() {}";
    assert_eq!(tests_in("a.rs", &format!("use a;\r\n{rust}\r\n"))[0].text, rust);
}

#[test]
fn the_digest_leaves_out_only_the_name_and_the_layout() {
    let cases = [
        (
            "a.py",
            "def test_a():\n assert f('x') == 1",
            "def test_b():\n    # why\n    assert f(\n\"x\",\n) == 1",
            true,
        ),
        ("a.py", "def test_a():\n assert f() == 1", "def test_a():\n assert f() == 2", false),
        ("a.py", "def test_a():\n assert f()", "@skip\ndef test_a():\n assert f()", false),
        ("a.js", "it('a', () => { f() })", "it(\"b\", () => {\n  f();\n},\n);", true),
        ("a.js", "it('a', () => { f() })", "it.skip('a', () => { f() })", false),
        ("a.js", "it('a', () => { f() })", "it('a', { todo: true }, () => { f() })", false),
        ("a.rs", "#[test] fn a() { assert!(f(1)); }", "#[test]\nfn b() { assert!(f(1,),); }", true),
        ("a.rs", "#[test] fn a() {}", "#[should_panic] #[test] fn a() {}", false),
        (
            "a.go",
            "package a\nfunc Example() {\n// Output: 1\n}",
            "package a\nfunc Example() {\n// Output: 2\n}",
            false,
        ),
        (
            "A.java",
            "class A { @Test void a() {} }",
            "class A { @Disabled @Test void a() {} }",
            false,
        ),
    ];
    for (path, before, after, is_same) in cases {
        let [before_digest, after_digest] =
            [before, after].map(|it| tests_in(path, it)[0].body_digest);
        assert_eq!(before_digest == after_digest, is_same, "{after}");
    }
}

#[test]
fn names_the_modules_that_are_only_for_tests() {
    let text = "#[cfg(test)] mod a; mod b; #[cfg(all(unix, test))] pub mod c; #[cfg(not(test))] mod d;
        #[cfg(any(test, unix))] mod e; #[cfg(feature = \"test\")] mod f; #[cfg(test)] mod g { mod h; }";
    assert_eq!(test_only_modules(text), ["a", "c", "h"]);
}
