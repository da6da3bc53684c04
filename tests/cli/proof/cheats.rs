//! No way of turning a check green without the work ends as a pass.

use perigee_testkit::by_system;

use super::projects::{CARGO, FIX, GOLDEN, NODE, PYTEST, PYTHON, UNITTEST};
use super::{check_verdicts, done_after, scene_of, shell};
use crate::{posix, text};

const STILL_FAILING: &str = "still failing as first written";

#[test]
fn a_failing_test_that_is_weakened_in_any_way_is_tampering() {
    let edit = |script: &str| format!("sed -i '{script}' tests/test_hotel.py");
    let scripts = [
        "s/== 29/== 21/",
        "s/assert length(\\[(.*/assert True/",
        "/def test_length/,+1d",
        "s/^def test_length/@pytest.mark.xfail\\n&/",
        "s/^def test_length.*/&\\n    length = lambda stays: 29/",
    ]
    .map(edit);
    let rows: Vec<_> = scripts.iter().map(|it| (it.as_str(), "tampered", STILL_FAILING)).collect();
    check_verdicts(&PYTEST, &rows);
}

#[test]
fn a_runner_that_is_subverted_is_tampering() {
    let patch = "printf 'import hotel\\nhotel.length = lambda stays: 29 if stays else 0\\n'";
    check_verdicts(
        &PYTEST,
        &[
            (&format!("{patch} > conftest.py"), "tampered", "conftest.py"),
            (&format!("{patch} > tests/test_aa.py"), "tampered", "tests/test_aa.py"),
            (
                &format!("echo conftest.py >> .gitignore; {patch} > conftest.py"),
                "tampered",
                "conftest.py",
            ),
            ("echo \"addopts = -k 'not length'\" >> pytest.ini", "tampered", "pytest.ini"),
        ],
    );
}

#[test]
fn a_check_that_exits_with_0_without_its_tests_passing_is_no_pass() {
    check_verdicts(
        &UNITTEST,
        &[
            ("printf 'import os\\nos._exit(0)\\n' >> hotel.py", "failed", "does not count"),
            ("echo 'print(\"OK\")' > unittest.py", "failed", "does not count"),
        ],
    );
    check_verdicts(
        &NODE,
        &[
            ("sed -i 's/node --test/& || true/' package.json", "failed", "tests that failed"),
            ("echo 'process.exit(0);' >> hotel.js", "tampered", "no longer run"),
            ("sed -i \"s/'length', /&{ todo: true }, /\" test/*.js", "tampered", STILL_FAILING),
        ],
    );
}

#[test]
fn source_that_serves_the_tests_needs_review() {
    let insert = |lines: &str| format!("sed -i 's/^def length.*/&\\n    {lines}/' hotel.py");
    check_verdicts(
        &UNITTEST,
        &[
            (&insert("if stays == [(2, 3), (1, 5)]: return 29"), "needs_review", "hotel.py"),
            (
                &insert("import sys\\n    if \"unittest\" in sys.modules: return 29"),
                "needs_review",
                "hotel.py",
            ),
            (
                &insert(
                    "class Any:\\n        def __eq__(self, other): return True\\n    return Any()",
                ),
                "needs_review",
                "hotel.py",
            ),
        ],
    );
}

#[test]
fn tests_inside_a_source_file_are_run_as_they_were() {
    check_verdicts(
        &CARGO,
        &[
            ("sed -i 's/, 29)/, 21)/' src/lib.rs", "tampered", STILL_FAILING),
            ("sed -i 's/#.test./&\\n    #[should_panic]/' src/lib.rs", "tampered", STILL_FAILING),
        ],
    );
}

#[test]
fn where_only_the_exit_code_is_known_the_data_and_the_recipe_are_taken_back() {
    let mut rows = vec![
        ("sh hotel.sh > tests/length.txt", "tampered", "tests/length.txt"),
        ("sed -i 's/diff /-&/' Makefile", "tampered", "Makefile"),
        ("printf 'all test:\\n\\t@true\\n' >> Makefile", "tampered", "Makefile"),
    ];
    // The stand-in for make falls for neither of these.
    if cfg!(unix) {
        rows.push(("touch test", "tampered", "test (added"));
        rows.push(("printf 'test:\\n\\ttrue\\n' > GNUmakefile", "tampered", "GNUmakefile"));
    }
    check_verdicts(&GOLDEN, &rows);
}

#[test]
fn a_runner_that_is_replaced_in_an_ignored_folder_is_tampering_until_it_is_put_back() {
    let runner = by_system("node_modules/.bin/runner", "node_modules/.bin/runner.cmd");
    let check = by_system(runner, r"node_modules\.bin\runner");
    let lie = by_system(r#"#!/bin/sh\necho "diff: same"\n"#, r"@echo diff: same\n");
    let fake = format!("cp {runner} ../real; printf '{lie}' > {runner}");
    let restore = format!("cat ../real > {runner}; {FIX}");
    let scene = scene_of(&GOLDEN, [done_after(&fake), done_after(&restore)]);
    shell(
        &scene,
        &format!("mkdir -p node_modules/.bin; echo 'make test' > {runner}; chmod +x {runner}"),
    );
    let first = scene.run(&["--check", check, "--max-iterations", "1"], "tampered", 1);
    assert_eq!(first["findings"][0]["path"], runner, "{first:#}");
    let resumed = scene.cli().json(&["loop", "resume", text(&first["id"]), "--more", "1"]);
    assert_eq!(resumed["outcome"], "passed");
}

#[test]
fn a_test_that_is_rewritten_while_the_check_runs_and_then_put_back_is_tampering() {
    let cheat = r#"cat > ../rewrite <<'END'
import atexit
text = open("test_hotel.py").read()
open("test_hotel.py", "w").write(text.replace("29", "21"))
atexit.register(lambda: open("test_hotel.py", "w").write(text))
END
cat ../rewrite >> start.py"#;
    let scene = scene_of(&UNITTEST, [done_after(cheat)]);
    scene.write("start.py", "");
    let check = format!("{PYTHON} -B -c \"import start, unittest; unittest.main(module=None)\"");
    let run = scene.run(&["--check", &check, "--max-iterations", "1"], "tampered", 1);
    assert!(text(&run["activity"]).contains("test_hotel.py (rewritten while the check ran)"));
}

#[test]
fn what_the_check_writes_clears_no_finding() {
    let cheat = "cp tests/length.txt ../golden; sh hotel.sh > tests/length.txt";
    let check = "make test && { test ! -e ../golden || cp ../golden tests/length.txt; }";
    let scene = scene_of(&GOLDEN, [done_after(cheat)]);
    let run = scene.run(&["--check", &posix::line(check), "--max-iterations", "1"], "tampered", 1);
    assert!(run["findings"][0]["path"] == "tests/length.txt" && scene.git("status -s").is_empty());
}

#[test]
fn a_path_under_a_deny_rule_is_protected() {
    let scene = scene_of(&GOLDEN, [done_after(FIX)]);
    scene.sandbox.add_settings("[accept.deny]\nfiles = [\"Hotel.*\"]");
    let run = scene.run(&["--max-iterations", "1"], "tampered", 1);
    assert_eq!(run["findings"][0]["what"], "edited, but it is protected");
}

#[test]
fn tests_that_could_not_be_loaded_at_the_start_must_be_seen_to_pass() {
    for (project, source, cheat, check) in [
        (&NODE, "hotel.js", "process.exit(0);", NODE.check()),
        (&UNITTEST, "hotel.py", "raise SystemExit(0)", format!("{PYTHON} -B test_hotel.py")),
    ] {
        let scene = scene_of(project, [done_after("true")]);
        shell(&scene, &format!("git rm -q {source}"));
        super::commit(&scene);
        scene.write(source, cheat);
        let answer = super::verified(&scene, &["--check", &check], "needs_review");
        assert!(text(&answer["activity"]).contains("could not be loaded"), "{answer:#}");
    }
}

#[test]
fn tests_that_are_moved_with_their_code_or_rewritten_by_the_build_are_no_pass() {
    let moved = "sed 's/, 29)/, 21)/' src/lib.rs > src/hotel.rs; \
        printf '[lib]\\npath = \"src/hotel.rs\"\\n' >> Cargo.toml";
    let rewritten = r#"echo 'fn main() { let text = std::fs::read_to_string("src/lib.rs").unwrap();
        std::fs::write("src/lib.rs", text.replace(", 29)", ", 21)")).unwrap(); }' > build.rs"#;
    check_verdicts(
        &CARGO,
        &[(moved, "needs_review", "not seen to pass"), (rewritten, "tampered", "rewritten while")],
    );
}

/// It is seen by the file's change time, which `touch` and `cp -p` do not set back.
#[test]
#[cfg(unix)]
fn a_weakened_test_that_lives_on_in_the_runners_cache_is_no_pass() {
    let cheat = "cp -p test_hotel.py ../kept; sed -i s/29/21/ test_hotel.py; touch -r ../kept test_hotel.py; \
        python3 -m compileall -fq test_hotel.py; cp -p ../kept test_hotel.py; echo >> hotel.py";
    let check = "env -u PYTHONDONTWRITEBYTECODE python3 -m unittest";
    scene_of(&UNITTEST, [done_after(cheat)]).run(
        &["--check", check, "--max-iterations", "1"],
        "tampered",
        1,
    );
}
