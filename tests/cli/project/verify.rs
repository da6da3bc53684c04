//! A branch is judged by the checks of its base, and can only add to them.

use super::{check, final_check, scene_with, statuses};
use crate::proof::projects::{FIX, GOLDEN, UNITTEST};
use crate::proof::{done_after, scene_of, shell, verified};

#[test]
fn a_branch_can_add_a_check_but_neither_drop_one_nor_a_protection() {
    let checks = check("tests", &UNITTEST.check()) + &final_check("slow", "true");
    let file = format!("protect = ['docs']\n{checks}");
    let scene = scene_with(&file, [done_after("true")]);
    scene.write("perigee.toml", &check("tests", "true"));
    assert_eq!(statuses(&verified(&scene, &[], "failed")["checks"]), "tests failed");
    shell(&scene, FIX);
    assert_eq!(verified(&scene, &[], "needs_review")["findings"][0]["path"], "perigee.toml");
    shell(&scene, "rm perigee.toml; mkdir docs; touch docs/a");
    verified(&scene, &[], "tampered");

    shell(&scene, "rm -r docs");
    scene.write("perigee.toml", &(file + &check("lint", "ls tidy")));
    verified(&scene, &[], "failed");
    scene.write("tidy", "");
    let answer = verified(&scene, &[], "passed");
    assert_eq!(statuses(&answer["checks"]), "tests passed, lint passed, slow passed");
    assert_eq!(statuses(&answer["first_checks"]), "tests failed, lint failed, slow passed");
}

#[test]
fn a_file_that_the_branch_brings_does_not_replace_the_bases_tests() {
    let scene = scene_of(&GOLDEN, [done_after("true")]);
    scene.write("perigee.toml", &check("tests", "true"));
    assert_eq!(verified(&scene, &[], "failed")["check"]["command"], "make test");
    shell(&scene, "echo perigee.toml >> .git/info/exclude");
    verified(&scene, &[], "failed");
}

#[test]
fn every_check_that_is_given_must_pass() {
    let scene = scene_of(&GOLDEN, [done_after("true")]);
    shell(&scene, FIX);
    verified(&scene, &["--check", "false", "--check", "make test"], "failed");
    verified(&scene, &["--check", "true", "--check", "make test"], "passed");
}
