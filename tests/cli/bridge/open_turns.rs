//! Background work, subagents and questions of `agy acp`, in the bridge and in loops.

use std::time::Duration;

use perigee_testkit::*;
use serde_json::{Value, json};

use super::reopening;
use crate::scene::{fix, fix_after};
use crate::{text, with_agy};

const NEWEST: &str = "1.5.16";
const STALL: &str = "[loop]\nstall_seconds = 3";
const LONGER_THAN_STALL: Duration = Duration::from_secs(5);

fn subagents_work() -> Vec<Step> {
    fix_after([
        Step::start_subagent(),
        Step::busy(LONGER_THAN_STALL),
        Step::subagent_asks_to_run("make test"),
    ])
}

/// What `agy` got for its questions.
fn answers(scene: &Headless) -> Vec<Value> {
    let results = scene.agy.messages().into_iter().map(|mut message| message["result"].take());
    results.filter(|result| result["action"].is_string()).collect()
}

#[test]
fn a_loop_waits_through_silent_background_work_and_answers_a_subagent() {
    let command = fix_after([Step::background("make", LONGER_THAN_STALL)]);
    let scene = with_agy(NEWEST, [command]);
    scene.sandbox.add_settings(STALL);
    let run = scene.run(&[], "passed", 1);
    assert_eq!(run["history"][0]["note"], Value::Null, "{run:#}");

    let scene = with_agy(NEWEST, [subagents_work()]);
    scene.sandbox.add_settings(STALL);
    scene.run(&[], "passed", 1);
    assert_eq!(scene.agy.permissions(), [("make test".into(), "allow".into())]);
}

#[test]
fn the_bridge_waits_for_a_silent_subagent_and_passes_on_its_request() {
    let scene = with_agy(NEWEST, [subagents_work()]);
    scene.sandbox.add_settings(STALL);
    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    assert_eq!(editor.prompt(&session, "Go"), "Fixed.");
    assert_eq!(scene.agy.permissions(), [("make test".into(), "allow".into())]);
}

#[test]
fn a_loop_waits_neither_after_the_reply_nor_for_a_server() {
    let server = vec![Step::background_for_ever("npm run dev"), Step::say("Started.")];
    let scene = with_agy(NEWEST, [server, fix_after([Step::daemon("./watch")])]);
    scene.sandbox.add_settings("[loop]\nbackground_seconds = 1\nsettle_ms = 60000");
    let run = scene.expect(&scene.detach(&[]), "passed", 2);
    assert!(scene.agy.prompts()[1].text.contains("was ended: npm run dev"));
    assert!(text(&run["history"][1]["note"]).contains("was ended: ./watch"), "{run:#}");
}

#[test]
fn a_loops_question_is_declined_when_its_time_is_up() {
    let scene = with_agy(NEWEST, [vec![Step::question("Keep the old API?")], fix()]);
    scene.sandbox.add_settings("[loop]\nquestion_seconds = 1");
    let run = scene.run(&[], "passed", 2);
    assert_eq!(answers(&scene), [json!({"action": "decline"})]);
    assert_eq!(run["approvals"][0]["kind"], "question");
    assert_eq!(run["approvals"][0]["decided_by"], "timeout");
    let next = &scene.agy.prompts()[1].text;
    assert!(next.contains("it was skipped") && next.contains("Keep the old API?"), "{next}");
}

#[test]
fn a_person_answers_a_loops_question_with_a_note_or_skips_it() {
    let questions = ["First?", "Second?", "Third?"];
    let scene = with_agy(NEWEST, [fix_after(questions.map(Step::question))]);
    let id = scene.detach(&[]);
    let commands = [&["note", &id, "2"][..], &["note", &id, "As before"], &["deny", &id]];
    for (question, command) in questions.into_iter().zip(commands) {
        scene.cli().run_when(&id, question, |run| {
            run["status"] == "needs_you" && text(&run["activity"]).contains(question)
        });
        scene.cli().json(&[&["loop"], command].concat());
    }
    scene.expect(&id, "passed", 1);
    let expected = [
        json!({"action": "accept", "content": {"q1": "2"}}),
        json!({"action": "accept", "content": {"q1_other": "As before"}}),
        json!({"action": "decline"}),
    ];
    assert_eq!(answers(&scene), expected);
}

#[test]
fn an_editor_gets_a_question_as_a_form_or_is_told_that_the_agent_waits() {
    let scene = with_agy(NEWEST, [[Step::question("Keep the old API?"), Step::say("Kept.")]]);
    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    assert!(editor.prompt(&session, "Go").contains("Keep the old API?"));
    assert!(text(&editor.updates("notice")[0]["title"]).contains("question"));
    assert_eq!(editor.updates("tool_call_update").pop().unwrap()["status"], "failed");

    let mut editor = Editor::start(scene.cli().command(&["acp"]));
    let can = json!({"elicitation": {"form": {}}});
    editor.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": can}));
    let session = editor.open(&scene.project);
    let prompt = editor.request("session/prompt", Editor::typed(&session, "Go"));
    let form = editor.wait_for(|message| message["method"] == "elicitation/create");
    let answer = json!({"action": "accept", "content": {"q1": "1"}});
    editor.send_line(json!({"jsonrpc": "2.0", "id": form["id"], "result": answer}).to_string());
    assert_eq!(editor.answer(prompt)["result"]["stopReason"], "end_turn");
    assert_eq!(editor.said("agent_message_chunk"), "Kept.");
    assert_eq!(answers(&scene), [answer]);
}

#[test]
fn an_agy_that_confirms_a_cancel_is_not_ended_for_it() {
    let scene = with_agy(NEWEST, [[Step::run(Headless::SLEEP)], [Step::say("Back.")]]);
    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    let prompt = editor.request("session/prompt", Editor::typed(&session, "Sleep"));
    let sleeper = scene.sleeper();
    editor.notify("session/cancel", json!({"sessionId": session}));
    assert_eq!(editor.answer(prompt)["result"]["stopReason"], "cancelled");
    Headless::wait_until_gone(sleeper);
    assert_eq!(editor.prompt(&session, "Again"), "Back.");
    let prompts = scene.agy.prompts();
    assert_eq!(prompts[0].call.pid, prompts[1].call.pid);
}

#[test]
fn an_unknown_session_is_refused_and_a_loop_replaces_a_lost_one() {
    let scene = with_agy(NEWEST, [vec![Step::say("Tried.")], fix()]);
    let mut editor = scene.editor(&[]);
    for method in ["session/load", "session/resume"] {
        editor.refusal(-32002, method, reopening(&scene, "0a0a0a0a-0000-4000-8000-000000000000"));
    }
    let run = scene.run(&["--max-iterations", "1"], "max_iterations", 1);
    scene.agy.forget(&scene.agy.prompts()[0].conversation);
    scene.cli().json(&["loop", "resume", text(&run["id"]), "--more", "1"]);
    let prompts = scene.agy.prompts();
    assert_ne!(prompts[0].conversation, prompts[1].conversation);
}

#[test]
fn agy_is_told_who_drives_it_and_gets_a_persons_text_unchanged() {
    let scene = with_agy(NEWEST, [fix()]);
    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    editor.prompt(&session, " Fix it\n");
    assert_eq!(scene.agy.prompts()[0].text, " Fix it\n");
    scene.run(&["--until", "done", "--max-iterations", "1"], "max_iterations", 1);
    let messages = scene.agy.messages();
    let hellos = messages.iter().filter(|message| message["method"] == "initialize");
    let clients: Vec<_> = hellos.map(|hello| &hello["params"]["clientInfo"]).collect();
    assert_eq!(clients[0]["name"], "Test editor via perigee");
    assert_eq!(clients[0]["version"], "1");
    assert_eq!(clients.last().unwrap()["title"], "Perigee (automated loop)");
}
