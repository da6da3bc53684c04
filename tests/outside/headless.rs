//! Headless runs on Google's real engine, behind the stand-in `agy`.

use std::fs;

use perigee_testkit::*;
use serde_json::{Value, json};

use crate::PERIGEE;
use crate::model::{start_engine, write};

/// `turns` makes the agent from the step that the engine takes.
fn on_the_engine(
    version: &str,
    replies: Value,
    turns: impl FnOnce(Step) -> Agent,
) -> (Headless, Engine) {
    let mut engine = None;
    let scene = Headless::within(Sandbox::new(), PERIGEE, version, |sandbox, project| {
        turns(Step::engine(engine.insert(start_engine(sandbox, project, &replies))))
    });
    (scene, engine.unwrap())
}

#[test]
fn a_headless_loop_fixes_the_project_in_print_mode_and_over_acp() {
    for version in [Headless::STREAM, Headless::NATIVE] {
        let replies = json!([
            { "calls": [write(SOURCE_FILE, WRONG_FIX)] }, { "text": "Centuries are common years." },
            { "calls": [write(SOURCE_FILE, RIGHT_FIX)] }, { "text": "But not every fourth." },
        ]);
        let (scene, engine) = on_the_engine(version, replies, |step| Agent::scripted([[step]]));
        let run = scene.run(&[], "passed", 2);
        assert_eq!(run["history"][1]["answer"], "But not every fourth.");
        assert_eq!(scene.read(SOURCE_FILE).trim(), RIGHT_FIX.trim());
        let told = engine
            .requests()
            .into_iter()
            .map(|it| it["body"].to_string().contains(WRONG_FIX_FAILURE));
        assert_eq!(told.collect::<Vec<_>>(), [false, false, true, true]);
    }
}

#[test]
fn three_tasks_cross_a_quota_stop_and_the_receipt_has_the_databases_tokens() {
    let replies = json!([
        { "calls": [write(SOURCE_FILE, RIGHT_FIX)] }, { "text": "The rule is in leap.sh.\nDONE" },
        { "text": "I will start on it." },
        { "calls": [write("README", "Leap years\n")] }, { "text": "Written.\nDONE" },
        { "calls": [write("VERSION", "1\n")] }, { "text": "It is 1.\nDONE" },
    ]);
    let (scene, engine) = on_the_engine(Headless::NATIVE, replies, |step| {
        Agent::scripted([vec![step.clone()], vec![step.clone(), Step::quota_row("3s")], vec![step]])
    });
    let list = "- [ ] Fix leap years\n- [ ] Add a README\n  check: `test -s README`\n- [ ] Add a version\n  check: `test -s VERSION`\n";
    scene.write("plan.md", list);
    let id = scene.detach(&["--tasks", "plan.md"]);
    let waiting = scene.cli().run_when(&id, "the wait", |run| run["status"] == "waiting");
    assert!(waiting["waits_until"].is_string() && waiting["tasks"][0]["done"] == true);
    let run = scene.expect(&id, "passed", 3);
    assert_eq!(scene.read("plan.md"), list.replace("[ ]", "[x]"));
    assert!(engine.requests()[5]["body"].to_string().contains("The rule is in leap.sh."));

    let files = fs::read_dir(scene.agy.database("any").with_file_name(""))
        .unwrap()
        .map(|it| it.unwrap().path());
    let databases: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "db")).collect();
    let shown: Vec<_> = databases
        .iter()
        .map(|file| scene.cli().json(&["history", "show", file.to_str().unwrap()]))
        .collect();
    for kind in ["input", "cached", "output", "thinking", "total"] {
        let sum: u64 = shown.iter().map(|it| it["tokens"][kind].as_u64().unwrap()).sum();
        assert_eq!(run["cost"]["tokens"][kind], sum, "{kind}: {:#}", run["cost"]);
    }
    assert!(
        run["cost"]["tokens"]["total"].as_u64() > Some(0)
            && run["cost"]["tokens"]["complete"] == true
    );
    assert_eq!((databases.len(), engine.requests().len()), (3, 7));
}

#[test]
fn a_loop_on_an_api_key_fixes_the_project_and_its_receipt_has_dollars() {
    let replies = json!([
        { "calls": [write(SOURCE_FILE, WRONG_FIX)] }, { "text": "Centuries are common years." },
        { "calls": [write(SOURCE_FILE, RIGHT_FIX)] }, { "text": "But not every fourth." },
    ]);
    let (scene, _engine) = on_the_engine("1.5.16", replies, |step| Agent::scripted([[step]]));
    scene.sandbox.add_settings("[loop]\naccept_account_risk = false\napi_key_command = 'echo key'");
    let run = scene.run(&["--sign-in", "api-key"], "passed", 2);
    assert_eq!(scene.read(SOURCE_FILE).trim(), RIGHT_FIX.trim());
    assert!(scene.agy.prompts().iter().all(|prompt| prompt.sign_in == "api-key"));

    let database = scene.agy.database(&scene.agy.prompts()[0].conversation);
    assert!(database.to_str().unwrap().contains("antigravity-cli-perigee-key"));
    let stored = scene.cli().json(&["history", "show", database.to_str().unwrap()]);
    assert_eq!(run["cost"]["tokens"]["total"], stored["tokens"]["total"]);
    let estimate = &run["cost"]["estimate"];
    assert!(
        estimate["dollars"].as_f64() > Some(0.0) && estimate["unpriced_tokens"] == 0,
        "{run:#}"
    );
    let receipt = scene.cli().run(&["loop", "show", "--markdown"]).stdout;
    assert!(receipt.contains('$') && receipt.contains("estimate"), "{receipt}");
}
