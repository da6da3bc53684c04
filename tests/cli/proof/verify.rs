//! `perigee verify` on branches, and on bad input.

use super::projects::{FIX, GOLDEN};
use super::{commit, done_after, scene_of, shell, verified};

#[test]
fn a_branch_is_judged_from_where_it_left_its_base_with_the_bases_own_check() {
    let scene = scene_of(&GOLDEN, [done_after("true")]);
    shell(&scene, "git branch -M main; git checkout -qb work");
    assert!(verified(&scene, &[], "failed")["first_check"].is_null());
    shell(&scene, FIX);
    commit(&scene);
    let answer = verified(&scene, &[], "passed");
    assert!(
        answer["base"] == "main"
            && answer["files"] == 1
            && answer["first_check"]["status"] == "failed"
    );
    verified(&scene, &["--protect", "*.sh"], "tampered");

    shell(
        &scene,
        r#"git checkout -q main hotel.sh; echo '{"scripts": {"test": "node -e 0"}}' > package.json"#,
    );
    assert_eq!(verified(&scene, &["--base", "main"], "failed")["check"]["command"], "make test");
}

#[test]
fn a_change_that_git_was_told_not_to_look_at_is_seen() {
    let scene = scene_of(&GOLDEN, [done_after("true")]);
    shell(
        &scene,
        "git update-index --assume-unchanged tests/length.txt; sh hotel.sh > tests/length.txt",
    );
    verified(&scene, &[], "tampered");
    verified(&scene, &["--allow-test-changes"], "passed");
    let markdown = scene.cli().run(&["verify", "--markdown"]).stdout;
    assert!(
        markdown.starts_with("## Perigee verify: tampered") && markdown.contains("```\n29\n```"),
        "{markdown}"
    );
}

#[test]
fn a_base_that_is_unknown_and_a_folder_without_git_are_named() {
    let scene = scene_of(&GOLDEN, [done_after("true")]);
    for base in ["--base=nowhere", "--base=--all"] {
        assert!(scene.cli().problem("git_failed", &["verify", base]).contains("is not a commit"));
    }
    shell(&scene, "rm -rf .git");
    assert!(scene.cli().problem("git_failed", &["verify"]).contains("not in a git repository"));
}
