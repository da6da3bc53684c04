//! The bridge against the protocol's JSON schema, and against acpx, a real ACP client.

use std::fs::{self, File};
use std::process::Command;

use perigee_testkit::*;
use serde_json::{Value, json};

use crate::{PERIGEE, installed};

fn node(sandbox: &Sandbox) -> Command {
    let mut node = sandbox.command(installed("PERIGEE_CODE_SERVER").join("bin/node"));
    node.env("TMPDIR", sandbox.root());
    node
}

/// What the schema says is wrong with these values of its definitions.
fn faults(sandbox: &Sandbox, values: &[(String, Value)]) -> String {
    let file = sandbox.root().join("messages.json");
    fs::write(&file, json!(values).to_string()).unwrap();
    let mut check = node(sandbox);
    check
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside/schema.cjs"))
        .arg(installed("PERIGEE_ACP_MODULES"));
    let output = check.stdin(File::open(file).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The schema's name for a method's request, without "Request". The older `set_model` has none.
fn name(method: &str) -> Option<&'static str> {
    Some(match method {
        "initialize" => "Initialize",
        "session/new" => "NewSession",
        "session/load" => "LoadSession",
        "session/resume" => "ResumeSession",
        "session/list" => "ListSessions",
        "session/close" => "CloseSession",
        "session/prompt" => "Prompt",
        "session/set_mode" => "SetSessionMode",
        "session/set_config_option" => "SetSessionConfigOption",
        "session/request_permission" => "RequestPermission",
        "session/set_model" => return None,
        other => panic!("{other} is not expected"),
    })
}

/// `asked` gives the method of the request that has an id.
fn definition(message: &Value, asked: impl Fn(&Value) -> String) -> Option<(String, Value)> {
    Some(match message["method"].as_str() {
        Some("session/update") => ("SessionNotification".into(), message["params"].clone()),
        Some("session/cancel") => ("CancelNotification".into(), message["params"].clone()),
        Some(method) => (format!("{}Request", name(method)?), message["params"].clone()),
        None if message["error"].is_object() => ("Error".into(), message["error"].clone()),
        None => (format!("{}Response", name(&asked(&message["id"]))?), message["result"].clone()),
    })
}

#[test]
fn every_message_of_the_bridge_and_of_a_loop_fits_the_schema() {
    for version in Headless::VERSIONS {
        let work = vec![
            Step::think("Hm."),
            Step::write("a", "b\n"),
            Step::run("echo 1"),
            Step::ask_to_run("make"),
            Step::image("/a.png"),
            Step::say("Done."),
        ];
        let fix = vec![Step::ask_to_run("git push"), Step::write(SOURCE_FILE, RIGHT_FIX)];
        let turns = [work, vec![Step::quota_row("1h0m0s")], vec![Step::run(Headless::SLEEP)], fix];
        let scene = Headless::new(PERIGEE, version, Agent::scripted(turns));
        scene.agy.set_usage(quota::usage(&[("gemini-5h", 0.1, "2099-01-01T00:00:00Z")]));
        let mut editor = scene.editor(&[]);
        let session = editor.open(&scene.project);
        editor.request("session/prompt", Editor::typed(&session, "/quota"));
        editor.answer(2);
        let model =
            json!({"sessionId": session, "configId": "model", "value": "gemini-3.8-flash-low"});
        editor.call("session/set_config_option", model);
        editor.prompt(&session, "Work");
        editor.refusal(-32603, "session/prompt", Editor::typed(&session, "More"));
        let prompt = editor.request("session/prompt", Editor::typed(&session, "Sleep"));
        scene.sleeper();
        editor.wait_for(|message| message["params"]["update"]["title"] == Headless::SLEEP);
        editor.notify("session/cancel", json!({"sessionId": session}));
        editor.answer(prompt);
        editor.prompt(&session, "/loop Fix it");
        editor.send_line("{");
        editor.call("session/list", json!({}));
        for method in ["session/close", "session/load", "session/resume"] {
            editor.call(
                method,
                json!({"sessionId": session, "cwd": scene.project, "mcpServers": []}),
            );
        }

        let ours = editor.heard.iter().filter_map(|it| {
            definition(it, |id| editor.asked[id.as_u64().unwrap() as usize].clone())
        });
        let to_agy = scene.agy.messages();
        let sent =
            to_agy.iter().filter_map(|it| definition(it, |_| "session/request_permission".into()));
        let all: Vec<_> = ours.chain(sent).collect();
        assert_eq!(faults(&scene.sandbox, &all), "", "{version}");
        assert!(all.len() > 30 && !editor.updates("tool_call").is_empty());
        let wrong =
            json!({"sessionId": "a", "update": {"sessionUpdate": "tool_call", "toolCallId": 1}});
        assert_ne!(faults(&scene.sandbox, &[("SessionNotification".into(), wrong)]), "");
    }
}

#[test]
fn acpx_drives_new_prompt_a_model_change_cancel_and_load_on_each_back_end() {
    for version in Headless::VERSIONS {
        let turns = ["One.", "Two."]
            .map(Step::say)
            .into_iter()
            .chain([Step::run(Headless::SLEEP), Step::say("Four.")]);
        let scene = Headless::new(PERIGEE, version, Agent::scripted(turns.map(|step| [step])));
        let acpx = |arguments: &[&str]| {
            let mut acpx = node(&scene.sandbox);
            acpx.arg(installed("PERIGEE_ACP_MODULES").join(".bin/acpx"))
                .args(["--agent", &format!("{PERIGEE} acp")]);
            acpx.args(["--approve-all", "--format", "json", "--timeout", "60", "--ttl", "60"])
                .args(arguments);
            let output = acpx.current_dir(&scene.project).output().unwrap();
            assert!(output.status.success(), "{version} {arguments:?}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        acpx(&["sessions", "new"]);
        assert!(acpx(&["prompt", "First"]).contains("end_turn"));
        let model = if version == Headless::NATIVE {
            "claude-sonnet-5-5"
        } else {
            "claude-sonnet-5-5-high"
        };
        acpx(&["set", "model", model]);
        acpx(&["prompt", "Second"]);
        std::thread::scope(|scope| {
            let third = scope.spawn(|| acpx(&["prompt", "Third"]));
            let sleeper = scene.sleeper();
            acpx(&["cancel"]);
            assert!(third.join().unwrap().contains("cancelled"));
            Headless::wait_until_gone(sleeper);
        });

        // With its bridge gone, acpx starts another and takes the session up again.
        let status: Value = serde_json::from_str(&acpx(&["status"])).unwrap();
        assert!(
            scene
                .sandbox
                .command("kill")
                .arg(status["pid"].to_string())
                .status()
                .unwrap()
                .success(),
            "{status}"
        );
        // While that process of acpx's shuts down, it refuses prompts.
        Headless::wait_until_gone(status["pid"].as_u64().unwrap().try_into().unwrap());
        wait_until("the bridge to go", || scene.cli().json(&["acp", "sessions"]) == json!([]));
        let fourth = acpx(&["prompt", "Fourth"]);
        assert!(fourth.contains("session/load") || fourth.contains("session/resume"), "{fourth}");
        let prompts = scene.agy.prompts();
        assert!(
            prompts.len() == 4
                && prompts.iter().all(|it| it.conversation == prompts[0].conversation),
            "{version}"
        );
        assert!(prompts[1..].iter().all(|it| it.model == "claude-sonnet-5-5-high"), "{version}");
        acpx(&["sessions", "close"]);
    }
}
