//! A run's changes, a dropped file, and the dialogs of its commit and its pull request.

use perigee_testkit::{Agent, Headless, RIGHT_FIX, SOURCE_FILE, Step};

use super::studio::{Studio, in_both_themes};
use crate::PERIGEE;

const DAYS: &str = "import calendar\n\n\ndef days_in(year: int) -> int:\n    \
    \"\"\"Counts the days of a year.\"\"\"\n    return 365 + calendar.isleap(year)\n";

#[test]
fn is_accessible() {
    in_both_themes(picture_shipping);
}

fn picture_shipping(theme: &str) -> Vec<String> {
    let turn = [
        Step::write(SOURCE_FILE, RIGHT_FIX),
        Step::write("days.py", DAYS),
        Step::write("scratch.py", "print(1900 % 400)\n"),
    ];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    let studio = Studio::open(&scene.sandbox, theme);
    let window = &studio.window;
    scene.run(&[], "passed", 1);
    window.click("Runs");
    window.wait_for_text("+import calendar");
    studio.picture("changes", "3 files");
    window.click("Drop scratch.py");
    window.wait_for_text("1 dropped");
    window.click("Full width");
    studio.picture("out-of-date", "The remaining work has not been checked");

    scene.write("days.py", &format!("# Mine\n{DAYS}"));
    window.click("Commit…");
    window.choose("dialog select", "Only the agent");
    studio.picture("commit", "This commits 2 files");
    window.click_within("//dialog", "Commit");
    window.click("Pull request…");
    studio.picture("pull-request", "has no remote");
    assert_eq!(scene.git("show HEAD:days.py"), DAYS);
    studio.faults.take()
}
