//! Requests that need a person, and auto-accept for all windows.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Agent, Answer, Sandbox, Step, wait_for, wait_until};

use crate::{APP, Ide, settings, titles, tray_only};

/// The clicks that the agent's prompt with this index got.
fn answers(ide: &Ide, index: usize) -> Vec<Answer> {
    wait_for("an answer in the panel", || {
        Some(ide.panel.prompts().get(index)?.answers.clone()).filter(|all| !all.is_empty())
    })
}

#[test]
fn a_request_is_told_once_and_approved_from_the_tray() {
    const COMMAND: &str = "rm -r old_src && echo '<b>gone</b>'";
    let sandbox = Sandbox::new();
    let ide = Ide::fixing_after(&sandbox, Step::ask_to_run(COMMAND));
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    let idle = tray.icon();
    ide.start_loop_from_terminal(&sandbox);

    assert_eq!(
        desktop.wait_for_notification("Needs you").body,
        "Run this command? rm -r old_src &amp;&amp; echo '&lt;b&gt;gone&lt;/b&gt;'"
    );
    assert_eq!(tray.wait_for_row("rm").label, COMMAND);
    assert_eq!(tray.tooltip(), "Perigee needs you");
    assert_ne!(tray.icon(), idle);

    tray.click("Approve");
    assert_eq!(answers(&ide, 0), [Answer::Allowed]);
    desktop.wait_for_notification("Passed");
    assert_eq!(titles(&desktop), ["Needs you · calendar", "Passed · calendar"]);
}

#[test]
fn a_long_command_leads_to_the_runs_view_where_requests_are_answered_and_logged() {
    let long = format!("rm -r {}the-end", "some/folder/".repeat(8));
    let sandbox = Sandbox::new();
    let turn = [Step::ask_to_run(&long), Step::ask_to_run("git push --force"), Step::hang("sleep")];
    let ide = Ide::open(&sandbox, Agent::scripted([turn]));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "settings"]);
    let tray = desktop.tray();
    ide.start_loop_from_terminal(&sandbox);

    tray.click("Review it in the window");
    assert_eq!(tray.row("Approve"), None);
    window.wait_for_text(&long);
    window.click("Approve");
    assert_eq!(answers(&ide, 0), [Answer::Allowed]);
    window.wait_for_text("git push --force");
    window.click("Deny");
    assert_eq!(answers(&ide, 1), [Answer::Refused]);

    window.click("Diagnostics");
    window.click("Log");
    for text in ["Decisions", "You approved", "You denied"] {
        window.wait_for_text(text);
    }
    let shows_utc = r"/^\d{4}-\d\d-\d\dT/m.test(document.body.innerText)";
    assert_eq!(window.eval(shows_utc), false);
}

#[test]
fn the_toggle_accepts_outside_a_run_and_is_saved() {
    let sandbox = Sandbox::new();
    let turn = [Step::ask_to_run("npm test"), Step::ask_to_run("sudo make install")];
    let ide = Ide::open(&sandbox, Agent::scripted([turn]));
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    ide.panel.send("Install it");
    assert_eq!(ide.panel.wait_for_prompt().subject, "npm test");
    assert!(!tray.wait_for_row("Auto-accept").checked);

    tray.click("Auto-accept");
    assert_eq!(answers(&ide, 0), [Answer::Allowed]);
    assert!(settings(&sandbox).contains("enabled = true"));
    tray.wait_for_row("sudo make install");
    assert!(tray.wait_for_row("Auto-accept").checked);
    tray.click("Deny");
    assert_eq!(answers(&ide, 1), [Answer::Refused]);

    wait_until("the request to leave the menu", || tray.row("Deny").is_none());
    tray.click("Auto-accept");
    desktop.wait_for_notification("Auto-accept is off");
    assert!(settings(&sandbox).contains("enabled = false"));
    ide.panel.assert_no_harm();
}

#[test]
fn turning_auto_accept_off_withdraws_its_requests() {
    let sandbox = Sandbox::new();
    sandbox.add_settings("accept.enabled = true");
    let ide = Ide::open(&sandbox, Agent::scripted([[Step::ask_to_run("sudo make install")]]));
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    ide.panel.send("Install it");
    tray.wait_for_row("Approve");
    tray.click("Auto-accept");
    tray.wait_for_row("No loop is running");
    assert_eq!(ide.panel.prompts()[0].answers, []);
}
