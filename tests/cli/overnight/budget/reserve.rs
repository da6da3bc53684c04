//! A reserve needs a fresh reading of the quota.

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::*;

use super::set_quota;
use crate::overnight::with;
use crate::scene::fix;
use crate::text;

const RESERVE: [&str; 4] = ["--reserve", "20", "--max-wait", "0"];

fn fail_readings(scene: &Headless) {
    scene.agy.set_usage(serde_json::json!({"status": "ERROR", "error": "offline"}));
}

#[test]
fn with_no_reading_or_an_old_one_nothing_is_sent_and_the_cause_is_given() {
    for has_old_reading in [false, true] {
        let scene = with([fix()]);
        if has_old_reading {
            set_quota(&scene, 0.9, 3 * 24 * 3600);
            scene.cli().json(&["quota", "--refresh"]);
            let day = |days_ago: i64| {
                let time = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
                time.to_string()[..10].to_owned()
            };
            let store = scene.sandbox.perigee_home().join("perigee.db");
            let sql = "UPDATE quota_state SET value = replace(value, ?, ?)";
            rusqlite::Connection::open(store).unwrap().execute(sql, [day(0), day(3)]).unwrap();
        }
        fail_readings(&scene);
        let run = scene.run(&RESERVE, "over_budget", 0);
        let activity = text(&run["activity"]);
        assert!(activity.contains("fresh reading") && activity.contains("offline"), "{activity}");
        assert!(run["resumable"] == true && scene.agy.prompts().is_empty());
    }
}

#[test]
fn a_run_waits_for_a_reading_and_goes_on_once_there_is_one() {
    let gate = Gate::new();
    let scene = with([vec![Step::wait(&gate), Step::say("Not yet.")], fix()]);
    scene.sandbox.add_settings("[loop]\nretry_seconds = 1");
    set_quota(&scene, 0.9, 9000);
    let id = scene.detach(&["--reserve", "20"]);
    gate.wait_until_reached();
    fail_readings(&scene);
    gate.open();
    let waiting = scene.cli().run_when(&id, "the wait", |run| run["status"] == "waiting");
    assert!(text(&waiting["activity"]).contains("fresh reading") && waiting["iterations"] == 1);
    set_quota(&scene, 0.8, 9000);
    scene.expect(&id, "passed", 2);
}
