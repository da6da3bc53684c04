//! A panel that shows a suspension ends the run, and gets no further click.

use perigee_testkit::*;
use serde_json::json;

use crate::hook::checked;
use crate::scene::{Scene, fix, fix_after};

const SENTENCE: &str = "This service has been disabled in this account for violation of Terms of \
                        Service. Please submit an appeal to continue using this product.";

#[test]
fn a_suspension_during_a_turn_ends_the_run_with_the_appeal_link() {
    for (generation, notice) in [
        (Generation::MidB, SuspensionNotice::ErrorRow),
        (Generation::D, SuspensionNotice::ErrorRow),
        (Generation::EarlyB, SuspensionNotice::Banner),
        (Generation::LateC, SuspensionNotice::Banner),
        (Generation::D, SuspensionNotice::WholePanel),
    ] {
        let gate = Gate::new();
        let scene = Scene::new(generation, [vec![Step::wait(&gate)], fix()]);
        let id = scene.detach(&[]);
        gate.wait_until_reached();
        scene.window.show_suspension(notice);
        gate.open();

        let run = scene.expect(&id, "failed", 1);
        assert_eq!(run["problem"]["code"], "account_suspended", "{notice:?}: {run:#}");
        assert!(run["problem"]["fix"].as_str().unwrap().contains("https://"));
        assert_eq!(scene.window.messages().len(), 1);
        scene.cli().problem("account_suspended", &["quota"]);
    }
}

#[test]
fn no_run_starts_in_a_panel_that_shows_a_suspension() {
    let scene = Scene::new(Generation::MidB, [fix()]);
    scene.window.show_suspension(SuspensionNotice::WholePanel);
    scene.cli().problem("account_suspended", &scene.start_args(&[]));
    assert_eq!(scene.window.clicks(), []);
    scene.cli().problem("account_suspended", &["quota"]);
}

#[test]
fn the_doctor_blames_the_account_and_not_the_selectors() {
    let scene = Scene::new(Generation::D, [fix()]);
    scene.window.show_suspension(SuspensionNotice::WholePanel);
    assert_eq!(checked(&scene.sandbox, "account")["state"], "failed");
    assert_eq!(checked(&scene.sandbox, "panel")["state"], "ok");
}

#[test]
fn auto_accept_does_not_retry_a_suspension() {
    let scene = Scene::new(Generation::LateC, [fix()]);
    scene.window.open_older_conversation("Lunch", "What is for lunch?", "Let me see.");
    scene.window.show_suspension(SuspensionNotice::ErrorRow);
    let window = scene.cli().json(&["ide", "status"])["windows"][0].take();
    assert_eq!(window["state"], "error");
    assert!(window["detail"].as_str().unwrap().contains(SENTENCE), "{window:#}");

    assert_eq!(scene.cli().json(&["ide", "accept", "--once"])["decisions"], json!([]));
    assert_eq!(scene.window.clicks(), []);
}

#[test]
fn googles_words_in_a_task_an_answer_a_question_or_a_title_are_no_suspension() {
    for generation in [Generation::EarlyB, Generation::D] {
        let quoting = [
            Step::think(SENTENCE),
            Step::write(&format!("{}.txt", &SENTENCE[..80]), ""),
            Step::question(SENTENCE),
            Step::say(&format!("## {SENTENCE}\n\nError\n\n{SENTENCE}")),
            Step::fail(1),
        ];
        let scene = Scene::new(generation, [fix_after(quoting)]);
        scene.sandbox.add_settings("[loop]\nquestion_seconds = 1");
        scene.window.open_older_conversation(SENTENCE, SENTENCE, SENTENCE);
        let task = format!("Handle this error: {SENTENCE}");
        let run =
            scene.cli().json(&["loop", "start", &task, "--dir", scene.project.to_str().unwrap()]);
        scene.expect(run["id"].as_str().unwrap(), "passed", 1);
    }
}
