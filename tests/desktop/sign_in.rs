//! The wizard's box for the risk to the account, and its choice of sign-in.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Agent, Headless, RIGHT_FIX, SOURCE_FILE, Sandbox, Step};
use serde_json::json;

use crate::{APP, Ide, PERIGEE, TASK, perigee, settings, wait_for_status};

fn newcomer_with_agy() -> Headless {
    let agent = Agent::scripted([[Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("Fixed.")]]);
    let scene = Headless::new(PERIGEE, "1.5.16", agent);
    scene.sandbox.add_settings("[loop]\naccept_account_risk = false\napi_key_command = 'echo key'");
    scene
}

#[test]
fn a_loop_in_a_window_starts_only_once_the_box_is_ticked() {
    let sandbox = Sandbox::new();
    sandbox.add_settings("loop.accept_account_risk = false");
    let ide = Ide::fixing_after(&sandbox, Step::think("Centuries."));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.fill_wizard(&ide.project, TASK);
    window.wait_for_text("https://antigravity.google/terms");
    assert_eq!(window.eval("document.forms[0].checkValidity()"), false);
    assert_eq!(perigee(&sandbox, &["loop", "list"]), json!([]));

    window.click_at("//*[@id='accept-risk']");
    window.click("Start");
    wait_for_status(&sandbox, "passed");
    assert!(settings(&sandbox).contains("accept_account_risk = true"));
}

#[test]
fn the_wizard_offers_the_installed_agy_and_an_api_key_needs_no_box() {
    let scene = newcomer_with_agy();
    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--show", "new"]);

    window.fill_wizard(&scene.project, TASK);
    window.wait_for_text("antigravity-cli/issues/1493");
    window.click("Use an API key");
    window.wait_for_text("It stops at an estimated $10.");
    window.click("Start");
    wait_for_status(&scene.sandbox, "passed");
    assert_eq!(scene.agy.prompts()[0].sign_in, "api-key");
    assert!(settings(&scene.sandbox).contains("accept_account_risk = false"));
}
