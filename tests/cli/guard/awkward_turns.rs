//! Turns that do not go from one prompt to one Stop.

use perigee_testkit::{Gate, Generation, Step};
use serde_json::json;

use super::*;
use crate::scene::{Scene, fix_after};

#[test]
fn after_esc_the_turn_can_be_undone_and_later_edits_stay_the_users() {
    for prompts_again in [false, true] {
        let guarded = Guarded::new();
        let mut talk = guarded.conversation("c1");
        talk.prompt("Change the total");
        talk.command(BREAK_TOTAL);
        guarded.save("notes.txt", "Mine.\n");
        guarded.save("new.txt", "Mine too.\n");
        if prompts_again {
            talk.prompt("What did you do?");
            talk.command("test -e notes.txt");
            talk.stop();
        }
        assert_eq!(guarded.expect("not_checked", "Not checked")["iterations"], 1);
        assert_eq!(changed(&guarded, &[]), ["prices.py"]);
        guarded.undo_last();
        let files = ["prices.py", "notes.txt", "new.txt"].map(|name| guarded.read(name).unwrap());
        assert_eq!(files, [PRICES, "Mine.\n", "Mine too.\n"]);
    }
}

#[test]
fn a_command_that_esc_cut_short_is_the_agents_until_the_status_line_goes_idle() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Tidy up");
    talk.begin_command("rm notes.txt");
    talk.status_line(json!({ "agent_state": "idle" }));
    guarded.save("prices.py", "# Mine.\n");
    guarded.undo_last();
    assert_eq!(
        ["notes.txt", "prices.py"].map(|name| guarded.read(name).unwrap()),
        [NOTES, "# Mine.\n"]
    );
}

#[test]
fn an_agent_that_goes_on_after_an_undo_can_be_undone_again() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Add files");
    talk.write("a", "a");
    guarded.undo_last();
    talk.write("b", "b");
    talk.stop();
    guarded.undo_last();
    assert_eq!((guarded.read("a"), guarded.read("b")), (None, None));
}

#[test]
fn a_wake_belongs_to_the_turn_before_it_and_the_same_prompt_again_does_not() {
    for is_old in [false, true] {
        let guarded = Guarded::new();
        let mut talk = guarded.conversation("c1");
        talk.is_old = is_old;
        talk.prompt("Go on");
        talk.write("a", "a");
        talk.stop();
        guarded.save("notes.txt", "Mine.\n");
        talk.wake();
        talk.command("touch b");
        talk.stop();
        talk.prompt("Go on");
        talk.write("c", "c");
        talk.stop();
        let id = crate::text(&guarded.only_run()["id"]).to_owned();
        assert_eq!(changed(&guarded, &[&id, "1"]), ["a", "b"]);
        assert_eq!(changed(&guarded, &[&id, "2"]), ["c"]);
    }
}

#[test]
fn a_transcript_that_is_written_only_at_stop_still_gives_turns_and_prompts() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    (talk.is_old, talk.writes_late) = (true, true);
    for name in ["a", "b"] {
        talk.prompt(&format!("Add {name}"));
        talk.write(name, name);
        talk.stop_with("I will wait.", json!({ "fullyIdle": false }));
        talk.wake();
        talk.stop();
    }
    let run = guarded.only_run();
    let prompts: Vec<_> =
        run["history"].as_array().unwrap().iter().map(|it| &it["prompt"]).collect();
    assert_eq!(prompts, ["Add a", "Add b"]);
}

#[test]
fn a_compaction_of_the_transcript_neither_hides_a_prompt_nor_makes_one() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Go on");
    talk.write("a", &"a".repeat(300_000));
    talk.stop();
    fs::write(&talk.transcript, "").unwrap();
    talk.wake();
    talk.write("b", "b");
    talk.stop();
    fs::write(&talk.transcript, "").unwrap();
    talk.prompt("Go on");
    talk.write("c", "c");
    talk.stop();
    assert_eq!(guarded.only_run()["iterations"], 2);
}

#[test]
fn a_subagents_work_belongs_to_its_parents_turn() {
    for is_old in [false, true] {
        let guarded = Guarded::new();
        let [mut parent, mut other, mut child] =
            ["parent", "other", "child"].map(|id| guarded.conversation(id));
        (parent.is_old, child.is_old) = (is_old, is_old);
        parent.prompt("Have a subagent tidy up");
        other.prompt("What is in here?");
        let call = parent.begin_tool("invoke_subagent", json!({ "Prompt": "Tidy up" }));
        parent.end_tool(call);
        parent.stop_with("I will wait.", json!({ "fullyIdle": false }));
        child.start();
        child.command("rm notes.txt");
        child.stop();
        guarded.save("mine.txt", "Mine.\n");
        other.stop();
        parent.wake();
        parent.stop();

        let run = guarded.only_run();
        assert_eq!(
            (&run["task"], &run["iterations"]),
            (&json!("Have a subagent tidy up"), &json!(1))
        );
        assert_eq!(changed(&guarded, &[]), ["notes.txt"]);
    }
}

#[test]
fn a_turn_whose_state_the_agent_deleted_is_not_checked_and_can_be_undone() {
    let guarded = Guarded::verified(&[]);
    let mut talk = guarded.conversation("c1");
    talk.prompt("Add a");
    talk.write("a", "a");
    talk.stop();
    guarded.expect("passed", "Verified");
    talk.prompt("Change the total");
    talk.command(&format!("{BREAK_TOTAL}; rm -r \"$PERIGEE_HOME/guard\""));
    assert_eq!(talk.stop(), None);
    guarded.expect("not_checked", "Not checked");
    guarded.undo_last();
    assert_eq!(["prices.py", "a"].map(|name| guarded.read(name).unwrap()), [PRICES, "a"]);
}

#[test]
fn a_conversation_that_a_run_drives_is_not_guarded_twice() {
    let guarded = Guarded::verified(&[]);
    let mut talk = guarded.conversation("c1");
    talk.prompt("[Perigee 3f9a1c/1] Iteration 1 of 10\n\nTask: Change the total");
    talk.command(BREAK_TOTAL);
    assert_eq!(talk.stop(), None);
    assert!(guarded.runs().is_empty());

    talk.prompt("Now add a");
    talk.write("a", "a");
    talk.stop();
    assert_eq!(changed(&guarded, &[]), ["a"]);
}

#[test]
fn a_run_in_the_ide_is_known_without_its_prompt_and_other_conversations_are_guarded() {
    let gate = Gate::new();
    let scene = Scene::new(Generation::MidB, [fix_after([Step::wait(&gate)])]);
    scene.cli().json(&["guard", "on"]);
    let id = scene.detach(&[]);
    gate.wait_until_reached();
    let [mut driven, mut own] =
        ["driven", "own"].map(|id| Conversation::new(&scene.sandbox, id, &scene.project));
    (driven.is_old, driven.writes_late) = (true, true);
    for (talk, name) in [(&mut driven, "a"), (&mut own, "b")] {
        talk.prompt(&format!("Add {name}"));
        talk.write(name, name);
        talk.stop();
    }
    gate.open();
    scene.expect(&id, "passed", 1);
    let runs = scene.cli().json(&["loop", "list"]);
    let tasks: Vec<_> = runs.as_array().unwrap().iter().map(|run| &run["task"]).collect();
    assert_eq!(tasks, ["Add b", "Make the tests pass"]);
}

#[test]
fn a_command_that_neither_a_hook_nor_the_transcript_tells_of_is_the_agents() {
    let guarded = Guarded::verified(&[]);
    let mut talk = guarded.conversation("c1");
    (talk.is_old, talk.writes_late) = (true, true);
    talk.prompt("Tidy prices.py");
    talk.begin_command(BREAK_TOTAL);
    talk.model_call();
    guarded.save("notes.txt", "Mine.\n");
    assert_eq!(changed(&guarded, &[]), ["prices.py"]);
}

#[test]
fn a_turn_that_lost_its_state_and_had_no_stop_is_recorded_at_the_next_prompt() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Add a");
    talk.write("a", "a");
    talk.stop();
    talk.prompt("Add b");
    talk.write("b", "b");
    talk.begin_command("rm -r \"$PERIGEE_HOME/guard\"");
    talk.prompt("What did you do?");
    talk.stop();
    assert_eq!(guarded.only_run()["iterations"], 2);
    guarded.undo_last();
    assert_eq!(["a", "b"].map(|name| guarded.read(name).is_some()), [true, false]);
}
