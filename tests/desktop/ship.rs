//! From a project's own settings to a branch, by way of the review.

use std::fs::OpenOptions;
use std::io::Write;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::*;

use crate::{APP, PERIGEE};

const LINT: &str = "\n[[check]]\nname = \"lint\"\nrun = \"sh -n leap.sh\"\n";
const PLAN: &str = "# Calendar\n\n- [ ] Leap years\n- [ ] Month lengths\n- [ ] A readme\n";

#[test]
fn a_list_goes_from_init_through_the_review_to_a_branch_with_just_the_kept_work() {
    let done = || Step::say("DONE");
    let turns = [
        vec![Step::write(SOURCE_FILE, RIGHT_FIX), Step::write("scratch.py", "print(1)\n"), done()],
        vec![Step::write("months.sh", "days_in() { echo 30; }\n"), done()],
        vec![Step::write("README.md", "<img src=x onerror=alert(1)>\n"), done()],
    ];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted(turns));
    let mut init = scene.cli().command(&["init"]);
    assert!(init.current_dir(&scene.project).output().unwrap().status.success());
    let settings = OpenOptions::new().append(true).open(scene.project.join("perigee.toml"));
    settings.unwrap().write_all(LINT.as_bytes()).unwrap();
    scene.write("plan.md", PLAN);
    scene.git("add .");
    scene.git("commit -qm Plan");
    scene.write("mine.txt", "Not the agent's\n");

    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--project", scene.project.to_str().unwrap()]);
    window.wait_for_text("When its quota is spent");
    window.fill("tasks", "plan.md");
    window.wait_for_text("3 open tasks");
    window.click("Start");
    window.wait_for_text("All 3 tasks are done");
    window.wait_for_text("5 files, +7 −4");
    window.wait_for_text("+<img src=x onerror=alert(1)>");
    assert_eq!(window.eval("document.querySelector('.patch img')"), serde_json::Value::Null);
    wait_until("colours", || window.eval("!!document.querySelector('.patch .hljs-title')") == true);

    window.click("Drop scratch.py");
    window.wait_for_text("The verdict is out of date");
    window.click("Check the remaining work");
    window.wait_for_text("The remaining work passes");
    let run = scene.cli().json(&["loop", "show"]);
    let checks = run["rechecks"].as_array().unwrap().iter().map(|check| &check["command"]);
    assert_eq!(checks.collect::<Vec<_>>(), ["make test", "sh -n leap.sh"]);

    window.click("Commit…");
    window.wait_for_text("This commits 4 files");
    assert_eq!(window.value("branch"), "calendar");
    window.fill("message", "Finish the calendar");
    window.click_within("//dialog", "Commit");
    window.wait_for_text("Pull request…");
    let changed = "A\tREADME.md\nM\tleap.sh\nA\tmonths.sh\nM\tplan.md\n";
    assert_eq!(scene.git("diff --name-status main calendar"), changed);
    assert_eq!(scene.git("log --format=%s main..calendar"), "Finish the calendar\n");
    assert_eq!(scene.git("status --porcelain --branch"), "## calendar\n?? mine.txt\n");
}

#[test]
fn a_file_that_changed_during_a_command_can_be_left_out_of_the_commit() {
    let turn = [Step::write(SOURCE_FILE, RIGHT_FIX), Step::run("echo 1 > saved.txt")];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    scene.run(&[], "passed", 1);
    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--show", "runs"]);
    window.click("Commit…");
    window.wait_for_text("changed while a command of the agent's ran");
    window.click_at("//dialog//label[code='saved.txt']");
    window.wait_for_text("This commits 1 file.");
    window.click_within("//dialog", "Commit");
    window.wait_for_text("Pull request…");
    assert_eq!(scene.git("status --porcelain"), "?? saved.txt\n");
}

#[test]
fn a_thousand_files_are_listed_a_page_at_a_time_and_runs_are_filtered_and_deleted() {
    let many = "mkdir many; for n in $(seq 1000); do echo \"let n = $n;\" > many/$n.js; done";
    let turns = ["touch small", many].map(|command| [Step::run(command), Step::say("DONE")]);
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted(turns));
    scene.run(&["--until", "done"], "passed", 1);
    scene.cli().json(&["loop", "undo", "--to", "0", "--yes"]);
    let kept = scene.run(&["--until", "done"], "passed", 1)["id"].take();

    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--show", "runs"]);
    window.wait_for_text("900 files left");
    assert_eq!(window.eval("document.querySelectorAll('[aria-label=Changes] li').length"), 100);
    window.fill("file-filter", "/999.js");
    window.click_at("//*[@aria-label='Changes']//button[.//code='many/999.js']");
    window.wait_for_text("+let n = 999;");

    window.fill("run-filter", "undone");
    window.click("Delete 1 run…");
    window.click_within("//dialog", "Delete");
    window.wait_for_text("No run matches");
    let runs = scene.cli().json(&["loop", "list"]);
    assert_eq!(runs.as_array().unwrap().iter().map(|run| &run["id"]).collect::<Vec<_>>(), [&kept]);
}
