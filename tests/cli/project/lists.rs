//! A list's name, how its iterations are counted, and its checks at the end.

use super::{check, final_check, scene_with};
use crate::proof::projects::{FIX, UNITTEST};
use crate::proof::{commit, done_after, scene_of};
use crate::text;

#[test]
fn a_list_names_its_run_and_its_branch_and_is_counted_by_task() {
    let turns = [done_after("touch one"), done_after("true"), done_after("touch two")];
    let scene = scene_of(&UNITTEST, turns);
    scene.write("plan.md", "# The new cart\n\n- [ ] One\n- [ ] Two\n");
    commit(&scene);
    let start = "loop start --agent agy --tasks plan.md --check true --worktree --dir";
    let finished =
        scene.cli().run(&start.split(' ').chain(scene.project.to_str()).collect::<Vec<_>>());
    for line in ["Task 1 of 2, iteration 1: One", "Task 2 of 2, iteration 2: Two"] {
        assert!(finished.stderr.contains(line), "{finished:#?}");
    }
    let run = scene.cli().json(&["loop", "show"]);
    assert_eq!(run["task"], "The new cart");
    assert_eq!(run["history"][1]["position"], "Task 2 of 2, iteration 1");
    assert!(text(&run["branch"]).starts_with("perigee/the-new-cart-"), "{run:#}");
}

#[test]
fn a_shared_check_that_first_runs_at_the_end_answers_for_the_whole_list() {
    let weaken = "touch one; sed -i 's/, 29)/, 21)/' test_hotel.py; sed -i s/80/81/ hotel.py";
    let turns = [done_after(weaken), done_after("sed -i s/81/80/ hotel.py")];
    let scene = scene_of(&UNITTEST, turns);
    scene.write("plan.md", "- [ ] One\n  check: `ls one`\n");
    let arguments = ["--tasks", "plan.md", "--check", &UNITTEST.check(), "--max-iterations", "1"];
    scene.run(&arguments, "tampered", 2);
}

#[test]
fn a_final_check_that_waited_through_a_list_must_pass_at_its_end() {
    let file = check("tests", &UNITTEST.check()) + &final_check("slow", "ls tidy");
    let turns = [done_after("touch one"), done_after(FIX), done_after("touch tidy")];
    let scene = scene_with(&file, turns);
    scene.write("plan.md", "- [ ] One\n");
    scene.run(&["--tasks", "plan.md"], "passed", 3);
    assert!(scene.agy.prompts()[2].text.contains("`ls tidy` fails"));
}
