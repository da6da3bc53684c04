//! A run, followed and controlled from the tray and the Runs view.

use std::process::Stdio;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{
    Agent, Gate, RIGHT_FIX, SOURCE_FILE, Sandbox, Step, WRONG_FIX, WRONG_FIX_FAILURE, wait_until,
};

use crate::{APP, Ide, PERIGEE, TASK, titles, tray_only, wait_for_status};

#[test]
fn the_wizard_starts_a_run_that_the_tray_follows_to_its_outcome() {
    let sandbox = Sandbox::new();
    let second = Gate::new();
    let agent = Agent::scripted([
        vec![Step::write(SOURCE_FILE, WRONG_FIX), Step::say("Centuries are common.")],
        vec![Step::wait(&second), Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("Not 2000.")],
    ]);
    let ide = Ide::open(&sandbox, agent);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    let tray = desktop.tray();
    tray.wait_for_row("No loop is running");
    let idle = tray.icon();

    window.start_loop(&ide.project, TASK);
    assert_eq!(tray.wait_for_row("Iteration 2").label, "Iteration 2 of 10 · calendar");
    assert_eq!(tray.tooltip(), "Perigee: Iteration 2 of 10");
    assert_ne!(tray.icon(), idle);
    window.wait_for_text("Iteration 2 of 10");
    window.click_at("//button[strong='Iteration 1']");
    window.wait_for_text("Centuries are common.");
    window.wait_for_text(WRONG_FIX_FAILURE);

    second.open();
    desktop.wait_for_notification("Passed");
    window.wait_for_text("Not 2000.");
    tray.wait_for_row("Last run: Passed");
    assert_eq!(tray.icon(), idle);
    assert_eq!(titles(&desktop), ["Passed · calendar"]);
    ide.panel.assert_no_harm();
}

/// `click` presses the control with that name.
fn check_pause_resume_cancel(sandbox: &Sandbox, ide: &Ide, gate: &Gate, click: impl Fn(&str)) {
    gate.wait_until_reached();
    for (control, status) in [("Pause", "paused"), ("Resume", "running"), ("Cancel", "cancelled")] {
        click(control);
        wait_for_status(sandbox, status);
    }
    wait_until("the agent to be stopped", || ide.panel.stops() == 1);
    assert_eq!(ide.panel.messages().len(), 1);
}

#[test]
fn the_tray_pauses_resumes_and_cancels() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    ide.start_loop_from_terminal(&sandbox);
    check_pause_resume_cancel(&sandbox, &ide, &gate, |control| tray.click(control));
    desktop.wait_for_notification("Cancelled");
    assert_eq!(titles(&desktop), ["Cancelled · calendar"]);
}

#[test]
fn the_runs_view_pauses_resumes_cancels_and_copies_the_prompt() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "runs"]);
    ide.start_loop_from_terminal(&sandbox);
    check_pause_resume_cancel(&sandbox, &ide, &gate, |control| window.click(control));
    window.click("Copy prompt");
    wait_until("the prompt on the clipboard", || desktop.clipboard().contains(TASK));
}

#[test]
fn a_run_survives_a_kill_of_the_trays_process_group() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    window.start_loop(&ide.project, TASK);
    gate.wait_until_reached();

    window.kill_group();
    wait_until("the tray to die", || desktop.trays().is_empty());
    gate.open();
    wait_for_status(&sandbox, "passed");

    // To the next tray that outcome is old news.
    let _app = desktop.launch(APP, &["--show"]);
    desktop.tray().wait_for_row("Last run: Passed");
    desktop.tray().click("Copy the continuation prompt");
    desktop.wait_for_notification("copied");
    assert_eq!(titles(&desktop), ["Continuation prompt copied"]);
}

#[test]
fn a_run_whose_process_is_killed_is_told_and_can_be_resumed() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    sandbox.add_settings("[loop]\non_event = 'cat >> events'");
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    let mut command = sandbox.command(PERIGEE);
    command.args(["loop", "start", TASK]).current_dir(&ide.project).stderr(Stdio::null());
    let mut run = command.spawn().unwrap();
    gate.wait_until_reached();
    tray.wait_for_row("Iteration 1");

    run.kill().unwrap();
    run.wait().unwrap();
    desktop.wait_for_notification("Interrupted");
    wait_until("on_event to hear of it", || {
        let events = std::fs::read_to_string(sandbox.home().join("events")).unwrap_or_default();
        events.contains(r#""event":"interrupted""#)
    });
    tray.click("Resume");
    gate.open();
    desktop.wait_for_notification("Passed");
    assert_eq!(ide.panel.messages().len(), 1);

    wait_until("a click on the notification to open the window", || {
        desktop.click_newest_notification();
        desktop.window("Perigee").is_some()
    });
}

#[test]
fn markup_from_the_user_the_agent_and_the_check_stays_text() {
    const MARKUP: &str = "<img id=foreign src=x><b id=foreign>R&amp;D</b>";
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::saying(&format!("Answer `{MARKUP}`")));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    window.fill_wizard(&ide.project, &format!("Task {MARKUP}"));
    window.fill("check", &format!("printf 'Output %s' '{MARKUP}'; false"));
    window.fill("iterations", "1");
    window.click("Start");

    desktop.wait_for_notification("Out of iterations");
    for source in ["Task", "Answer", "Output"] {
        window.wait_for_text(&format!("{source} {MARKUP}"));
    }
    assert_eq!(window.eval("document.querySelectorAll('#foreign').length"), 0);
}

#[test]
fn the_window_and_the_notification_mask_the_secrets_of_a_run() {
    const SECRET: &str = "marigold-77";
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::saying(&format!("BLOCKED: {SECRET} is refused")));
    std::fs::write(ide.project.join(".env"), format!("MAIL_PASSWORD={SECRET}")).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    window.start_loop(&ide.project, &format!("Log in with {SECRET}"));

    assert!(desktop.wait_for_notification("Blocked").body.contains("[REDACTED] is refused"));
    window.wait_for_text("Log in with [REDACTED]");
    assert!(!window.text().contains(SECRET));
}

#[test]
fn run_the_check_shows_what_the_newest_runs_check_prints_now() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "log"]);
    ide.start_loop_from_terminal(&sandbox);
    desktop.tray().wait_for_row("Iteration 1");
    std::fs::write(ide.project.join(SOURCE_FILE), WRONG_FIX).unwrap();
    desktop.tray().click("Run the check");
    window.wait_for_text(WRONG_FIX_FAILURE);
}
