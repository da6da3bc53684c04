//! `loop approve --always`.

use std::fs;

use perigee_testkit::*;
use serde_json::{Value, json};

use super::with;
use crate::scene::{Scene, fix_after};

fn request(cli: &Cli, id: &str, subject: &str) -> Value {
    let find = |run: &Value| {
        let mut approvals = run["approvals"].as_array()?.iter();
        approvals.find(|it| it["state"] == "pending" && it["subject"] == subject).cloned()
    };
    find(&cli.run_when(id, subject, |run| find(run).is_some())).unwrap()
}

#[test]
fn the_rule_is_shown_saved_beside_the_comments_and_holds_at_once_for_that_command_alone() {
    let commands =
        ["git push origin main", "git push origin main", "git push origin main && ls x*"];
    let others = ["git push origin *", "git push origin main --force"];
    let scene = with([fix_after(commands.into_iter().chain(others).map(Step::ask_to_run))]);
    let file = scene.sandbox.perigee_home().join("settings.toml");
    let mine = "\n# Mine.\n[accept.allow]\ncommands = [\n  \"make *\", # safe\n] # so far\n";
    let before = (fs::read_to_string(&file).unwrap() + mine).replace('\n', "\r\n");
    fs::write(&file, &before).unwrap();
    let (cli, id) = (scene.cli(), scene.detach(&[]));

    let rule = json!({"list": "commands", "pattern": "git push origin main"});
    assert_eq!(request(&cli, &id, commands[0])["rule"], rule);
    assert_eq!(cli.json(&["loop", "approve", "--always"])["rule"], rule);
    let after = fs::read_to_string(&file).unwrap();
    assert_eq!(after.replace("\"git push origin main\",\r\n", ""), before);
    assert_eq!(cli.json(&["policy", "check", commands[0]])["decision"], "allow");

    assert_eq!(request(&cli, &id, others[0])["rule"], Value::Null);
    assert!(
        cli.problem("usage", &["loop", "approve", "--always"])
            .contains("a rule for it would allow too much")
    );
    cli.json(&["loop", "deny"]);

    request(&cli, &id, others[1]);
    fs::write(&file, "[accept").unwrap();
    cli.problem("settings", &["loop", "approve", "--always"]);
    fs::write(&file, &after).unwrap();
    cli.json(&["loop", "deny"]);

    let run = scene.expect(&id, "passed", 1);
    let decided = |it: &Value| json!([it["state"], it["decided_by"], it["rule_saved"]]);
    let decisions = Value::from_iter(run["approvals"].as_array().unwrap().iter().map(decided));
    let (by_rule, denied) =
        (json!(["allowed", "policy", false]), json!(["denied", "person", false]));
    assert_eq!(decisions, json!([["allowed", "person", true], by_rule, by_rule, denied, denied]));
}

#[test]
fn it_holds_in_a_window_too_but_a_rule_that_is_only_written_into_the_settings_does_not() {
    let asks = ["git push", "git push", "npm publish"].map(Step::ask_to_run);
    let scene = Scene::new(Generation::LateC, [fix_after(asks)]);
    let (cli, id) = (scene.cli(), scene.detach(&[]));
    request(&cli, &id, "git push");
    scene.sandbox.add_settings("[accept.allow]\ncommands = ['npm publish']");
    cli.json(&["loop", "approve", "--always"]);
    request(&cli, &id, "npm publish");
    cli.json(&["loop", "deny"]);
    assert_eq!(scene.expect(&id, "passed", 1)["approvals"][1]["decided_by"], "policy");
}
