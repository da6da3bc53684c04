//! The quota in the tray and the window, fed by a stand-in server and a stand-in `agy`.

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::desktop::Desktop;
use perigee_testkit::quota::{LanguageServer, ScriptedAgy, summary, usage, user_status};
use perigee_testkit::{Sandbox, snapshot, wait_for, wait_until};

use crate::{APP, perigee, settings, titles, tray_only};

const SUMMARY: &str = "RetrieveUserQuotaSummary";
const ASK_IN_BACKGROUND: &str = "[quota]\nask_agy_in_background = true";

fn in_hours(hours: i64) -> String {
    (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%FT%TZ").to_string()
}

#[test]
fn a_servers_quota_is_in_the_menu_and_the_icon_and_each_alert_comes_once() {
    let (sandbox, reset) = (Sandbox::new(), in_hours(72));
    let server = LanguageServer::of_app(&sandbox);
    server.answer("GetUserStatus", user_status("ann@example.com", &[]));
    server.answer(SUMMARY, summary(&[("gemini-weekly", 0.41, &reset), ("3p-weekly", 0.9, &reset)]));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "quota"]);
    let tray = desktop.tray();

    tray.wait_for_row("Gemini, week: 41% left, resets ");
    window.wait_for_text("ann@example.com");
    window.wait_for_text("90% left");
    wait_until("the tooltip", || tray.tooltip().contains("Gemini, week: 41% left"));
    let at_41 = tray.icon();

    let read = |left: f64, reset: &str, row: &str| {
        server.answer(SUMMARY, summary(&[("gemini-weekly", left, reset)]));
        window.click("Refresh");
        tray.wait_for_row(row);
    };
    read(0.15, &reset, "Gemini, week: 15% left");
    wait_until("the warning", || titles(&desktop).len() == 1);
    assert_ne!(tray.icon(), at_41);
    read(0.1, &reset, "Gemini, week: 10% left");
    read(1.0, &in_hours(168), "Gemini, week: 100% left");
    desktop.wait_for_notification("back");
    assert_eq!(titles(&desktop), ["Gemini quota is low", "Gemini quota is back"]);
}

#[test]
fn with_only_agy_installed_the_view_says_what_would_help_and_refresh_asks_it() {
    let sandbox = Sandbox::new();
    let agy = ScriptedAgy::install(&sandbox, "1.5.14");
    agy.answer("usage", usage(&[("gemini-5h", 0.73, &in_hours(3))]));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "quota"]);
    window.wait_for_text("Nothing keeps the quota up to date");
    assert_eq!(agy.usage_calls(), 0);
    window.click("Refresh");
    window.wait_for_text("73% left");
    assert_eq!(agy.usage_calls(), 1);
}

#[test]
fn a_suspension_is_told_once_and_shown_until_the_user_says_that_it_is_lifted() {
    const LINK: &str = "https://example.com/appeal";
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_hub(&sandbox);
    server.answer(SUMMARY, summary(&[("gemini-weekly", 0.41, &in_hours(72))]));
    let violation = serde_json::json!({"authResult": {"tosViolation": {"appealUrl": LINK}}});
    server.answer("GetAuthStatus", violation);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "quota"]);
    assert!(desktop.wait_for_notification("suspended").body.contains(LINK));
    desktop.tray().wait_for_row("Google has suspended");
    window.wait_for_text(LINK);

    server.answer(SUMMARY, summary(&[("gemini-weekly", 0.4, &in_hours(72))]));
    window.click("Refresh");
    window.wait_for_text("40% left");
    window.click("Open the appeal form");
    wait_until("the browser", || desktop.opened() == [LINK]);
    server.answer("GetAuthStatus", "{}");
    window.click("It has been lifted");
    wait_until("the notice to go", || !window.text().contains("suspended"));
    assert_eq!(titles(&desktop).len(), 1);
}

#[test]
fn with_the_setting_on_the_tray_asks_agy() {
    let sandbox = Sandbox::new();
    sandbox.add_settings(ASK_IN_BACKGROUND);
    let agy = ScriptedAgy::install(&sandbox, "1.5.14");
    agy.answer("usage", usage(&[("gemini-5h", 0.73, &in_hours(3))]));
    let desktop = Desktop::start(&sandbox);
    let (_app, tray) = tray_only(&desktop);
    tray.wait_for_row("Gemini, 5 hours: 73% left");
    assert_eq!((agy.usage_calls(), agy.faults()), (1, vec![]));
}

#[test]
fn quitting_ends_an_agy_that_is_being_asked() {
    let sandbox = Sandbox::new();
    sandbox.add_settings(ASK_IN_BACKGROUND);
    let agy = ScriptedAgy::install(&sandbox, "1.5.14");
    agy.hold();
    let desktop = Desktop::start(&sandbox);
    let (mut app, tray) = tray_only(&desktop);
    let asked = wait_for("agy", || agy.process_ids().first().copied());
    tray.click("Quit Perigee");
    assert!(app.wait_for_exit());
    wait_until("agy to end", || {
        let state = std::fs::read_to_string(format!("/proc/{asked}/stat")).unwrap_or_default();
        state.is_empty() || state.contains(") Z ")
    });
}

#[test]
fn the_plugin_is_turned_on_and_off_in_the_menu_and_its_threshold_set_in_the_window() {
    let sandbox = Sandbox::new();
    let gemini = sandbox.home().join(".gemini");
    std::fs::create_dir(&gemini).unwrap();
    let before = snapshot(&gemini);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "quota"]);
    let tray = desktop.tray();

    tray.click("Use the plugin");
    desktop.wait_for_notification("The plugin is on");
    assert_eq!(perigee(&sandbox, &["plugin", "status"])["installed"], true);
    window.click("Change");
    window.fill("threshold", "35");
    window.click_within("//nav", "Quota");
    window.wait_for_text("Warnings at 35% left");
    assert!(settings(&sandbox).contains("\nthreshold = 35"));

    tray.click("Use the plugin");
    desktop.wait_for_notification("The plugin is off");
    assert_eq!(snapshot(&gemini), before);
}
