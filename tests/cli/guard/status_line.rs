//! The status line shows no verdict that is about other files or an earlier turn.

use serde_json::json;

use super::*;

fn after_a_verified_turn(guarded: &Guarded) -> Conversation<'_> {
    let mut talk = guarded.conversation("c1");
    talk.prompt("Add a");
    talk.write("a", "a");
    talk.stop();
    assert_eq!(talk.status_line(json!({})), "Verified: 2 tests");
    talk
}

#[test]
fn a_verdict_goes_with_an_undo() {
    let guarded = Guarded::verified(&[]);
    let talk = after_a_verified_turn(&guarded);
    guarded.undo_last();
    assert_eq!(talk.status_line(json!({})), "");
}

#[test]
fn a_verdict_is_not_shown_for_a_turn_that_no_hook_has_heard_of() {
    let guarded = Guarded::verified(&[]);
    let mut talk = after_a_verified_turn(&guarded);
    guarded.cli().json(&["guard", "off"]);
    talk.prompt("Change the total");
    talk.command(BREAK_TOTAL);
    assert_eq!(talk.status_line(json!({})), "");
    guarded.cli().json(&["guard", "on"]);
    assert_eq!(talk.status_line(json!({})), "Not checked");
}

#[test]
fn a_turn_whose_first_checkpoint_fails_says_that_it_has_no_undo() {
    let guarded = Guarded::new();
    let data = guarded.sandbox.perigee_home();
    fs::write(data.join("checkpoints"), "").unwrap();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Add a");
    assert_eq!(talk.status_line(json!({})), "No undo for this turn: run perigee doctor");
    fs::remove_file(data.join("hook-failures.json")).unwrap();
}
