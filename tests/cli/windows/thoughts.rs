//! What the agent thinks is read from the panel, apart from what it says.

use std::fs;

use perigee_testkit::*;

use crate::scene::{Scene, fix_after};

fn log_of(scene: &Scene) -> String {
    let files = fs::read_dir(scene.sandbox.perigee_home().join("logs")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn a_thought_in_the_panel_reaches_the_debug_log_once() {
    for generation in [Generation::A, Generation::LateC] {
        let gate = Gate::new();
        let turn = fix_after([Step::think("Centuries differ."), Step::wait(&gate)]);
        let scene = Scene::new(generation, [turn]);
        let mut start = scene.cli().command(&scene.start_args(&["--detach", "--json"]));
        let started = start.env("PERIGEE_LOG", "debug").output().unwrap();
        let run: serde_json::Value = serde_json::from_slice(&started.stdout).unwrap();

        wait_until("the thought in the log", || log_of(&scene).contains("Centuries differ."));
        gate.open();
        scene.expect(run["id"].as_str().unwrap(), "passed", 1);
        assert_eq!(log_of(&scene).matches("thinks:").count(), 1, "{generation:?}");
    }
}
