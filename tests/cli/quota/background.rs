//! When `agy -p /usage` may run, and what is said when nothing else keeps the quota fresh.

use super::*;
use crate::hook::{printed, pushed};
use crate::scene::fix;
use crate::{text, with_agy};

#[test]
fn neither_a_watch_nor_a_hooks_refresh_asks_agy_unless_the_setting_is_on() {
    let sandbox = Sandbox::new();
    let agy = agy_with(&sandbox, 0.5);
    assert_eq!(cli(&sandbox).run(IF_STALE).code, Some(0));
    let first_line = || {
        let mut watch = cli(&sandbox).command(&["quota", "--watch", "--json"]);
        let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(watch.stdout.take().unwrap()).lines().next();
        watch.kill().unwrap();
        watch.wait().unwrap();
        serde_json::from_str::<Value>(&line.unwrap().unwrap()).unwrap()
    };
    assert!(text(&first_line()["advice"]).contains("perigee plugin install"));
    assert_eq!(agy.calls(), [""; 0]);

    sandbox.add_settings(ASK_IN_BACKGROUND);
    let report = first_line();
    assert_eq!(gist(&report), json!(["usage", {"gemini": 0.5}]));
    assert_eq!(report["advice"], Value::Null);
}

#[test]
fn a_run_without_a_reserve_does_not_ask_agy() {
    let scene = with_agy(Headless::NATIVE, [fix()]);
    scene.agy.set_usage(usage(&[("gemini-5h", 0.5, FAR)]));
    scene.run(&[], "passed", 1);
    let cache = std::fs::read_to_string(scene.sandbox.perigee_home().join("cache/quota.json"));
    assert!(!cache.unwrap_or_default().contains("gemini-5h"));
    assert_eq!(gist(&scene.cli().json(&["quota"])), json!(["usage", {"gemini": 0.5}]));
}

#[test]
fn the_advice_names_what_is_missing_and_goes_once_the_status_line_reports() {
    let sandbox = Sandbox::new();
    agy_with(&sandbox, 0.5);
    let cli = cli(&sandbox);
    let shown = cli.run(&["quota"]);
    assert!(shown.stderr.contains("perigee plugin install") && shown.stdout.contains("50% left"));
    cli.json(&["plugin", "install"]);
    assert!(text(&cli.json(&["quota"])["advice"]).contains("use agy in a terminal"));
    wait_until("the status line's reading", || {
        printed(cli.command(&["statusline"]), pushed(0.4));
        cli.json(&["quota"])["source"] == "status_line"
    });
    assert_eq!(cli.json(&["quota"])["advice"], Value::Null);
}
