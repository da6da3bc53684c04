//! Real conversation databases and transcripts, and the real engine while it writes one.

use std::fs;
use std::path::PathBuf;

use perigee_testkit::{Conversation, Fields, Sandbox};
use serde_json::{Value, json};

use crate::{cli, shared};

const AGY: &str = "873edfa9-6c16-4c1d-9a58-94b7c4cfcf63";
const CHILD: &str = "b453d3ef98ce38539ac266ef0c14a181";

/// A sample's name; its steps; and its input, cached, output, thinking and total tokens.
type Sample = (&'static str, &'static [&'static str], Option<[u64; 5]>);

const ENGINE: [Sample; 9] = [
    (
        "fix_failing_test",
        &[
            "0 user: Make the tests pass",
            "1 thinking: The test covers add(), so read it first.",
            "1 assistant [8000/0/65/25]: I will look at calc.sh.",
            "2 view_file /home/user/demo/calc.sh: add() {\n  echo $(($1 - $2))\n}\n",
            "3 assistant [2200/6000/90/0]: add() subtracts. Fixing it.",
            "4 replace_file_content /home/user/demo/calc.sh +1 -1: Add instead of subtract",
            "6 run_command sh test.sh exit 0 [450/8000/35/0]: ok: 1 passed\r\n",
            "7 assistant [600/8000/25/10]: Fixed `add` in calc.sh. The tests pass.",
        ],
        Some([11250, 22000, 215, 35, 33465]),
    ),
    (
        "multi_turn",
        &[
            "0 user: Remember the code word: heron",
            "1 assistant [8000/0/9/0]: Noted: the code word is heron.",
            "2 user: Save the code word to word.txt",
            "3 thinking [4100/4000/74/14]: The word was heron. Write it to a file.",
            "4 write_to_file /home/user/demo/word.txt +1 -0: Save the code word",
            "5 assistant [250/8000/7/0]: Saved it to word.txt.",
            "6 user: Show the file and run the tests",
            "7 assistant [350/8000/70/0]: Checking the file and the tests.",
            "8 run_command cat word.txt exit 0: heron\r\n",
            "9 run_command sh test.sh exit 1: FAIL: add 2 3 gave -1\r\n",
            "10 assistant [600/8000/11/0]: word.txt says heron. The tests fail.",
        ],
        Some([13300, 28000, 171, 14, 41471]),
    ),
    (
        "rate_limited",
        &[
            "0 user: Say hello",
            "1 error 429 retried: Encountered retryable error…",
            "2 assistant [8000/0/6/0]: Hello after one retry.",
        ],
        Some([8000, 0, 6, 0, 8006]),
    ),
    (
        "quota_exhausted",
        &[
            "0 user: Say hello",
            "1 error 429: Agent execution terminated due to error.\nagent executor error: Error 429, \
             Message: Individual quota reached.…",
        ],
        Some([0; 5]),
    ),
    (
        "generate_image",
        &[
            "0 user: Draw a red dot",
            "1 assistant [8000/0/45/0]: I will draw it.",
            "2 generate_image /home/user/.gemini/antigravity/brain/\
             44444444-4444-4444-8444-444444444444/red_dot_1798198761725.png: ",
            "3 assistant [9200/0/7/0]: Here is the red dot.",
        ],
        Some([17200, 0, 52, 0, 17252]),
    ),
    (
        "subagent",
        &[
            "0 user: Ask a subagent what calc.sh does",
            "1 assistant [9000/0/55/0]: Delegating.",
            "2 invoke_subagent b453d3ef98ce38539ac266ef0c14a181: ",
            "3 assistant [9200/0/6/0]: Waiting for the subagent.",
            "5 assistant [9300/0/10/0]: The subagent says that add() subtracts.",
        ],
        Some([27500, 0, 71, 0, 27571]),
    ),
    (
        "background_task",
        &[
            "0 user: Start the build in the background",
            "2 run_command echo start; sleep 3; echo end exit 0 [8000/0/40/0]: start\r\nend\r\n",
            "4 manage_task [8200/0/45/0]: You have 1 background task(s) currently running:…",
            "5 view_file /home/user/demo/missing.txt failed Cannot view file \
             file:///home/user/demo/missing.txt which does not exist.: ",
            "6 assistant [8400/0/7/0]: The build is still running.",
            "8 assistant [8600/0/6/0]: The build has finished.",
        ],
        Some([33200, 0, 98, 0, 33298]),
    ),
    (
        "slow_stream",
        &[
            "0 user: Count slowly",
            "1 thinking: Count first. Then wait.",
            "1 assistant [8000/0/36/6]: one two three four",
            "2 run_command for i in 1 2 3; do echo tick $i; sleep 1; done exit 0: \
             tick 1\r\ntick 2\r\ntick 3\r\n",
            "3 assistant [8200/0/3/0]: All done.",
        ],
        Some([16200, 0, 39, 6, 16239]),
    ),
    (
        "killed_mid_stream",
        &[
            "0 user: Count slowly",
            "1 thinking unfinished: Count first. Then wait.",
            "1 assistant unfinished: one two ",
        ],
        None,
    ),
];

/// Copies a sample, with its log, into a product's folder.
fn install(sandbox: &Sandbox, product: &str, sample: &str) -> PathBuf {
    let sample = shared(&format!("samples/{sample}.db"));
    let copy = Conversation::folder(sandbox, product).join(sample.file_name().unwrap());
    for end in ["db", "db-wal"].into_iter().filter(|end| sample.with_extension(end).exists()) {
        fs::copy(sample.with_extension(end), copy.with_extension(end)).unwrap();
    }
    copy
}

fn show(sandbox: &Sandbox, name: impl Into<PathBuf>) -> Value {
    cli(sandbox).json(&["history", "show", name.into().to_str().unwrap()])
}

fn describe(step: &Value) -> String {
    let word = |value: &Value| value.as_str().map(str::to_owned);
    let (call, error, tokens) = (&step["call"], &step["error"], &step["tokens"]);
    let count = |lines: &[Value], change| lines.iter().filter(|it| it["change"] == change).count();
    let figures = ["input", "cached", "output", "thinking"].map(|name| tokens[name].to_string());
    let parts = [
        Some(step["index"].to_string()),
        word(&step["tool"]).or(word(&step["kind"])),
        word(&call["subject"]),
        word(&step["images"][0]["path"]).or(word(&call["subagents"][0]["id"])),
        call["edit"]["lines"]
            .as_array()
            .map(|it| format!("+{} -{}", count(it, "added"), count(it, "removed"))),
        call["exit_code"].as_i64().map(|code| format!("exit {code}")),
        word(&step["status"]).filter(|status| status != "done"),
        error["code"].as_u64().map(|code| code.to_string()).or(word(&error["message"])),
        (error["retried"] == true).then(|| "retried".into()),
        tokens.is_object().then(|| format!("[{}]", figures.join("/"))),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    format!("{}: {}", parts.join(" "), step["text"].as_str().unwrap())
}

/// An expected step that ends in `…` gives only the start of its text.
#[track_caller]
fn check(shown: &Value, expected: &[&str], tokens: Option<[u64; 5]>) {
    let mut steps: Vec<_> = shown["steps"].as_array().unwrap().iter().map(describe).collect();
    for (step, expected) in steps.iter_mut().zip(expected) {
        if expected.strip_suffix('…').is_some_and(|start| step.starts_with(start)) {
            *step = expected.to_string();
        }
    }
    assert_eq!(steps, expected);
    let figures = ["input", "cached", "output", "thinking", "total"];
    assert_eq!(
        figures.map(|it| shown["tokens"][it].as_u64()),
        tokens.map_or([None; 5], |all| all.map(Some))
    );
}

#[test]
fn each_database_of_the_engine_gives_its_steps_and_tokens() {
    let sandbox = Sandbox::new();
    for (name, steps, tokens) in ENGINE {
        let shown = show(&sandbox, install(&sandbox, "antigravity", &format!("engine/{name}")));
        check(&shown, steps, tokens);
        let lacks = ["generate_image", "subagent", "killed_mid_stream"].contains(&name);
        assert_eq!(
            json!([shown["workspace"], shown["tokens"]["complete"]]),
            json!(["/home/user/demo", !lacks]),
            "{name}"
        );
    }
    let total: u64 = ENGINE.iter().filter_map(|sample| Some(sample.2?[4])).sum();
    let usage = cli(&sandbox).json(&["usage", "--by", "model"]);
    assert_eq!(
        json!([usage["rows"][0]["key"], usage["tokens"]["total"], usage["warnings"]]),
        json!(["gemini-3.8-flash", total, []])
    );

    let folder = Conversation::folder(&sandbox, "antigravity");
    let copies: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()).collect();
    assert_eq!(copies.len(), ENGINE.len() + 1);
    for copy in copies {
        let sample = shared("samples/engine").join(copy.file_name());
        assert!(fs::read(copy.path()).unwrap() == fs::read(sample).unwrap(), "{copy:?} changed");
    }
}

#[test]
fn a_subagent_is_counted_from_its_transcript_as_the_engine_counts_it() {
    let sandbox = Sandbox::new();
    install(&sandbox, "antigravity", "engine/subagent");
    let logs =
        sandbox.home().join(format!(".gemini/antigravity/brain/{CHILD}/.system_generated/logs"));
    fs::create_dir_all(&logs).unwrap();
    let transcript = shared("samples/engine/subagent.child.transcript_full.jsonl");
    fs::copy(transcript, logs.join("transcript_full.jsonl")).unwrap();
    for tokens in [&show(&sandbox, "subagent")["tokens"], &cli(&sandbox).json(&["usage"])["tokens"]]
    {
        assert_eq!(json!([tokens["total"], tokens["complete"]]), json!([37749, true]));
    }
    let steps = [
        "0 user: Describe calc.sh",
        "2 view_file /home/user/demo/calc.sh [5000/0/20/0]: Created At…",
        "3 assistant [5150/0/8/0]: add() subtracts its arguments.",
    ];
    check(&show(&sandbox, CHILD), &steps, Some([10150, 0, 28, 0, 10178]));
}

#[test]
fn the_database_of_agy_gives_its_turns_its_title_and_the_call_that_made_that() {
    let sandbox = Sandbox::new();
    install(&sandbox, "antigravity-cli", &format!("agy/{AGY}"));
    let shown = show(&sandbox, "873e");
    let steps = [
        "0 user: What is 6 times 7?",
        "3 thinking: **Prioritizing Tool Usage**…",
        "3 assistant [9838/8111/314/305]: 6 times 7 is 42.",
        "5 user: And what is 8 times 9?",
        "7 thinking: **Prioritizing Tool Usage**…",
        "7 assistant [2129/16268/315/306]: 8 times 9 is 72.",
    ];
    check(&shown, &steps, Some([9838 + 47 + 2129, 8111 + 16268, 314 + 3 + 315, 305 + 306, 37025]));
    assert_eq!(
        json!([shown["title"], shown["resume"], shown["unknown_steps"], shown["warnings"]]),
        json!(["Basic Multiplication Calculation", format!("agy --conversation {AGY}"), [], []])
    );
}

#[test]
fn transcripts_and_a_denied_generic_step_give_their_readings() {
    let sandbox = Sandbox::new();
    let steps = [
        "0 user: Run the shell command `echo hello` using your run_command tool, then reply with exactly the word: done",
        "3 thinking: **Prioritizing…",
        "4 run_command echo hello: Created At…",
        "7 thinking: **Prioritizing…",
        "7 assistant: done",
    ];
    check(&show(&sandbox, shared("samples/agy/transcript-2026-06-tools.jsonl")), &steps, None);
    let [compact, full] = ["transcript", "transcript_full"].map(|name| {
        show(&sandbox, shared(&format!("samples/engine/fix_failing_test.{name}.jsonl")))
    });
    assert_eq!((&compact["steps"], &full["tokens"]["total"]), (&full["steps"], &json!(33465)));

    let hex = fs::read_to_string(shared("samples/agy/step-1.4.5-denied-read.hex")).unwrap();
    let hex: String = hex.split_whitespace().collect();
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
    Conversation::new(&sandbox, "antigravity-cli", "denied").add(Fields(bytes.collect()));
    let steps = ["0 read_file /workspace/asterun-agy-fix/progress.md cancelled: "];
    check(&show(&sandbox, "denied"), &steps, Some([0; 5]));
}

#[cfg(target_os = "linux")]
#[test]
fn the_real_engine_is_followed_live_with_no_text_lost_or_repeated() {
    use std::collections::BTreeMap;
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use perigee_antigravity::conversation::{Follower, Update};

    const ID: &str = "99999999-9999-4999-8999-999999999999";
    let python = crate::installed("PERIGEE_ENGINE_PYTHON");
    let sandbox = Sandbox::new();
    let (project, folder) =
        (sandbox.failing_project("demo"), Conversation::folder(&sandbox, "antigravity"));
    let engine = |action| {
        let mut command = sandbox.command(&python);
        command.arg(shared("tools/real_engine.py")).args([action, "--workspace"]).arg(&project);
        command
    };
    let mut model = engine("model");
    model.arg(shared("samples/engine/slow_stream.json")).args(["--chunk-delay", "0.5"]);
    let mut model = model.stdout(Stdio::piped()).spawn().unwrap();
    let listening = BufReader::new(model.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let listening: Value = serde_json::from_str(&listening).unwrap();
    let mut run = engine("run");
    run.args([
        "Count slowly",
        "--conversation",
        ID,
        "--base-url",
        listening["base_url"].as_str().unwrap(),
    ]);
    let mut run = run.arg("--save-dir").arg(&folder).stdout(Stdio::null()).spawn().unwrap();

    let mut follower = Follower::new(&folder.join(format!("{ID}.db")), -1);
    let mut pieces = BTreeMap::<_, Vec<String>>::new();
    let status = perigee_testkit::wait_for("the engine's end", || {
        let status = run.try_wait().unwrap();
        for update in follower.poll().unwrap() {
            let Update::Step { step, new_text, replaces: false } = update else {
                panic!("{update:?}")
            };
            let piece = Some(new_text).filter(|text| !text.is_empty());
            pieces.entry(format!("{} {:?}", step.index, step.kind)).or_default().extend(piece);
        }
        status
    });
    model.kill().and_then(|()| model.wait()).unwrap();
    assert!(status.success());

    let texts: Vec<_> =
        pieces.iter().map(|(step, all)| format!("{step}: {}", all.concat())).collect();
    let expected = [
        "0 User: Count slowly",
        "1 Assistant: one two three four",
        "1 Thinking: Count first. Then wait.",
        "2 Tool: tick 1\r\ntick 2\r\ntick 3\r\n",
        "3 Assistant: All done.",
    ];
    assert_eq!(texts, expected);
    assert!(pieces.values().any(|all| all.len() > 1), "nothing was seen while it grew: {pieces:?}");
    assert_eq!(
        fs::read_dir(&folder).unwrap().count(),
        1,
        "the engine could not remove its side files"
    );
    check(&show(&sandbox, ID), ENGINE[7].1, ENGINE[7].2);
}
