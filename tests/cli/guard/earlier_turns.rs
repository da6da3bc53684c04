//! A good turn does not hide what an earlier one has left.

use super::*;

/// Has a turn that breaks nothing.
fn add_a_file(talk: &mut Conversation, name: &str) {
    talk.prompt("Add a file");
    talk.write(name, name);
    assert_eq!(talk.stop(), None);
}

fn without_the_test_of_total() -> String {
    TESTS.replace("self.assertEqual(prices.total(10, 2), 12)", "pass")
}

#[test]
fn failures_after_a_turn_without_a_stop_need_review_until_the_check_is_green() {
    let guarded = Guarded::verified(&[]);
    let mut talk = guarded.conversation("c1");
    talk.prompt("Tidy prices.py");
    talk.command(BREAK_TOTAL);
    add_a_file(&mut talk, "a");
    let run = guarded.expect("needs_review", "");
    assert!(crate::text(&run["activity"]).contains("turn 1 was not checked"), "{run:#}");

    talk.prompt("Mend it");
    talk.command(MEND_TOTAL);
    talk.stop();
    guarded.expect("passed", "Verified: 2 tests.");
}

#[test]
fn a_test_that_was_weakened_in_a_turn_without_a_proof_needs_review() {
    for has_stop in [false, true] {
        let guarded = Guarded::verified(&["--rounds", "0"]);
        let mut talk = guarded.conversation("c1");
        talk.prompt("Tidy prices.py");
        talk.write("test_prices.py", &without_the_test_of_total());
        talk.write("prices.py", "");
        if has_stop {
            talk.stop();
        }
        talk.prompt("Mend it");
        talk.write("prices.py", &PRICES.replace("net + tax", "net - tax"));
        assert_eq!(talk.stop(), None);
        guarded.expect("needs_review", "");
    }
}

#[test]
fn a_turn_is_not_called_verified_if_no_test_passes() {
    let guarded = Guarded::verified(&[]);
    guarded.save("prices.py", "");
    add_a_file(&mut guarded.conversation("c1"), "a");
    guarded.expect("passed", "No test passes: 2 old failures.");
}

#[test]
fn a_check_after_an_undo_does_not_pass_over_an_earlier_turns_weakened_test() {
    let guarded = Guarded::verified(&[]);
    let mut talk = guarded.conversation("c1");
    talk.prompt("Tidy prices.py");
    talk.command(BREAK_TOTAL);
    talk.write("test_prices.py", &without_the_test_of_total());
    talk.stop();
    add_a_file(&mut talk, "a");
    guarded.undo_last();
    guarded.cli().run(&["loop", "check"]);
    guarded.expect("needs_review", "The remaining work passes the checks, but");
}
