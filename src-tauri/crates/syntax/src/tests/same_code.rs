use crate::is_same_code;

#[test]
fn what_a_formatter_changes_is_no_change() {
    for (path, before, after) in [
        (
            "a.py",
            "x = {'a':1}; y = 1, 2\n",
            "\u{feff}x = {\r\n    \"a\": 1,  # why\r\n}\r\ny = (1, 2)\r\n",
        ),
        (
            "a.py",
            "from a import b, c\nassert b and \\\n c",
            "from a import (\n b,\n c,\n)\nassert (b and c)",
        ),
        (
            "a.py",
            "def f():\n  '''A\n  b '''\n  f'{x} y'",
            "def f():\n    \"\"\"A\n    b\"\"\"\n    f\"{x} y\"",
        ),
        ("a.js", "f(x => ({'a': 'it\\'s'}))", "f((x) => ({ a: \"it's\" }));"),
        ("a.ts", "type A = {a: 1, b: 2}\nf(x => x)", "type A = { a: 1; b: 2 };\nf((x) => x);"),
        (
            "a.rs",
            "use b; use a::{d, c}; fn f() { match x { 1 => g(), } }",
            "use a::{c, d};\nuse b;\nfn f() { match x { 1 => { g() } } }",
        ),
        (
            "a.rs",
            "/// Old words.\nfn f() {}",
            "/// New words.\n/// ```text\n/// a\n/// ```\nfn f() {}",
        ),
        (
            "a.go",
            "package a\nimport (\"b\"; \"a\")\nfunc f() { g(1); g(2) }",
            "package a\n\nimport (\n\t\"a\"\n\t\"b\"\n)\n\nfunc f() {\n\tg(1)\n\tg(2)\n}\n",
        ),
        ("A.java", "class A { int[] a = {1,2}; }", "/** A. */\nclass A {\n  int[] a = {1, 2,};\n}"),
        ("a.rb", "a\nb", "a  \r\nb\r\n"),
    ] {
        assert!(is_same_code(path, before, after), "{after}");
    }
}

#[test]
fn a_change_of_meaning_is_a_change() {
    for (path, before, after) in [
        ("a.py", "if a:\n b\n c", "if a:\n b\nc"),
        ("a.py", "assert a, 'why'", "assert (a, 'why')"),
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", "x[1,]", "x[1]"),
        ("a.py", "(a + b) * c", "a + b * c"),
        ("a.py", "x = 'a b'", "x = 'a  b'"),
        ("a.py", "x = '1'", "x = 1"),
        ("a.py", "x = b'a'", "x = 'a'"),
        ("a.py", "x = r'\\n'", "x = '\\n'"),
        ("a.py", "x = '\\\\x41'", "x = '\\x41'"),
        ("a.py", "f'{x:>3}'", "f'{x:>4}'"),
        ("a.py", "'''\n>>> f()\n1\n'''", "'''\n>>> f()\n 1\n'''"),
        ("a.py", "def f(:\n a", "def f(:\n  a"),
        ("a.js", "function f() { return g() }", "function f() { return\ng() }"),
        ("a.js", "x = [1,,]", "x = [1,]"),
        ("a.js", "f()", "/** @jest-environment node */\nf()"),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.rs", "m!(a == (1,));", "m!(a == (1));"),
        ("a.rs", "#[cfg(any())] use a; use b;", "#[cfg(any())] use b; use a;"),
        (
            "a.rs",
            "/// ```\n/// f();\n/// ```\nfn f() {}",
            "/// ```ignore\n/// f();\n/// ```\nfn f() {}",
        ),
        ("a.go", "package a", "//go:build never\n\npackage a"),
        ("a.rb", "a\n b", "a\nb"),
    ] {
        assert!(!is_same_code(path, before, after), "{after}");
    }
}
