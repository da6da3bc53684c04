//! A headless run from the wizard, steered, read and undone in the Runs view.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::*;

use crate::{APP, PERIGEE, TASK};

#[test]
fn the_wizard_starts_agy_with_a_model_and_a_list_and_the_run_is_steered_and_undone() {
    let gate = Gate::new();
    let wrong = vec![Step::wait(&gate), Step::write(SOURCE_FILE, WRONG_FIX)];
    let right = vec![
        Step::write(SOURCE_FILE, RIGHT_FIX),
        Step::write("<b>.txt", "<img src=x>\n"),
        Step::say("DONE"),
    ];
    let scene = Headless::new(PERIGEE, Headless::STREAM, Agent::scripted([wrong, right]));
    scene.agy.set_usage(quota::usage(&[("gemini-5h", 0.64, "2099-01-01T00:00:00Z")]));
    scene.cli().json(&["quota"]);
    scene.write("plan.md", "- [ ] Leap years\n");
    let original = scene.read(SOURCE_FILE);
    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--project", scene.project.to_str().unwrap()]);
    window.click("agy, with no window");
    window.wait_for_text("cannot ask for permission");
    window.wait_for_text("Quota left: Gemini 64%");
    window.choose("#model", "Gemini 3.8 Flash (Low)");
    window.fill("tasks", "nothing.md");
    window.wait_for_text("there is no such file");
    window.fill("tasks", "plan.md");
    window.wait_for_text("1 open task: Leap years");
    window.fill("iterations", "1");
    window.click("Start");

    gate.wait_until_reached();
    window.fill("note", "Mind 2000");
    window.click("Add note");
    window.wait_for_text("For the next prompt: Mind 2000");
    gate.open();
    window.wait_for_text("Out of iterations");
    window.click("Go on");
    window.wait_for_text("The task is done after 2 iterations");
    let second = scene.agy.prompts().remove(1);
    assert!(second.text.contains("Mind 2000") && second.model == "gemini-3.8-flash-low");

    window.wait_for_text("+<img src=x>");
    window.click("Copy receipt");
    wait_until("the receipt", || desktop.clipboard().contains("- [x] Leap years"));

    scene.write("notes", "mine");
    window.click("Undo…");
    window.wait_for_text("You have edited 1 file since then");
    window.click_within("//dialog", "Undo");
    window.wait_for_text("The run was undone");
    assert_eq!(
        [SOURCE_FILE, "notes", "plan.md"].map(|it| scene.read(it)),
        [&original, "mine", "- [ ] Leap years\n"]
    );
    window.click("Redo…");
    window.click_within("//dialog", "Redo");
    wait_until("the fix to be back", || scene.read(SOURCE_FILE) == RIGHT_FIX);
    window.click("New loop");
    window.wait_for_text("Based on 1 run in this project");
}

#[test]
fn a_run_is_started_and_undone_by_keyboard_alone() {
    let scene = Headless::new(
        PERIGEE,
        Headless::NATIVE,
        Agent::scripted([[Step::write(SOURCE_FILE, RIGHT_FIX)]]),
    );
    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--project", scene.project.to_str().unwrap()]);
    let focus =
        || window.eval("(it => it.name || it.id || it.innerText.trim())(document.activeElement)");
    let tab_to = |name: &str| {
        wait_until(name, || {
            let before = focus();
            before == name || {
                desktop.press_in("Perigee", "Tab");
                wait_until("the focus to move", || focus() != before);
                false
            }
        });
    };
    wait_until("a detected command", || !window.value("check").is_empty());
    desktop.press_in("Perigee", "End");
    desktop.type_text(TASK);
    // With only agy installed, the wizard has chosen it.
    window.wait_for_text("When its quota is spent");
    tab_to("agent");
    desktop.press("Right");
    wait_until("the choice to move", || !window.text().contains("When its quota is spent"));
    desktop.press("Left");
    window.wait_for_text("When its quota is spent");
    desktop.press("ctrl+Return");
    window.wait_for_text("The tests pass after 1 iteration");
    tab_to("Undo…");
    desktop.press("Return");
    window.wait_for_text("This changes 1 file");
    tab_to("Undo");
    desktop.press("Return");
    window.wait_for_text("The run was undone");
    desktop.press("ctrl+comma");
    window.wait_for_text("Global shortcuts");
    window.click("Loops");
    window.wait_for_text("Disk space that undo takes");
}
