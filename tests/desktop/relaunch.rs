//! Reaching Antigravity: the relaunch, "Keep CDP on" and "Debug CDP".

use std::fs;

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Agent, Installed, Sandbox, Step, wait_until};

use crate::{APP, Ide, tray_only};

#[test]
fn a_relaunch_happens_only_once_it_is_confirmed() {
    let sandbox = Sandbox::new();
    let antigravity = Installed::new(&sandbox);
    antigravity.start(&[]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &[]);
    let tray = desktop.tray();

    window.click("Enable CDP and relaunch…");
    window.wait_for_text("any program on this computer");
    window.wait_for_text("whether an agent is busy");
    window.click("Cancel");
    tray.click("Enable CDP and relaunch");
    window.wait_for_text("any program on this computer");
    assert_eq!(antigravity.events(), ["started"]);

    window.click("Relaunch");
    window.wait_for_text(&format!("with port {} open", sandbox.port()));
    assert_eq!(antigravity.events(), ["started", "asked to quit", "quit", "started"]);
    assert_eq!(antigravity.arguments(), [format!("--remote-debugging-port={}", sandbox.port())]);
    window.click("Close");
    window.wait_for_text(&format!("Port {} is open", sandbox.port()));

    tray.click("Relaunch without the port");
    window.click("Relaunch");
    window.wait_for_text("without a debugging port");
    wait_until("a start without the port", || antigravity.arguments().is_empty());
}

#[test]
fn keep_cdp_on_is_set_and_undone_from_the_menu() {
    let sandbox = Sandbox::new();
    let argv = Installed::new(&sandbox).argv_file();
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);

    tray.click("Keep CDP on");
    desktop.wait_for_notification("CDP stays on");
    assert!(fs::read_to_string(&argv).unwrap().contains("remote-debugging-port"));
    wait_until("the tick", || tray.wait_for_row("Keep CDP on").checked);
    tray.click("Keep CDP on");
    wait_until("argv.json to be as it was", || !argv.exists());
}

#[test]
fn debug_cdp_shows_what_each_panel_shows() {
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::scripted([[Step::ask_to_run("make clean")]]));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    desktop.tray().click("Debug CDP");
    window.wait_for_text("calendar - Antigravity IDE");
    window.wait_for_text("Idle");
    ide.panel.send("Tidy up");
    window.wait_for_text("Awaits approval");
    window.wait_for_text("make clean");
}
