//! Turning tracing on and off from the tray: the shadow extension, and the relaunch.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Ide, Installed, Sandbox, snapshot, wait_until};

use crate::{APP, perigee, tray_only};

#[test]
fn one_click_traces_the_ide_an_update_is_mended_and_one_click_undoes_it_all() {
    let sandbox = Sandbox::new();
    let ide = Ide::new(&sandbox);
    let before = snapshot(&ide.extensions);
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);

    tray.click("Trace the IDE");
    assert!(desktop.wait_for_notification("Tracing is on").body.contains("Reload Window"));
    tray.wait_for_row("Antigravity IDE 1.x: installed, but not loaded yet");
    ide.use_shadow(1);
    tray.wait_for_row("Antigravity IDE 1.x: traced, last call");

    tray.click("Verbose");
    wait_until("verbose", || perigee(&sandbox, &["trace", "status"])["verbose"] == true);
    wait_until("the tray to know", || desktop.notifications().len() == 2);

    ide.bundled.update("0.3.0");
    assert_eq!(ide.use_shadow(2).server_version, "0.3.0");
    let told = desktop.wait_for_notification("Antigravity was updated");
    assert!(told.body.contains("Reload Window"));
    let status = perigee(&sandbox, &["trace", "status"]);
    assert!(status["stale"] == false && status["verbose"] == true, "{status}");

    tray.click("Trace the IDE");
    desktop.wait_for_notification("Tracing is off");
    assert_eq!(snapshot(&ide.extensions), before);
}

#[test]
fn one_relaunch_gives_the_port_and_a_recorder_that_outlives_the_tray() {
    let sandbox = Sandbox::new();
    let antigravity = Installed::new(&sandbox);
    antigravity.start(&[]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    let tray = desktop.tray();

    tray.click("Relaunch behind the recorder");
    window.click("Relaunch");
    window.wait_for_text(&format!("with port {} open, behind the recorder", sandbox.port()));
    assert_eq!(antigravity.events(), ["started", "asked to quit", "quit", "started"]);
    tray.wait_for_row("Antigravity IDE 1.x: behind the recorder, no model call yet");

    window.kill_group();
    let recording = perigee(&sandbox, &["ide", "apps"])[0]["recording"].take();
    let address = recording["url"].as_str().unwrap().trim_start_matches("http://");
    std::net::TcpStream::connect(address).unwrap();
}

#[test]
fn after_an_update_to_the_hub_the_shadow_is_retired_and_the_switch_asks_for_a_relaunch() {
    let sandbox = Sandbox::new();
    let ide = Ide::new(&sandbox);
    let before = snapshot(&ide.extensions);
    perigee(&sandbox, &["trace", "install"]);
    let antigravity = Installed::new(&sandbox);
    antigravity.update_to_hub();
    antigravity.start(&[]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show"]);
    let tray = desktop.tray();
    desktop.wait_for_notification("The IDE is no longer traced");
    assert_eq!(snapshot(&ide.extensions), before);

    tray.wait_for_row("Verbose: every Cloud Code call");
    tray.click("Ways to record");
    window.wait_for_text("Asks to relaunch it behind the recorder");
    wait_until("the tray to know", || !window.text().contains("left from an older version"));
    tray.click("Trace the IDE");
    window.wait_for_text("start again without a debugging port, behind the recorder");
    assert_eq!(antigravity.events(), ["started"]);
    window.click("Relaunch");
    window.wait_for_text("without a debugging port, behind the recorder.");
    window.click("Close");
    tray.wait_for_row("Antigravity IDE 1.x: behind the recorder, no model call yet");

    tray.click("Trace the IDE");
    window.wait_for_text("no longer behind the recorder");
    assert!(desktop.notifications().iter().all(|told| !told.title.starts_with("Tracing is")));
}
