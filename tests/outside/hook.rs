//! The hook and the status line on captured input, and the answers against the engine's schema.

use std::fs;
use std::io::Write;

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::{Sandbox, wait_until};
use serde_json::{Value, json};

use crate::descriptors::SCHEMA;
use crate::{cli, shared};

const HEALTHY: &str = "{\"injectSteps\":[]}\n";

fn sample(name: &str) -> String {
    fs::read_to_string(shared(&format!("samples/quota/{name}.json"))).unwrap()
}

fn run(sandbox: &Sandbox, arguments: &str, stdin: &str) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(stdin.as_bytes()).unwrap();
    let mut command = cli(sandbox).command(&arguments.split(' ').collect::<Vec<_>>());
    let output =
        command.env_remove("QUOTA_THRESHOLD").stdin(file.reopen().unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Feeds a capture as if it were made now, and checks the line that is shown.
fn fed(name: &str, made_at: &str, line: &str) -> Sandbox {
    let since = Timestamp::now().duration_since(made_at.parse().unwrap());
    let mut input: Value = serde_json::from_str(&sample(name)).unwrap();
    for bucket in input["quota"].as_object_mut().unwrap().values_mut() {
        let reset: Timestamp = bucket["reset_time"].as_str().unwrap().parse().unwrap();
        if reset.duration_since(Timestamp::UNIX_EPOCH) > SignedDuration::ZERO {
            bucket["reset_time"] = json!(reset + since);
        }
    }
    let sandbox = Sandbox::new();
    wait_until("the reading", || {
        assert_eq!(
            run(&sandbox, "statusline", &input.to_string()),
            format!("Quota left: {line}\n")
        );
        sandbox.perigee_home().join("cache/quota.json").exists()
    });
    sandbox
}

fn claude_spent() -> Sandbox {
    let line = "Gemini 99% · Claude and GPT 0%";
    fed("statusline-1.5.16-weekly-exhausted", "2026-11-24T20:48:02Z", line)
}

#[test]
fn each_captured_model_call_is_warned_of_its_own_pool_and_other_events_never() {
    let sandbox =
        fed("statusline-1.2.3", "2026-09-15T10:46:00Z", "Gemini 96% · Claude and GPT 98%");
    let files = fs::read_dir(shared("samples/quota")).unwrap().map(|it| it.unwrap().path());
    let names = files.map(|path| path.file_stem().unwrap().to_string_lossy().into_owned());
    let names: Vec<_> = names.filter(|name| name.starts_with("hook-")).collect();
    assert!(names.len() >= 7, "{names:?}");
    for name in names {
        assert_eq!(run(&sandbox, "hook pre-invocation", &sample(&name)), HEALTHY);
        let answer = run(&sandbox, "hook pre-invocation --threshold 96", &sample(&name));
        if name.ends_with("invocation") {
            assert!(
                answer.contains("Gemini [ACTIVE MODEL]: 95.6% left, resets in 3d 22h"),
                "{answer}"
            );
            assert!(answer.contains("room on Claude and GPT: 98.3%"), "{answer}");
        } else {
            assert_eq!(answer, HEALTHY, "{name}");
        }
    }
}

#[test]
fn a_spent_week_is_empty_though_its_disabled_window_reads_as_full() {
    let (sandbox, input) = (claude_spent(), sample("hook-1.5.17-pre-invocation"));
    assert_eq!(run(&sandbox, "hook pre-invocation --reserve 5", &input), HEALTHY);
    let answer = run(&sandbox, "hook pre-invocation --model claude-opus", &input);
    assert!(
        answer.contains("Claude and GPT [ACTIVE MODEL]: 0.0% left, resets in 3d 15h"),
        "{answer}"
    );
}

#[test]
fn the_engines_descriptors_know_every_field_of_each_answer() {
    let pool = &SCHEMA.recovered;
    let unknown_in = |result: &str, answer: &Value| {
        let message = pool.get_message_by_name(&format!("exa.hooks_pb.{result}")).expect(result);
        let (mut open, mut unknown) = (vec![(message, answer)], Vec::new());
        while let Some((message, value)) = open.pop() {
            for (name, value) in value.as_object().expect("an object for a message") {
                let value = value.get(0).unwrap_or(value);
                match message.get_field_by_json_name(name).map(|field| field.kind()) {
                    None => unknown.push(name.clone()),
                    Some(kind) => match kind.as_message() {
                        Some(inner) => open.push((inner.clone(), value)),
                        None => assert!(value.is_string(), "{name}"),
                    },
                }
            }
        }
        unknown
    };

    let sandbox = claude_spent();
    let (old, new) = (sample("hook-1.2.3-invocation"), sample("hook-1.5.17-pre-invocation"));
    let (pre, post) = ("PreInvocationHookResult", "PostInvocationHookResult");
    for (arguments, input, result, stops, expected) in [
        ("pre-invocation", &new, pre, false, &[][..]),
        ("pre-invocation --reserve 5", &old, pre, false, &[]),
        ("post-invocation --reserve 5", &old, post, true, &[]),
        ("post-invocation --reserve 5", &new, post, true, &[]),
        // agy has this one since 1.4.11, and the engine does not.
        ("pre-invocation --reserve 5", &new, pre, true, &["terminationBehavior"]),
    ] {
        let answer = run(&sandbox, &format!("hook {arguments} --model claude-opus"), input);
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["injectSteps"].as_array().unwrap().len(), 1);
        assert_eq!(answer["terminationBehavior"] == "terminate", stops, "{answer}");
        assert_eq!(unknown_in(result, &answer), expected, "{answer}");
    }
}
