//! A project that is set up with several checks, in the wizard.

use perigee_testkit::{Agent, Headless};

use super::studio::{Studio, in_both_themes};
use crate::{PERIGEE, TASK};

const FILE: &str = "protect = ['migrations']\ninstructions = 'Add no dependencies.'\n\
    check = [{ name = 'tests', run = 'make test' }, { name = 'lint', run = 'sh -n *.sh' }, \
    { name = 'e2e', run = 'echo 12 journeys', final = true }]";

#[test]
fn is_accessible() {
    in_both_themes(picture_several_checks);
}

fn picture_several_checks(theme: &str) -> Vec<String> {
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::saying("DONE"));
    scene.write("perigee.toml", FILE);
    let studio = Studio::open(&scene.sandbox, theme);
    studio.window.fill_wizard(&scene.project, TASK);
    studio.window.click("Try it");
    studio.window.wait_for_text("Check passed");
    studio.window.eval("document.getElementById('check').scrollIntoView()");
    studio.picture("wizard-checks", "This project is set up");
    studio.faults.take()
}
