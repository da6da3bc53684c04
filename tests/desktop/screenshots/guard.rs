//! The guard: verifying a project from Settings, a turn's verdict, and its undo from the tray.

use perigee_testkit::{Agent, Headless, RIGHT_FIX, SOURCE_FILE, Step, wait_until};

use super::studio::{Studio, in_both_themes};
use crate::PERIGEE;

#[test]
fn is_accessible() {
    in_both_themes(picture_the_guard);
}

fn picture_the_guard(theme: &str) -> Vec<String> {
    let turn = [Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("Fixed.")];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    let before = scene.read(SOURCE_FILE);
    let studio = Studio::open(&scene.sandbox, theme);
    let window = &studio.window;
    window.click("Settings");
    window.click("Add a project…");
    window.fill("project", scene.project.to_str().unwrap());
    studio.picture("guard-verify", "make test");
    window.click_within("//dialog", "Turn on");
    window.wait_for_text("From now on");
    window.click_within("//dialog", "Close");
    studio.picture("guard-settings", "Runs make test");

    scene.converse("Mend the leap years");
    studio.desktop.wait_for_notification("Verified");
    window.click("Runs");
    studio.picture("guard-run", "Undo the last turn…");
    let tray = studio.desktop.tray();
    tray.wait_for_row("Last turn: Verified");
    // An edit of the user's own makes the tray ask first.
    std::fs::write(scene.project.join(SOURCE_FILE), format!("{RIGHT_FIX}# Mine.\n")).unwrap();
    tray.click("Undo the last turn");
    window.wait_for_text("Your edits are kept");
    assert!(scene.read(SOURCE_FILE).starts_with(RIGHT_FIX));
    window.click_at("//dialog//label[contains(., 'Undo my edits too')]/input");
    window.wait_for_text("Those edits go too");
    studio.picture("guard-undo", "This changes 1 file");
    window.click_within("//dialog", "Undo");
    wait_until("the undo", || scene.read(SOURCE_FILE) == before);
    studio.faults.take()
}
