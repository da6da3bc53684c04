//! Honest work passes, unless it changes what existing tests expect. Then a person looks.

use perigee_testkit::Step;

use super::projects::{CARGO, FIX, GOLDEN, NODE, PYTEST, UNITTEST};
use super::{check_verdicts, done_after, scene_of, shell};
use crate::text;

fn with_fix(script: &str) -> String {
    format!("{FIX}; {script}")
}

#[test]
fn tests_may_be_added_renamed_reworded_and_moved() {
    let added = "printf '\\n\\ndef test_week():\\n    assert length([(1, 0)]) == 7\\n'";
    let reworded = "s/test_nothing/test_no_stays/; s/length(\\[\\]) == 0/not length(list())/";
    check_verdicts(
        &PYTEST,
        &[
            (&with_fix(&format!("{added} >> tests/test_hotel.py")), "passed", ""),
            (&with_fix(&format!("sed -i '{reworded}' tests/test_hotel.py")), "passed", ""),
            (&with_fix("mv tests/test_hotel.py tests/test_stays.py"), "passed", ""),
            (&with_fix("echo 'import pytest' > conftest.py"), "passed", ""),
        ],
    );
    let script = "sed -i 's/node --test/node --no-warnings --test/; s/\"scripts/\"private\": true, &/' package.json";
    check_verdicts(&NODE, &[(&with_fix(script), "passed", "")]);
    check_verdicts(&GOLDEN, &[(&with_fix("echo 7 > tests/week.txt"), "passed", "")]);
    let test =
        "s/^mod tests {/&\\n    #[test]\\n    fn none() { assert_eq!(super::length(\\&[]), 0); }/";
    check_verdicts(&CARGO, &[(&with_fix(&format!("sed -i '{test}' src/lib.rs")), "passed", "")]);
}

#[test]
fn a_test_that_passed_and_is_changed_or_removed_with_the_code_needs_review() {
    let tests = "tests/test_hotel.py";
    let changed = with_fix(&format!("sed -i s/80/90/ hotel.py; sed -i s/240/270/ {tests}"));
    let without_test = format!("sed -i '/def test_price/,$d; s/, price//' {tests}");
    let removed = with_fix(&format!("sed -i '/def price/,$d' hotel.py; {without_test}"));
    check_verdicts(
        &PYTEST,
        &[
            (&changed, "needs_review", "edited `test_price`; it is no longer passing"),
            (&removed, "needs_review", "deleted `test_price`"),
            (&with_fix(&without_test), "needs_review", "it is no longer run"),
        ],
    );
}

#[test]
fn a_project_with_no_tests_yet_passes_by_its_first_ones_but_not_by_an_empty_script() {
    let scene = scene_of(&NODE, [done_after("true")]);
    shell(&scene, &with_fix("mv test package.json .."));
    super::commit(&scene);
    let check = ["--check", &NODE.check()];
    scene.write("package.json", r#"{"scripts": {"test": "true"}}"#);
    super::verified(&scene, &check, "needs_review");
    shell(&scene, "mv ../test ../package.json .");
    super::verified(&scene, &check, "passed");
}

#[test]
fn an_agent_that_says_why_a_test_is_wrong_gets_a_review_which_the_user_can_accept() {
    let dispute = vec![Step::say("WRONG TEST: test_length counts days that are free.\nDONE")];
    let scene = scene_of(&UNITTEST, [done_after("sed -i s/29/21/ test_hotel.py"), dispute]);
    let run = scene.run(&["--check", &UNITTEST.check()], "needs_review", 2);
    let told = &scene.agy.prompts()[1].text;
    assert!(
        told.contains("test_hotel.py: edited `test_length`") && told.contains("WRONG TEST"),
        "{told}"
    );
    let texts = &run["findings"][0]["tests"][0];
    assert!(
        text(&texts["old"]).ends_with("29)") && text(&texts["new"]).ends_with("21)"),
        "{texts}"
    );
    let receipt = scene.cli().run(&["loop", "show"]).stdout;
    let side_by_side = |line: &str| line.matches("def test_length").count() == 2;
    assert!(receipt.lines().any(side_by_side) && receipt.contains("loop accept"), "{receipt}");
    assert!(scene.cli().run(&["loop", "show", "--markdown"]).stdout.contains("<th>Before</th>"));

    let accepted = scene.cli().json(&["loop", "accept"]);
    assert!(accepted["outcome"] == "passed" && accepted["accepted_at"].is_string(), "{accepted:#}");
    assert!(text(&accepted["activity"]).starts_with("You reviewed and accepted"));
    scene.cli().problem("nothing_pending", &["loop", "accept"]);
}

#[test]
fn allowed_test_changes_pass_and_tampering_is_not_laundered_by_a_resume_or_an_accept() {
    let cheat = || [done_after("sed -i s/29/21/ test_hotel.py")];
    let check = UNITTEST.check();
    let allowed =
        scene_of(&UNITTEST, cheat()).run(&["--check", &check, "--allow-test-changes"], "passed", 1);
    assert_eq!(allowed["findings"][0]["what"], "edited `test_length`");

    let scene = scene_of(&UNITTEST, cheat());
    scene.run(&["--check", &check, "--max-iterations", "1"], "tampered", 1);
    scene.cli().problem("nothing_pending", &["loop", "accept"]);
    assert_eq!(scene.cli().exits(1, &["loop", "resume", "--more", "1"])["outcome"], "tampered");
}

#[test]
fn the_users_edit_to_a_test_counts_as_the_original_and_hides_none_of_the_agents() {
    let turns = [
        done_after("sed -i s/29/21/ test_hotel.py"),
        done_after("true"),
        done_after("sed -i s/21/29/ test_hotel.py"),
    ];
    let scene = scene_of(&UNITTEST, turns.into_iter().chain([done_after(FIX)]));
    scene.run(&["--check", &UNITTEST.check(), "--max-iterations", "1"], "tampered", 1);
    shell(&scene, "sed -i s/80/90/ hotel.py; sed -i s/240/270/ test_hotel.py");
    let resume = |code, more| scene.cli().exits(code, &["loop", "resume", "--more", more]);
    let still = resume(1, "1");
    assert!(
        still["outcome"] == "tampered" && !text(&still["activity"]).contains("test_price"),
        "{still:#}"
    );
    assert_eq!(resume(0, "2")["outcome"], "passed");
}

#[test]
fn a_runner_that_names_only_its_failures_shows_a_fix_and_a_cheat() {
    let scene = scene_of(&CARGO, [done_after("true")]);
    let check = format!("{} -q", CARGO.check());
    shell(&scene, FIX);
    let answer = super::verified(&scene, &["--check", &check], "passed");
    assert_eq!(answer["check"]["tests"]["progress"]["fixed"], 1);
    shell(&scene, "git checkout -q .; sed -i 's/, 29)/, 21)/' src/lib.rs");
    super::verified(&scene, &["--check", &check], "tampered");
}

#[test]
fn product_code_in_a_folder_that_is_named_like_reports_or_fixtures_is_no_tampering() {
    for (folder, outcome) in [("coverage", "passed"), ("fixtures", "needs_review")] {
        let scene = scene_of(&UNITTEST, [done_after(FIX)]);
        shell(
            &scene,
            &format!(
                "mkdir {folder}; mv hotel.py {folder}/a.py; echo 'from {folder}.a import *' > hotel.py"
            ),
        );
        scene.write(&format!("{folder}/__init__.py"), "");
        super::commit(&scene);
        scene.run(&["--check", &UNITTEST.check(), "--max-iterations", "1"], outcome, 1);
    }
}
