//! What the wizard finds, warns of, refuses and remembers.

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{
    Agent, FIRST_FAILURE, Generation, Headless, Options, RIGHT_FIX, Remote, SOURCE_FILE, Sandbox,
    Step, wait_for, wait_until,
};

use crate::{APP, Ide, PERIGEE, TASK, perigee, start_antigravity, wait_for_status};

#[test]
fn each_problem_comes_with_its_fix_and_nothing_starts() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.fill("project", "~/nowhere");
    window.wait_for_text(&sandbox.home().join("nowhere").to_string_lossy());
    fs::create_dir(sandbox.home().join("empty")).unwrap();
    window.fill("project", "~/empty");
    window.wait_for_text("No test command was found");

    window.fill_wizard(&project, TASK);
    window.fill("iterations", "101");
    assert_eq!(window.eval("document.forms[0].checkValidity()"), false);
    window.fill("iterations", "100");
    window.click("Start");
    wait_until("the problem", || {
        window.eval("!!document.querySelector('footer [role=alert]')") == true
    });
    assert_eq!(perigee(&sandbox, &["loop", "list"]), serde_json::json!([]));
}

#[test]
fn the_folder_chosen_in_the_systems_dialog_fills_the_field() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);
    window.click("Choose…");
    desktop.wait_for_window("Choose a project");
    // It opens on the home folder, and Enter goes down from there until it takes one.
    wait_until("the dialog to close", || {
        desktop.press("Return");
        desktop.window("Choose a project").is_none()
    });
    wait_until("a folder in the field", || window.value("project").starts_with('~'));
}

#[test]
fn try_it_shows_the_output_and_stop_ends_the_command() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    fs::write(project.join("notes.txt"), "Not committed").unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);
    window.fill_wizard(&project, TASK);
    window.wait_for_text("1 file has uncommitted changes");
    window.click("Try it");
    window.wait_for_text(FIRST_FAILURE);

    window.fill("check", "echo $$ > pid; exec sleep 600");
    assert!(!window.text().contains(FIRST_FAILURE));
    window.click("Try it");
    let pid: u32 = wait_for("the command", || {
        fs::read_to_string(project.join("pid")).ok()?.trim().parse().ok()
    });
    window.click("Stop");
    wait_until("the command to end", || {
        fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty()
    });
}

#[test]
fn a_suggested_linter_joins_the_tests_and_both_are_saved_for_the_team() {
    let sandbox = Sandbox::new();
    let project = sandbox.home().join("site");
    fs::create_dir(&project).unwrap();
    let package = r#"{ "scripts": { "test": "vitest run", "lint": "eslint ." } }"#;
    fs::write(project.join("package.json"), package).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);
    window.fill_wizard(&project, TASK);
    window.click_at("//button[code='npm run lint']");
    assert_eq!([window.value("check"), window.value("check-2")], ["npm test", "npm run lint"]);
    window.click_at("(//label[normalize-space()='Run last'])[2]");
    window.click("Save for the team");
    window.wait_for_text("This project is set up");
    let written = fs::read_to_string(project.join("perigee.toml")).unwrap();
    let checks = "[[check]]\nname = \"tests\"\nrun = \"npm test\"\n\n\
        [[check]]\nname = \"lint\"\nrun = \"npm run lint\"\nfinal = true\n";
    assert!(written.contains(checks), "{written}");
    assert_eq!(window.value("check-2"), "npm run lint");
}

#[test]
fn a_project_file_with_a_mistake_is_set_aside_whole_and_the_tests_are_detected() {
    const BROKEN: &str = "setup = 'npm ci'\nprotekt = ['migrations']\n";
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    fs::write(project.join("perigee.toml"), BROKEN).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);
    window.fill("project", &project.to_string_lossy());
    window.wait_for_text("cannot be used: line 2");
    window.click("Set the file aside");
    wait_until("the detected command", || window.value("check") == "make test");

    assert!(!project.join("perigee.toml").exists());
    let mut files = fs::read_dir(&project).unwrap().map(|entry| entry.unwrap().path());
    assert!(files.any(|file| fs::read_to_string(file).is_ok_and(|text| text == BROKEN)));
}

#[test]
fn each_projects_choices_and_an_unsent_task_outlive_the_window_and_a_run_can_be_repeated() {
    let turn = [Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("DONE")];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    let other = scene.sandbox.failing_project("other");
    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);
    window.fill_wizard(&scene.project, TASK);
    window.click("Add a check");
    window.fill("check-2", "echo second");
    window.fill("iterations", "3");
    window.click("Start");
    window.wait_for_text("Every check passes after 1 iteration");
    window.wait_for_text("echo second");

    scene.git("checkout .");
    window.click("Run again");
    wait_until("a second run like the first", || {
        let runs = scene.cli().json(&["loop", "list"]);
        runs[1]["checks"][1]["run"] == "echo second" && runs[0]["outcome"] == "passed"
    });

    window.fill_wizard(&other, "Not sent yet");
    wait_until("the other project's choices", || window.value("iterations") == "10");
    wait_until("the draft to be saved", || {
        let saved = fs::read_to_string(scene.sandbox.perigee_home().join("wizard.json"));
        saved.is_ok_and(|saved| saved.contains("Not sent yet") && saved.contains("other"))
    });
    window.kill_group();
    wait_until("the tray to die", || desktop.trays().is_empty());

    let window = desktop.drive(APP, &["--show", "new"]);
    wait_until("the unsent task", || window.value("task") == "Not sent yet");
    window.fill("project", &scene.project.to_string_lossy());
    wait_until("its last choices", || window.value("iterations") == "3");
    assert_eq!(window.value("check-2"), "echo second");
}

#[test]
fn a_check_that_passes_already_asks_unless_told_to_go_on() {
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::saying("Added."));
    fs::write(ide.project.join(SOURCE_FILE), RIGHT_FIX).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.start_loop(&ide.project, "Not needed");
    window.wait_for_text("The check passes already");
    window.click("Stop");
    wait_for_status(&sandbox, "passed");

    window.fill_wizard(&ide.project, "Add a feature");
    window.click_at("//*[@id='go-on']");
    window.click("Start");
    assert!(ide.panel.wait_for_message(1).text.contains("Add a feature"));
}

#[test]
fn of_two_windows_on_a_project_the_user_chooses_one() {
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::saying("First."));
    let title = "calendar - Antigravity IDE - test.sh";
    let options = Options { title: Some(title.to_owned()), ..Options::new(Generation::MidB) };
    let second = ide.antigravity.open_window_with(options, &ide.project, Agent::saying("Second."));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.fill_wizard(&ide.project, TASK);
    window.click_at(&format!("//label[.//span='{title}']"));
    window.click("Start");
    assert!(second.wait_for_message(1).text.contains(TASK));
    assert_eq!(ide.panel.messages().len(), 0);
}

#[test]
fn a_window_that_only_may_be_the_projects_is_offered_with_its_folder() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let antigravity = start_antigravity(&sandbox);
    let open = |folder| antigravity.open_window(Generation::MidB, folder, Agent::saying("Done."));
    let (namesake, part) = (sandbox.home().join("other/calendar"), project.join("docs"));
    let (namesake, part) = (open(&namesake), open(&part));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.fill_wizard(&project, TASK);
    window.wait_for_text("No window is known to have");
    window.wait_for_text("~/other/calendar");
    window.click_at("//label[.//span='~/projects/calendar/docs']");
    window.click("Start");
    assert!(part.wait_for_message(1).text.contains(TASK));
    assert_eq!(namesake.messages().len(), 0);
}

#[test]
fn a_remote_window_needs_a_command_of_the_users_own() {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let antigravity = start_antigravity(&sandbox);
    let remote = Some(Remote::Ssh("builder".to_owned()));
    let options = Options { remote, ..Options::new(Generation::MidB) };
    let panel = antigravity.open_window_with(options, &project, Agent::saying("Done."));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--project", project.to_str().unwrap()]);

    window.wait_for_text("files are on another machine");
    assert_eq!(window.value("check"), "");
    window.fill("task", TASK);
    window.fill("check", "false");
    window.click("Start");
    panel.wait_for_message(1);
    assert_eq!(perigee(&sandbox, &["loop", "list"])[0]["until"], "custom");
}
