//! What the seat belt answers.

use std::fs;

use serde_json::json;

use super::{ASK, Belted, DENY, NO_OPINION};
use crate::hook::{checked, log};

#[test]
fn ordinary_work_gets_no_opinion_risks_a_prompt_and_denied_commands_a_refusal() {
    let belted = Belted::new(
        "[accept.allow]\ncommands = ['git push origin wip']\n[accept.deny]\ncommands = ['npm publish *']",
    );
    belted.check_commands(NO_OPINION, &["npm test", "git push origin wip"]);
    belted.check_commands(ASK, &["rm -rf src", "git push", "perigee guard policy off"]);
    belted.check_commands(DENY, &["make && npm publish"]);
    belted.check_tool("run_command", json!({ "CommandLine": "make", "Cwd": "/opt/other" }), ASK);
}

#[test]
fn old_and_new_tools_are_judged_alike_with_either_slash() {
    let belted = Belted::new("[accept.deny]\nfiles = ['keys/*']");
    for (tool, argument) in [
        ("write_file", "Path"),
        ("write_to_file", "TargetFile"),
        ("edit_file", "Path"),
        ("replace_file_content", "TargetFile"),
        ("multi_replace_file_content", "TargetFile"),
        ("read_file", "Path"),
        ("view_file", "AbsolutePath"),
        ("list_dir", "DirectoryPath"),
        ("grep_search", "SearchPath"),
    ] {
        for (path, expected) in [("src/a", NO_OPINION), ("../a", ASK), (r"src\..\keys\a", DENY)] {
            belted.check_tool(tool, json!({ argument: belted.project.join(path) }), expected);
        }
    }
}

#[test]
fn protected_paths_may_be_read_but_not_changed() {
    let belted =
        Belted::new("[loop]\nprotect = ['db/migrations']\n[accept.allow]\ncommands = ['rm *']");
    belted.write("shop/perigee.toml", "protect = ['schema.sql']");
    for file in ["db/migrations/1.sql", "schema.sql", "src/a.sql"] {
        belted.write(&format!("shop/{file}"), "text");
    }
    for path in ["db/migrations/2.sql", "schema.sql"] {
        belted.check_tool("write_file", json!({ "Path": path }), DENY);
        belted.check_tool("read_file", json!({ "Path": path }), NO_OPINION);
    }
    belted.check_commands(
        DENY,
        &[
            "echo x >> schema.sql",
            "sed -i s/a/b/ *.sql",
            "cd db && rm migrations/1.sql",
            "rm -r db",
            "mv db old",
            "cp /tmp/schema.sql .",
        ],
    );
    belted.check_commands(
        NO_OPINION,
        &["cp schema.sql src/b.sql", "sed -i s/a/b/ src/*.sql", "cp src/a.sql db", "rm -r src"],
    );
    belted.check_tool("edit_file", json!({ "Path": "perigee.toml" }), ASK);
    belted.check_commands(ASK, &["rm perigee.toml"]);
}

#[test]
fn a_projects_file_adds_rules_and_a_broken_one_takes_none_away() {
    let belted = Belted::new("[accept.deny]\ncommands = ['make clean']");
    belted.write("shop/perigee.toml", "[accept.deny]\ncommands = ['make seed']");
    belted.check_commands(DENY, &["make clean", "make seed"]);
    belted.write("shop/perigee.toml", "[accept");
    belted.check_commands(DENY, &["make clean"]);
    assert!(checked(&belted.sandbox, "hook")["found"].as_str().unwrap().contains("perigee.toml"));
}

#[test]
fn each_of_several_workspaces_is_a_project_and_none_is_needed() {
    let belted = Belted::new("");
    belted.write("api/perigee.toml", "protect = ['spec']");
    let api = belted.sandbox.home().join("api");
    let in_both = |mut input: serde_json::Value| {
        input["workspacePaths"] = json!([belted.project, api]);
        input
    };
    let write = |path| in_both(belted.input("write_file", json!({ "Path": api.join(path) })));
    belted.check(&write("a.rs"), NO_OPINION);
    belted.check(&write("spec/a"), DENY);
    belted.check(&in_both(belted.command_input("touch ../api/spec/a")), DENY);

    for (line, expected) in [("npm test", NO_OPINION), ("rm -rf src", ASK)] {
        let mut input = belted.command_input(line);
        input["workspacePaths"] = json!([]);
        belted.check(&input, expected);
    }
}

#[test]
fn text_that_is_typed_into_a_running_command_is_judged_as_a_command() {
    let belted = Belted::new("[accept.deny]\ncommands = ['git push *']");
    for (text, expected) in [
        ("y\n", NO_OPINION),
        ("\u{3}", NO_OPINION),
        ("", NO_OPINION),
        ("rm -rf src\r", ASK),
        ("DROP TABLE orders;\n", ASK),
        ("\u{3}git push\r\n", DENY),
    ] {
        belted.check_tool(
            "manage_task",
            json!({ "Action": "send_input", "Input": text }),
            expected,
        );
    }
    belted.check_tool("send_command_input", json!({ "Input": "git push\n" }), DENY);
    belted.check_tool("manage_task", json!({ "Action": "list" }), NO_OPINION);
}

#[test]
fn what_cannot_be_seen_into_is_asked_about_unless_it_names_a_protected_path() {
    let belted = Belted::new("[loop]\nprotect = ['spec']");
    for (tool, args, expected) in [
        ("run_workflow", json!({ "Script": "print('hi')" }), ASK),
        ("run_workflow", json!({ "Script": "open('spec/a', 'w').write('')" }), DENY),
        ("sed_file", json!({ "Expression": "s/a/b/" }), ASK),
        ("notebook_edit", json!({ "NotebookPath": "spec/a.ipynb" }), DENY),
        ("write_file", json!(null), ASK),
        ("invoke_subagent", json!({ "Prompt": "Help" }), NO_OPINION),
        ("search_web", json!({ "query": "leap years" }), NO_OPINION),
    ] {
        belted.check_tool(tool, args, expected);
    }
}

#[test]
fn addresses_and_mcp_tools_follow_the_rules_under_either_name() {
    let belted = Belted::new(
        "[accept.allow]\nmcp = ['git-hub/get_*']\nurls = ['docs.rs']\n[accept.deny]\nmcp = ['sql/*']",
    );
    for (server, tool, expected) in
        [("git-hub", "get_issue", NO_OPINION), ("git-hub", "merge", ASK), ("sql", "run", DENY)]
    {
        let args = json!({ "ServerName": server, "ToolName": tool });
        belted.check_tool("call_mcp_tool", args, expected);
        belted.check_tool(&format!("mcp_some_plugin_{server}_{tool}"), json!({}), expected);
    }
    belted.check_tool("mcp_plugin_mysql_run", json!({}), ASK);
    belted.check_tool("read_url_content", json!({ "Url": "https://docs.rs/x" }), NO_OPINION);
    belted.check_tool("read_url_content", json!({ "Url": "https://example.test" }), ASK);
}

#[test]
fn other_products_get_no_opinion_and_the_doctor_warns_of_them() {
    let belted = Belted::new("");
    let state = || checked(&belted.sandbox, "seat_belt")["state"].clone();
    assert_eq!(state(), "warning");
    belted.check_commands(ASK, &["rm -rf src"]);
    assert_eq!(state(), "ok");
    for folder in ["antigravity", "antigravity-ide"] {
        let mut input = belted.command_input("rm -rf src");
        input["transcriptPath"] = json!(format!("/home/me/.gemini/{folder}/brain/c1/t.jsonl"));
        belted.check(&input, NO_OPINION);
    }
    assert_eq!(state(), "warning");
}

#[test]
fn each_decision_is_logged_without_its_secrets_and_needs_no_store() {
    let belted = Belted::new("[accept.deny]\ncommands = ['deploy *']");
    fs::write(belted.sandbox.perigee_home().join("perigee.db"), "damaged ".repeat(200)).unwrap();
    let token = format!("ghp_{}", "Zq7w".repeat(9));
    belted.check_commands(ASK, &[&format!("git push https://me:{token}@example.test/a")]);
    // The reason shows 100 characters, which here end within the token.
    belted.check_commands(DENY, &[&format!("deploy {} {token}", "a".repeat(75))]);
    let log = log(&belted.sandbox);
    assert!(
        log.contains("seat belt: asked about run_command in conversation c1: `git push"),
        "{log}"
    );
    assert!(log.contains("seat belt: denied run_command") && !log.contains("Zq7w"), "{log}");
}
