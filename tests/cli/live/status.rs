//! `perigee status`.

use perigee_testkit::*;

use super::{set_low_quota, with};
use crate::scene::fix_after;

#[test]
fn it_gives_the_runs_what_waits_and_the_stored_quota_and_starts_nothing() {
    let scene = with([fix_after([Step::ask_to_run("git push origin main")])]);
    set_low_quota(&scene);
    let empty = scene.cli().run(&["status"]).stdout;
    assert!(empty.starts_with("No runs yet.") && empty.contains("not been read yet"), "{empty}");
    assert!(scene.agy.calls().is_empty());

    scene.cli().json(&["quota"]);
    let id = scene.detach(&[]);
    scene.cli().run_when(&id, "the request", |run| run["status"] == "needs_you");
    let calls = scene.agy.calls().len();
    let shown = scene.cli().run(&["status"]).stdout;
    let approve = format!("perigee loop approve {id} --always");
    for words in ["calendar: Make the tests pass", "git push origin main", &approve, "15% left"] {
        assert!(shown.contains(words), "{words}: {shown}");
    }
    let status = scene.cli().json(&["status"]);
    assert!(status["runs"][0]["id"] == id && status["quota"]["accounts"][0].is_object());
    assert_eq!(status["waiting"].as_array().unwrap().len(), 1);
    assert_eq!(status["waiting"][0]["request"]["subject"], "git push origin main");
    assert_eq!(scene.agy.calls().len(), calls);

    scene.cli().json(&["loop", "approve"]);
    scene.expect(&id, "passed", 1);
    let status = scene.cli().json(&["status"]);
    assert!(status["runs"][0]["outcome"] == "passed" && status["waiting"][0].is_null());
}
