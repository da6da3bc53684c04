//! A project that is set up once: `perigee.toml`, several checks, and running again.

mod checks;
mod file;
mod lists;
mod repeats;
mod verify;

use perigee_testkit::{Headless, Step};
use serde_json::Value;

use crate::proof::projects::UNITTEST;
use crate::proof::{commit, scene_of};

/// The project with one failing test, and this `perigee.toml` committed.
fn scene_with(file: &str, turns: impl IntoIterator<Item = Vec<Step>>) -> Headless {
    let scene = scene_of(&UNITTEST, turns);
    scene.write("perigee.toml", file);
    commit(&scene);
    scene
}

fn check(name: &str, command: &str) -> String {
    format!("[[check]]\nname = '{name}'\nrun = '''{command}'''\n")
}

fn final_check(name: &str, command: &str) -> String {
    check(name, command) + "final = true\n"
}

/// Such as `tests passed, lint failed`.
fn statuses(checks: &Value) -> String {
    let words = |check: &Value| {
        format!("{} {}", crate::text(&check["name"]), crate::text(&check["status"]))
    };
    checks.as_array().unwrap().iter().map(words).collect::<Vec<_>>().join(", ")
}
