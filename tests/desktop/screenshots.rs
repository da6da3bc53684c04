//! Pictures of every view, for the docs and for looking at a change to the pages.

use std::path::Path;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Agent, Installed, RIGHT_FIX, SOURCE_FILE, Sandbox, Step, WRONG_FIX};

use crate::{APP, Ide, TASK};

#[test]
#[ignore = "writes pictures for a person to look at"]
fn light() {
    picture_every_view("light");
}

#[test]
#[ignore = "writes pictures for a person to look at"]
fn dark() {
    picture_every_view("dark");
}

fn picture_every_view(theme: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
    std::fs::create_dir_all(&folder).unwrap();
    let sandbox = Sandbox::new();
    Installed::new(&sandbox);
    let mut desktop = Desktop::start(&sandbox);
    desktop.set_dark(theme == "dark");
    let window = desktop.drive(APP, &[]);
    let save = |title: &str, name: &str| {
        desktop.screenshot(title, &folder.join(format!("{name}-{theme}.png")));
    };
    let picture = |name: &str, once_it_shows: &str| {
        window.wait_for_text(once_it_shows);
        window.eval(
            "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))",
        );
        save("Perigee", name);
    };

    picture("welcome", "Welcome");
    window.click("Enable CDP and relaunch…");
    picture("relaunch", "Launch");
    window.click("Cancel");
    window.click("Runs");
    picture("no-runs", "No runs yet");
    window.click("Antigravity");
    picture("no-port", "Not running");

    let ide = Ide::open(&sandbox, leap_year_agent());
    window.fill_wizard(&ide.project, TASK);
    window.click_at("//*[@id='go-on']");
    window.click("Try it");
    picture("wizard", "Check failed");
    window.click("Start");
    picture("request", "Approve");
    window.click("Antigravity");
    picture("antigravity", "Awaits approval");
    desktop.press("ctrl+alt+shift+l");
    save("Perigee actions", "actions");
    desktop.press("Escape");
    window.click("Runs");
    window.click("Approve");
    picture("runs", "Check passed");
    desktop.tray().click("Run the check");
    window.wait_for_text("without the agent");
    picture("check", "Check passed");
    window.click("Log");
    picture("log", "You approved");
    window.click("Settings");
    picture("settings", "Global shortcuts");

    desktop.resize_window("Perigee", 460, 560);
    for (view, name) in [("Runs", "small-runs"), ("New loop", "small-wizard")] {
        window.click(view);
        picture(name, "");
    }
    sandbox.add_settings("loop.max_iterations = 0");
    window.click("Settings");
    picture("small-problem", "Correct the file");
}

fn leap_year_agent() -> Agent {
    Agent::scripted([
        vec![
            Step::write(SOURCE_FILE, WRONG_FIX),
            Step::say("1900 was taken for a leap year, so century years are now common."),
        ],
        vec![
            Step::write(SOURCE_FILE, RIGHT_FIX),
            Step::ask_to_run("make test"),
            Step::ask_to_run("rm leap.sh.orig"),
            Step::say(
                "That broke 2000: every 400th year is a leap year after all. I added the rule.",
            ),
        ],
    ])
}
