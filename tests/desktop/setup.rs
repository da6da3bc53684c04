//! The first window, Editors, Settings and Doctor.

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::*;

use crate::{APP, PERIGEE, accept_dialog, perigee, settings, titles};

#[test]
fn the_first_window_turns_features_on_and_uninstall_takes_them_back() {
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::saying("Hi"));
    let (sandbox, config) = (&scene.sandbox, scene.sandbox.home().join(".config"));
    let (zed, theirs) =
        (config.join("zed/settings.json"), "// Mine\n{\n  \"vim_mode\": true, // too\n}\n");
    fs::create_dir_all(config.join("zed")).unwrap();
    fs::write(&zed, theirs).unwrap();
    let desktop = Desktop::start(sandbox);
    let window = desktop.drive(APP, &[]);
    window.wait_for_text("agy 1.5.14");
    window.wait_for_text("~/.config/zed/settings.json");
    for feature in ["Use agy in Zed", "Start at login", "Use the plugin"] {
        window.click(feature);
        let is_on = format!("document.querySelector('[aria-label=\"{feature}\"]').ariaChecked");
        wait_until(feature, || window.eval(&is_on) == "true");
    }
    let edited = fs::read_to_string(&zed).unwrap();
    assert!(
        edited.contains("agent_servers") && edited.contains("// Mine") && edited.contains("// too")
    );
    assert_eq!(perigee(sandbox, &["setup", "login"])["state"], "on");

    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    editor.prompt(&session, "<b>Hello</b>");
    window.click("Settings");
    window.click("Editors");
    window.wait_for_text("<b>Hello</b>");
    window.click("Show the snippet");
    window.click("Copy the snippet");
    wait_until("the snippet", || desktop.clipboard().contains("\"extends\": \"acp\""));
    drop(editor);
    window.wait_for_text("None. Set an editor up");

    window.click("Settings");
    window.click("Uninstall…");
    window.click("Undo them");
    window.wait_for_text("Its changes are undone");
    assert_eq!(fs::read_to_string(&zed).unwrap(), theirs);
    assert!(!config.join("autostart").exists());
}

#[test]
fn each_kind_of_setting_is_saved_and_a_bad_value_is_refused() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "settings"]);
    let enter = |id: &str, text: &str| {
        window.fill(id, text);
        window.eval("document.activeElement.blur()");
    };
    window.click("Loops");
    enter("max_iterations", "500");
    window.wait_for_text("Iterations is 500, but must be from 1 to 100");
    enter("max_iterations", "25");
    enter("on_event", "notify \"me\"");
    window.click("Keep the computer awake");
    window.click("Auto-accept");
    window.choose("#level", "Only what is listed");
    window.click("Always deny");
    enter("deny-commands", "npm publish*\n\ngit push*");
    for line in [
        "max_iterations = 25",
        "on_event = 'notify \"me\"'",
        "keep_awake = false",
        "level = \"strict\"",
        "commands = [\"npm publish*\", \"git push*\"]",
    ] {
        wait_until(line, || settings(&sandbox).contains(line));
    }
    assert_eq!(perigee(&sandbox, &["policy", "check", "git push"])["decision"], "deny");
}

#[test]
fn the_first_screen_offers_to_browse_for_what_it_did_not_find_and_no_switch_that_needs_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &[]);
    window.wait_for_text("Start at login");
    assert!(!window.text().contains("Use the plugin"));
    window.click_within("//*[contains(@class, 'feature')][contains(., 'CLI')]", "Browse…");
    desktop.wait_for_window("Where is agy.");
}

#[test]
fn the_tray_tells_once_what_an_update_broke_and_the_doctor_shows_it() {
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::saying("Hi"));
    Conversation::new(&scene.sandbox, "antigravity-cli", "a").add(Fields::prompt("Hi"));
    perigee(&scene.sandbox, &["doctor"]);
    scene.agy.set_version("1.6.0");
    Conversation::new(&scene.sandbox, "antigravity-cli", "b").add(Fields::step(9999));

    let desktop = Desktop::start(&scene.sandbox);
    let window = desktop.drive(APP, &["--show", "doctor"]);
    window.wait_for_text("It worked before agy 1.5.14 → 1.6.0");
    desktop.wait_for_notification("Something broke with agy 1.5.14 → 1.6.0");
    window.click("Save a report…");
    accept_dialog(&desktop, "Save the report");
    window.wait_for_text("perigee-report.txt");
    let report = fs::read_to_string(scene.sandbox.home().join("perigee-report.txt")).unwrap();
    assert!(report.contains("history: warning, since agy 1.5.14 → 1.6.0"), "{report}");

    // The same versions are checked again when the program's file changes.
    let asked = || scene.agy.calls().iter().filter(|call| call.has("--version")).count();
    let before = asked();
    assert!(
        scene.sandbox.command("touch").arg(scene.sandbox.agy_path()).status().unwrap().success()
    );
    scene.sandbox.add_settings("[trace]\nkeep_days = 1");
    wait_until("another checkup", || asked() > before);
    assert_eq!(titles(&desktop).iter().filter(|title| title.contains("broke")).count(), 1);
}
