//! What the guard adds to a tool call and to a turn's start, with a short and a long transcript.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use perigee_testkit::{Cli, Headless};
use serde_json::{Value, json};

use crate::checkpoints::{FILES, large_repository, timed};
use crate::hook::{cpu_ms_beside_true, holding};
use crate::{built, median, verdict};

const TURNS: usize = 11;
/// Of a kilobyte each.
const LONG_TRANSCRIPT_ROWS: u32 = 50_000;

struct Conversation<'a> {
    scene: &'a Headless,
    id: String,
    transcript: PathBuf,
    steps: u32,
}

pub fn measure() -> bool {
    let scene = large_repository();
    let cli = Cli::new(&scene.sandbox, built("../perigee"));
    cli.json(&["guard", "on"]);
    let mut short = Conversation::new(&scene, "short", 0);
    let mut long = Conversation::new(&scene, "long", LONG_TRANSCRIPT_ROWS);
    let very_first = short.take_turn();
    long.take_turn();

    let mut times = [const { Vec::new() }; 4];
    for number in 0..TURNS {
        times[0].push(timed(|| scene.git("status")).0);
        times[1].push(Conversation::new(&scene, &format!("new-{number}"), 0).take_turn());
        times[2].push(short.take_turn());
        times[3].push(long.take_turn());
    }
    let [git, first, later, after_long] = times.map(|mut times| median(&mut times));
    // A hook that had failed would have been quick for the wrong reason.
    assert_eq!(cli.json(&["loop", "list"]).as_array().map(Vec::len), Some(TURNS + 2));

    long.start_turn();
    let input = long.input(long.tool_call());
    let mut hook = cli.command(&["hook", "post-tool-use"]);
    let (tool_call, floor) = cpu_ms_beside_true(&scene.sandbox, &mut hook, &input);

    cli.json(&["guard", "policy", "on"]);
    let mut hook = cli.command(&["hook", "pre-tool-use"]);
    let (seat_belt, belts_floor) = cpu_ms_beside_true(&scene.sandbox, &mut hook, &input);
    let pushing = json!({ "name": "run_command", "args": { "CommandLine": "git push --force" } });
    hook.stdin(long.input(json!({ "toolCall": pushing, "stepIdx": 1 }))).stdout(Stdio::piped());
    let answer = hook.output().expect("the hook").stdout;
    assert!(String::from_utf8_lossy(&answer).contains("force_ask"));
    assert!(!scene.sandbox.perigee_home().join("hook-failures.json").exists());

    println!(
        "The guard on {FILES} files. The project's very first turn began in {very_first:.0} ms"
    );
    println!("  git status {git:.0} ms; the start of a conversation's first turn {first:.0} ms");
    println!(
        "  of a later one {later:.0} ms, and with a long transcript {after_long:.0} ms (medians)"
    );
    println!("  a tool call takes {tool_call:.2} ms of CPU, and `true` {floor:.2} ms");
    println!("  the seat belt takes {seat_belt:.2} ms, and `true` {belts_floor:.2} ms");
    let verdicts = [
        verdict("a tool call, to `true`", tool_call / floor, 5.0),
        verdict("the seat belt, to `true`", seat_belt / belts_floor, 5.0),
        verdict("a first turn's start, to git status", first / git, 2.0),
        verdict("a later turn's start, to git status", later / git, 2.0),
        verdict("the same with a long transcript", after_long / git, 2.0),
    ];
    !verdicts.contains(&false)
}

impl<'a> Conversation<'a> {
    fn new(scene: &'a Headless, id: &str, rows: u32) -> Self {
        let transcript = scene.sandbox.home().join(format!("{id}.jsonl"));
        let row = |step| {
            let row = json!({ "step_index": step, "type": "PLANNER_RESPONSE", "content": "word ".repeat(200) });
            format!("{row}\n")
        };
        fs::write(&transcript, (0..rows).map(row).collect::<String>()).expect("a transcript");
        Self { scene, id: id.into(), transcript, steps: rows }
    }

    /// Takes a turn that changes one file, and returns the milliseconds that its start took.
    fn take_turn(&mut self) -> f64 {
        let start = self.start_turn();
        self.scene.write("changed.txt", &format!("{} {}", self.id, self.steps));
        self.fire("post-tool-use", self.tool_call());
        self.fire("stop", json!({ "terminationReason": "NO_TOOL_CALL", "fullyIdle": true }));
        start
    }

    fn start_turn(&mut self) -> f64 {
        let row = json!({ "step_index": self.steps, "type": "USER_INPUT", "source": "USER_EXPLICIT", "content": "Go on." });
        let mut file = File::options().append(true).open(&self.transcript).expect("the transcript");
        writeln!(file, "{row}").expect("a prompt");
        self.steps += 1;
        self.fire("pre-invocation", json!({ "invocationNum": 0, "initialNumSteps": self.steps }))
    }

    fn tool_call(&self) -> Value {
        let call = json!({ "name": "run_command", "args": { "CommandLine": "npm test" } });
        json!({ "toolCall": call, "stepIdx": self.steps + 1 })
    }

    /// Returns the milliseconds that the hook took.
    fn fire(&self, event: &str, fields: Value) -> f64 {
        let mut hook = Cli::new(&self.scene.sandbox, built("../perigee")).command(&["hook", event]);
        hook.stdin(self.input(fields));
        timed(|| hook.output().expect("the hook")).0
    }

    fn input(&self, mut fields: Value) -> File {
        fields["conversationId"] = json!(self.id);
        fields["workspacePaths"] = json!([self.scene.project]);
        fields["transcriptPath"] = json!(self.transcript);
        fields["lastUserInput"] = json!("Go on.");
        holding(&fields)
    }
}
