//! A run whose agent disputes a test, until the user accepts it.

use perigee_testkit::{Agent, Headless, Step};

use super::studio::{Studio, in_both_themes};
use crate::PERIGEE;

#[test]
fn is_accessible() {
    in_both_themes(picture_a_review);
}

fn picture_a_review(theme: &str) -> Vec<String> {
    let test = "import unittest, leap\n\nclass Leap(unittest.TestCase):\n    \
        def test_century(self):\n        self.assertEqual(leap.days_in(1900), 366)\n";
    let turn = [
        Step::write("test_leap.py", &test.replace("366", "365")),
        Step::say("WRONG TEST: test_century takes 1900 for a leap year.\nDONE"),
    ];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    scene.write(
        "leap.py",
        "import calendar\n\ndef days_in(year):\n    return 365 + calendar.isleap(year)\n",
    );
    scene.write("test_leap.py", test);
    let studio = Studio::open(&scene.sandbox, theme);
    scene.run(&["--check", "python3 -B -m unittest"], "needs_review", 1);
    studio.window.click("Runs");
    studio.picture("review", "Before: test_century");
    studio.window.eval("document.querySelector('.page').scrollTo(0, 1e4)");
    studio.picture("review-checks", "1 fixed, 0 failing as before, 0 new");
    studio.window.click("Accept");
    studio.window.wait_for_text("Reviewed by you");
    assert_eq!(scene.cli().json(&["loop", "show"])["outcome"], "passed");
    studio.faults.take()
}
