//! The global shortcuts, pressed on the X display.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Gate, Sandbox, wait_until};

use crate::{APP, Ide, TASK, settings, titles, tray_only, wait_for_status};

const ACTIONS: &str = "Perigee actions";

#[test]
fn the_default_keys_toggle_auto_accept_copy_the_prompt_and_open_the_actions() {
    let (sandbox, gate) = (Sandbox::new(), Gate::new());
    let ide = Ide::held_at(&sandbox, &gate);
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);

    desktop.press("ctrl+alt+shift+a");
    desktop.wait_for_notification("Auto-accept is on");
    wait_until("the tick", || tray.wait_for_row("Auto-accept").checked);
    desktop.press("ctrl+alt+shift+a");
    desktop.wait_for_notification("Auto-accept is off");

    ide.start_loop_from_terminal(&sandbox);
    tray.wait_for_row("Iteration 1");
    desktop.press("ctrl+alt+shift+c");
    desktop.wait_for_notification("Continuation prompt copied");
    assert!(desktop.clipboard().contains(TASK));

    let choose = |typed: &str, key: &str| {
        desktop.press("ctrl+alt+shift+l");
        desktop.wait_for_window(ACTIONS);
        desktop.type_text(typed);
        desktop.press(key);
        wait_until("the actions to close", || desktop.window(ACTIONS).is_none());
    };
    choose("pause", "Escape");
    choose("cancel", "Return");
    // The next menu opens while the agent is still being stopped.
    choose("logs", "Return");
    desktop.wait_for_window("Perigee");
    wait_for_status(&sandbox, "cancelled");
}

#[test]
fn keys_are_rebound_and_turned_off_in_the_window() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "settings"]);
    let accept = "//*[@aria-label='Auto-accept on or off']";

    window.click_within(accept, "Change the keys");
    window.wait_for_text("Press the new keys");
    desktop.press("k");
    window.wait_for_text("would get in the way of typing");
    window.click_within(accept, "Change the keys");
    window.wait_for_text("Press the new keys");
    desktop.press("ctrl+alt+k");
    window.wait_for_text("Reset");
    assert!(settings(&sandbox).contains(r#"accept = "Ctrl+Alt+K""#));
    window.click_within("//*[@aria-label='Copy the continuation prompt']", "Turn off");
    window.wait_for_text("Off");

    // The old keys now reach the window like any others.
    window.eval("addEventListener('keydown', (key) => (window.keys ??= []).push(key.code))");
    desktop.press("ctrl+alt+shift+a");
    desktop.press("ctrl+alt+shift+c");
    wait_until("both keys", || {
        window.eval("['KeyA', 'KeyC'].every((it) => window.keys?.includes(it))") == true
    });
    desktop.press("ctrl+alt+k");
    desktop.wait_for_notification("Auto-accept is on");
    assert_eq!(titles(&desktop), ["Auto-accept is on"]);
}

#[test]
fn a_misspelt_or_taken_shortcut_is_reported_and_the_rest_work() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let (_app, _tray) = tray_only(&desktop);
    // The window manager holds Alt+F4.
    sandbox.add_settings(
        "[shortcuts]\nmenu = 'Ctrl+Banana'\naccept = 'ctrl + f9'\ncopy_prompt = 'Alt+F4'",
    );

    wait_until("two reports", || desktop.notifications().len() == 2);
    let reports = format!("{:?}", desktop.notifications());
    assert!(reports.contains("Ctrl+Banana is not a list of keys"), "{reports}");
    assert!(reports.contains("Alt+F4 is taken"), "{reports}");
    desktop.press("ctrl+F9");
    desktop.wait_for_notification("Auto-accept is on");
}
