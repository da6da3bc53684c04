//! Each uses one part of Perigee until the time is up, and holds it to what it acknowledged.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use perigee_testkit::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::soak::Soak;

const ITERATIONS: u32 = 4;

/// A run's agent gets one step further in each iteration. An editor's only answers.
pub fn turn(prompt: &str) -> Vec<Step> {
    let number = prompt.split_once("] Iteration ").and_then(|(_, rest)| rest.split(' ').next());
    let work = number
        .map(|number| [Step::ask_to_run("make test"), Step::write(&format!("done/{number}"), "x")]);
    work.into_iter()
        .flatten()
        .chain([Step::busy(Duration::from_millis(300)), Step::say("Done so far.")])
        .collect()
}

/// `None` if the command failed, as it may while the store cannot be used.
fn attempt(soak: &Soak, arguments: &[&str]) -> Option<Value> {
    let finished = soak.scene.cli().run(&[&["--json"], arguments].concat());
    let printed: Value =
        serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"));
    assert!(finished.code == Some(0) || printed["error"]["fix"].is_string(), "{finished:?}");
    (finished.code == Some(0)).then_some(printed)
}

/// One run after another, each with notes and kills, and undone at its end.
pub fn run_loops(soak: &Soak, project: &Path, agent: &str) {
    let (dir, check) =
        (project.to_str().expect("text"), format!("ls done; test -e done/{ITERATIONS}"));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[agent.as_bytes()[0]; 32]);
    let (mut runs, mut kills, mut failures, mut all_notes) = (0, 0, 0, 0);
    while soak.goes_on() {
        let start = [
            "loop",
            "start",
            "Go on",
            "--dir",
            dir,
            "--agent",
            agent,
            "--check",
            &check,
            "--if-passing",
            "go-on",
        ];
        let spawn = |arguments: &[&str]| {
            soak.scene
                .cli()
                .command(arguments)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .expect("perigee")
        };
        let newest = || {
            let all = wait_for("the list", || attempt(soak, &["loop", "list"]));
            all.as_array()
                .and_then(|all| all.iter().find(|run| run["dir"] == dir))
                .map(|run| run["id"].clone())
        };
        let (before, mut runner) = (newest(), spawn(&start));
        let begun = wait_for("the run", || {
            let has_ended = runner.try_wait().expect("its state").is_some();
            Some(newest().filter(|id| Some(id) != before.as_ref()))
                .filter(|id| id.is_some() || has_ended)
        });
        let Some(Value::String(id)) = begun else { continue };

        let mut notes = Vec::new();
        let run = wait_for_end(soak, &id, |run| {
            let note = format!("Note {}", random.random::<u32>());
            notes.extend(attempt(soak, &["loop", "note", &id, &note]).map(|_| note));
            if runner.try_wait().expect("its state").is_some() {
                failures += u32::from(run["resumable"] == true);
                runner = spawn(&["loop", "resume", &id]);
            } else if random.random_range(0..6) == 0 {
                kills += u32::from(runner.kill().and_then(|()| runner.wait()).is_ok());
            }
        });
        runner.wait().expect("its end");
        let kept: Vec<_> =
            run["notes"].as_array().expect("notes").iter().map(|note| &note["text"]).collect();
        assert!(notes.iter().all(|note| kept.contains(&&json!(note))), "a note is lost: {run:#}");
        wait_for("the undo", || attempt(soak, &["loop", "undo", &id, "--to", "0", "--yes"]));
        assert!(!project.join("done").exists(), "run {id} is not undone");
        (runs, all_notes) = (runs + 1, all_notes + notes.len());
    }
    println!(
        "Loops with {agent}: {runs} passed and were undone, after {kills} kills and {failures} resumed failures; {all_notes} notes, all kept"
    );
}

/// Calls `meanwhile` once a second until the run has passed. Only a failure can be resumed.
fn wait_for_end(soak: &Soak, id: &str, mut meanwhile: impl FnMut(&Value)) -> Value {
    for _ in 0..300 {
        sleep(Duration::from_secs(1));
        let Some(run) = attempt(soak, &["loop", "show", id]) else { continue };
        if run["outcome"] == "passed" {
            return run;
        }
        assert!(run["outcome"].is_null() || run["resumable"] == true, "{run:#}");
        meanwhile(&run);
    }
    panic!("run {id} does not end: {:#?}", attempt(soak, &["loop", "show", id]));
}

/// Every call must get its answer. Only one that met a full disk may be missing from the trace.
pub fn call_models(soak: &Soak) {
    let server = ModelServer::start();
    server.serve(|call, wire| {
        wire.send(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", call.body.len()))
            .send(&call.body);
    });
    let cli = soak.scene.cli();
    let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &server.url())]);
    soak.recorder.store(traced.pid(), Ordering::Relaxed);
    let (mut sent, mut owed) = (0_u64, BTreeSet::new());
    while soak.goes_on() {
        let faults = soak.disk_faults.load(Ordering::Relaxed);
        let body = json!({"number": sent, "request": {"contents": [{"parts": [{"text": format!("{sent} ").repeat(500)}]}]}}).to_string();
        let answer = traced
            .connect()
            .post("/v1internal:generateContent", &body)
            .message()
            .expect("an answer");
        assert!(answer.body == body.as_bytes(), "call {sent} was changed");
        sleep(Duration::from_millis(250));
        owed.extend(
            (faults.is_multiple_of(2) && faults == soak.disk_faults.load(Ordering::Relaxed))
                .then_some(sent),
        );
        sent += 1;
    }
    let Recorded { calls, stderr } = traced.finish();
    let recorded: BTreeSet<_> =
        calls.iter().filter_map(|call| call["request"]["number"].as_u64()).collect();
    assert!(owed.is_subset(&recorded), "not recorded: {:?}", owed.difference(&recorded));
    assert!(recorded.len() as u64 == sent || stderr.contains("missing from the trace"), "{stderr}");
    println!(
        "Model calls: {sent} sent, all answered unchanged; {} recorded, and the gaps were told",
        recorded.len()
    );
}

/// Prompts in one session after another, and at the end loads them all.
pub fn edit(soak: &Soak) {
    let open = || {
        let editor = soak.scene.editor(&[]);
        soak.bridge.store(editor.pid(), Ordering::Relaxed);
        editor
    };
    let (mut editor, mut sessions, mut kills) = (open(), Vec::new(), 0);
    while soak.goes_on() {
        let session = editor.open(&soak.scene.project);
        for _ in 0..8 {
            assert_eq!(editor.prompt(&session, "Hello"), "Done so far.");
            sleep(Duration::from_millis(700));
        }
        if soak.is_early() {
            editor = open();
            kills += 1;
        } else {
            editor.call("session/close", json!({"sessionId": session}));
        }
        sessions.push(session);
    }
    let mut editor = open();
    for session in &sessions {
        editor.call(
            "session/load",
            json!({"sessionId": session, "cwd": soak.scene.project, "mcpServers": []}),
        );
    }
    assert_eq!(editor.updates("user_message_chunk").len(), 8 * sessions.len());
    println!(
        "The bridge: killed {kills} times; {} sessions of 8 prompts, all replayed whole",
        sessions.len()
    );
}

/// Whatever happens, the hook exits with 0 and prints JSON.
pub fn call_hooks(soak: &Soak) {
    let mut count = 0;
    while soak.goes_on() {
        let mut hook = soak.scene.cli().command(&["hook", "pre-invocation"]);
        let mut hook = hook
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("the hook");
        let input =
            json!({"conversationId": format!("c{}", count / 10), "invocationNum": count % 10});
        let _ = hook.stdin.take().expect("its input").write_all(input.to_string().as_bytes());
        let output = hook.wait_with_output().expect("its answer");
        assert!(
            output.status.success() && serde_json::from_slice::<Value>(&output.stdout).is_ok(),
            "{output:?}"
        );
        sleep(Duration::from_millis(500));
        count += 1;
    }
    println!("The hook: {count} calls, all answered");
}
