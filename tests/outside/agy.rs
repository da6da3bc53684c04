//! Captures of `agy`, each with the reading that its notes give.

use std::fs;
use std::process::ExitStatus;

use perigee_antigravity::agy::print::{Ending, Event, Reader};
use perigee_antigravity::agy::{Agy, Warning, models_in, warning};
use perigee_antigravity::quota::refusal::resets_in;
use perigee_base::Code;
use perigee_testkit::*;
use serde_json::{Value, json};

use crate::{PERIGEE, shared};

fn sample(name: &str) -> String {
    fs::read_to_string(shared(&format!("samples/agy/{name}"))).unwrap()
}

struct Read {
    conversation: Option<String>,
    answer: String,
    tools: Vec<i64>,
    ending: Ending,
    reader: Reader,
}

fn read(stdout: &str, stderr: Option<&str>) -> Read {
    let mut reader = Reader::new(&Agy { path: "agy".into() }, None);
    let mut events: Vec<_> = sample(stdout).lines().flat_map(|line| reader.line(line)).collect();
    events.extend(reader.unstreamed_answer());
    let ending =
        reader.ending(&stderr.map(sample).unwrap_or_default(), Some(ExitStatus::default()));
    let mut read =
        Read { conversation: None, answer: String::new(), tools: Vec::new(), ending, reader };
    for event in events {
        match event {
            Event::Conversation(id) => read.conversation = Some(id),
            Event::Text { delta, .. } => read.answer += &delta,
            Event::Tool(step) => read.tools.push(step.index),
            Event::Ended(_) => {}
        }
    }
    read.tools.dedup();
    read
}

#[test]
fn print_modes_successes() {
    let two = read("stream-1.3.4-two-tools.jsonl", None);
    assert_eq!(
        (&*two.answer, &two.tools[..], two.ending),
        ("done\n", &[2, 4][..], Ending::Answered)
    );
    let tokens = two.reader.tokens().unwrap();
    assert_eq!((tokens.input + tokens.output, tokens.cached), (25_757, 37_737));
    let plan = read("stream-1.5.17-read-and-answer.jsonl", None);
    assert_eq!(
        (&*plan.answer, plan.tools.len(), plan.ending),
        ("# Plan\n\n- one\n- two\n", 1, Ending::Answered)
    );
    let plain = read("json-1.2.0-success.json", None);
    assert_eq!((&*plain.answer, plain.ending), ("OK\n", Ending::Answered));
    assert_eq!(read("stream-1.3.4-usage-command.jsonl", None).conversation, None);
}

#[test]
fn print_modes_failures() {
    let Ending::Quota(said) =
        read("quota-1.3.4.stdout.jsonl", Some("quota-1.3.4.stderr.txt")).ending
    else {
        panic!()
    };
    assert_eq!(resets_in(&said).unwrap().as_secs(), 8773);
    assert!(matches!(read("stream-1.5.17-denied.jsonl", None).ending, Ending::Denied(_)));
    let bad = read("json-1.2.0-bad-model.txt", None);
    assert!(
        matches!(bad.ending, Ending::Failed(it) if it.code == Code::UnknownModel)
            && bad.conversation.is_none()
    );
    let behind = read("../more/agy/stream-quota-behind-timeout.jsonl", None).ending;
    assert!(
        matches!(behind, Ending::Quota(said) if resets_in(&said).unwrap().as_secs() == 459_871)
    );
    let cut = read("timeout.stdout.json", Some("timeout.stderr.txt"));
    assert!(cut.ending == Ending::TimedOut && cut.conversation.is_some());
}

#[test]
fn models_and_warnings() {
    assert_eq!(models_in(&sample("models-2026-10.txt")).len(), 13);
    let chunks: Vec<String> =
        serde_json::from_str(&sample("acp-1.5.1-warning-chunks.json")).unwrap();
    let expected = [
        Warning::Retrying,
        Warning::Retrying,
        Warning::GaveUp,
        Warning::Quota,
        Warning::Overloaded,
    ];
    assert_eq!(chunks.iter().map(|it| warning(it).unwrap()).collect::<Vec<_>>(), expected);
}

#[test]
fn the_originals_sessions_carry_over_and_a_real_conversation_is_replayed() {
    const CONVERSATION: &str = "873edfa9-6c16-4c1d-9a58-94b7c4cfcf63";
    let scene = Headless::new(PERIGEE, Headless::STREAM, Agent::saying("Hi"));
    let (folder, database) =
        (scene.sandbox.home().join(".openab/agy-acp"), scene.agy.database(CONVERSATION));
    for needed in [&folder, &database.with_file_name("")] {
        fs::create_dir_all(needed).unwrap();
    }
    fs::write(folder.join("sessions.json"), sample("openab-sessions.json")).unwrap();
    fs::copy(shared(&format!("samples/agy/{CONVERSATION}.db")), database).unwrap();

    let mut editor = scene.editor(&[]);
    let mut load = |id: &str| {
        editor
            .call("session/load", json!({"sessionId": id, "cwd": scene.project, "mcpServers": []}))
    };
    load("6f1d2c3a-0b4e-4c55-9a10-7e2f3b4c5d61");
    assert_eq!(
        load("9b8a7c6d-5e4f-4a3b-8c2d-1e0f9a8b7c62")["models"]["currentModelId"],
        "gemini-3.8-flash-low"
    );
    assert_eq!(editor.said("user_message_chunk"), "What is 6 times 7?And what is 8 times 9?");
    assert_eq!(
        editor.said("agent_message_chunk").replace('\n', ""),
        "6 times 7 is 42.8 times 9 is 72."
    );
    assert_eq!(editor.updates("agent_thought_chunk").len(), 2);
}

/// An `agy` that answers as the captures of `agy acp` do, and notes what it is sent.
fn replaying(sandbox: &Sandbox) {
    install_player(sandbox, "replay.cjs", "samples/agy");
}

fn install_player(sandbox: &Sandbox, player: &str, captures: &str) {
    let script = format!(
        "#!/bin/sh\nexec node '{}/tests/outside/{player}' '{}' \"$@\"\n",
        env!("CARGO_MANIFEST_DIR"),
        shared(captures).display()
    );
    let draft = sandbox.root().join("draft");
    fs::write(&draft, script).unwrap();
    assert!(
        sandbox
            .command("install")
            .args(["-D", "-m", "700"])
            .arg(draft)
            .arg(sandbox.agy_path())
            .status()
            .unwrap()
            .success()
    );
}

fn sent(sandbox: &Sandbox) -> Vec<Value> {
    let lines = fs::read_to_string(sandbox.home().join("sent.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_relay_passes_real_frames_on_whole_and_in_order() {
    let sandbox = Sandbox::new();
    replaying(&sandbox);
    let mut editor = Editor::start(crate::cli(&sandbox).command(&["acp"]));
    let json = |name| serde_json::from_str::<Value>(&sample(name)).unwrap();
    assert_eq!(editor.greet(false), json("acp-1.5.12-initialize.json"));
    let opened = editor.call("session/new", json!({"cwd": sandbox.home(), "mcpServers": []}));
    assert_eq!(opened, json("acp-1.5.12-session-new.json"));
    let session = opened["sessionId"].as_str().unwrap();
    editor.wait_for(|message| message["params"]["update"]["availableCommands"].is_array());
    let before = editor.heard.len();
    editor.request("session/prompt", Editor::typed(session, "Go"));
    editor.wait_for(|message| message["params"]["update"]["status"] == "completed");

    let frames = sample("acp-1.5.14-permission-and-late-work.ndjson").replace("SESSION", session);
    let frames = frames.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let content = |message: &Value| {
        [&message["method"], &message["params"], &message["result"]].map(Value::clone)
    };
    let expected: Vec<_> =
        frames.filter(|frame| frame["dir"] == "in").map(|frame| content(&frame["msg"])).collect();
    let heard: Vec<_> = editor.heard[before..].iter().map(content).collect();
    assert_eq!(heard, expected[..heard.len()]);
    assert!(
        sent(&sandbox)
            .iter()
            .any(|it| it["id"] == "2" && it["result"]["outcome"]["optionId"] == "allow")
    );
}

#[test]
fn a_loop_sets_a_real_model_answers_a_real_request_and_waits_for_late_work() {
    let sandbox = Sandbox::new();
    replaying(&sandbox);
    sandbox.add_settings("[loop]\nsettle_ms = 100");
    let (cli, project) = (crate::cli(&sandbox), sandbox.failing_project("calendar"));
    let agent = format!("{} acp", sandbox.agy_path().display());
    let start =
        ["loop", "start", "Go", "--agent-command", &agent, "--dir", project.to_str().unwrap()];
    cli.json(
        &[&start[..], &["--model", "claude-opus-5-5-low", "--check", "test -e late"]].concat(),
    );

    let run = cli.json(&["loop", "show"]);
    assert!(run["iterations"] == 1 && run["cost"]["tokens"]["total"] == 18_882, "{run:#}");
    assert!(
        run["approvals"][0]["subject"] == "sleep 15 && echo DONE > done.txt"
            && run["approvals"][0]["state"] == "allowed"
    );
    let set: Vec<_> = sent(&sandbox)
        .iter()
        .filter_map(|it| it["params"]["value"].as_str().map(str::to_owned))
        .collect();
    assert_eq!(set[set.len() - 2..], ["claude-opus-5-5", "low"]);
}

const OPEN_TURN: &str = "acp-1.5.16-open-turn-timer.ndjson";
const QUESTION: &str = "acp-1.5.12-elicitation.ndjson";

/// A sandbox whose `agy` plays the trace, and is taken for hung after three seconds of silence.
fn playing(trace: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    install_player(&sandbox, "replay-trace.cjs", &format!("samples/agy/{trace}"));
    sandbox.add_settings("[loop]\nsettle_ms = 100\nstall_seconds = 3\nquestion_seconds = 1");
    sandbox
}

/// Returns `loop show` after one iteration.
fn one_iteration(sandbox: &Sandbox) -> Value {
    let (cli, project) = (crate::cli(sandbox), sandbox.failing_project("calendar"));
    let agent = format!("{} acp", sandbox.agy_path().display());
    let start =
        ["loop", "start", "Go", "--agent-command", &agent, "--dir", project.to_str().unwrap()];
    cli.run(&[&start[..], &["--max-iterations", "1"]].concat());
    cli.json(&["loop", "show"])
}

#[test]
fn a_real_open_turn_is_one_turn_whose_total_has_its_cache_reads_once() {
    let both_replies = "15秒のタイマーを設定しました。通知を待ちます。\n\n鳴りました";
    let run = one_iteration(&playing(OPEN_TURN));
    let iteration = &run["history"][0];
    assert!(iteration["answer"] == both_replies && iteration["note"].is_null(), "{run:#}");
    let tokens = &run["cost"]["tokens"];
    assert!(tokens["total"] == 37_823 && tokens["cached"] == 9890, "{run:#}");

    let sandbox = playing(OPEN_TURN);
    let mut editor = Editor::start(crate::cli(&sandbox).command(&["acp"]));
    editor.greet(false);
    let session = editor.open(&sandbox.home());
    assert_eq!(editor.prompt(&session, "Go"), both_replies);
}

#[test]
fn a_real_question_waits_for_a_person_and_is_never_taken_for_an_answer() {
    let sandbox = playing(QUESTION);
    let run = one_iteration(&sandbox);
    let asked = &run["approvals"][0];
    let subject = asked["subject"].as_str().unwrap_or_default();
    assert!(asked["kind"] == "question" && asked["decided_by"] == "timeout", "{run:#}");
    assert!(subject.contains("好きな色を選んでください。") && subject.contains("[3] 緑"));
    assert!(sent(&sandbox).iter().any(|it| it["id"] == "1" && it["result"]["action"] == "decline"));
    let note = run["history"][0]["note"].as_str().unwrap_or_default();
    assert!(note.contains("it was skipped") && !note.contains("still running"), "{run:#}");
    assert_eq!(run["cost"]["tokens"]["total"], 18_202);

    // This editor refuses the form, as the trace's client did.
    let mut editor = Editor::start(crate::cli(&sandbox).command(&["acp"]));
    editor.greet(true);
    let session = editor.open(&sandbox.home());
    let prompt = editor.request("session/prompt", Editor::typed(&session, "Go"));
    let form = editor.wait_for(|message| message["method"] == "elicitation/create");
    let error = json!({"code": -32601, "message": "Method not found"});
    editor.send_line(json!({"jsonrpc": "2.0", "id": form["id"], "error": error}).to_string());
    assert_eq!(editor.answer(prompt)["result"]["stopReason"], "end_turn");
    assert_eq!(editor.updates("notice")[0]["title"], "The agent has stopped to ask a question.");
}

#[test]
fn googles_own_words_for_a_suspension_are_a_warning_with_or_without_their_status() {
    let refusal = fs::read_to_string(shared("samples/trace/suspension-403.json")).unwrap();
    let refusal: Value = serde_json::from_str(&refusal).unwrap();
    let words = refusal["error"]["message"].as_str().unwrap();
    for status in ["PERMISSION_DENIED (code 403): ", ""] {
        assert_eq!(warning(&format!("\n⚠ {status}{words}\n")), Some(Warning::Suspended));
    }
}
