//! A run that is held at its reserve, goes on anyway, is watched, and gets new limits.

use perigee_testkit::*;

use super::studio::{Studio, in_both_themes};
use crate::PERIGEE;

#[test]
fn is_accessible() {
    in_both_themes(picture_live_run);
}

fn picture_live_run(theme: &str) -> Vec<String> {
    let push = || Step::ask_to_run("git push origin main");
    let first = vec![
        Step::think("Years that end in <b>00</b> are leap years only if 400 divides them."),
        Step::run("sh test.sh"),
        Step::write(SOURCE_FILE, WRONG_FIX),
        push(),
        push(),
        Step::say("Tried."),
    ];
    let second = vec![Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("Fixed.")];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([first, second]));
    let reset = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(2);
    scene.agy.set_usage(quota::usage(&[("gemini-5h", 0.15, &reset.to_string())]));
    let studio = Studio::open(&scene.sandbox, theme);
    let window = &studio.window;
    let id = scene.detach(&["--reserve", "20", "--max-iterations", "1"]);

    studio.desktop.wait_for_notification("Waiting for quota");
    window.click("Runs");
    studio.picture("run-at-reserve", "Go on anyway");
    if theme == "light" {
        window.click("Go on anyway");
    } else {
        studio.desktop.tray().click("Go on anyway");
    }
    window.wait_for_text("Years that end in <b>00</b>");
    window.wait_for_text("write_to_file");
    studio.picture("always-allow", "in every project: git push origin main");
    window.eval("document.querySelector('[role=log]').scrollIntoView({ block: 'center' })");
    studio.picture("feed", "Failed");
    window.click("Always allow");

    window.wait_for_text("Out of iterations");
    window.click("Change limits or model…");
    window.fill("max_iterations", "2");
    window.choose("#model", "Gemini 3.8 Flash (Low)");
    studio.picture("terms", "Change and go on");
    window.click("Change and go on");
    window.wait_for_text("after 2 iterations");
    assert_eq!(scene.expect(&id, "passed", 2)["model"], "gemini-3.8-flash-low");
    studio.faults.take()
}
