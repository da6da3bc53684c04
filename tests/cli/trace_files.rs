//! `trace list`, `cat`, `export` and `open`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use perigee_testkit::Sandbox;
use perigee_trace::file::Writer;
use perigee_trace::{Call, CallOverview};
use serde_json::{Value, json};

use crate::cli;

const FOREIGN_PAGE: &str = "<html><script>steal()</script>\n</html>\n";

fn request(history: &[&str]) -> Value {
    let contents: Vec<_> = history.iter().map(|text| json!({"parts": [{"text": text}]})).collect();
    let inner =
        json!({"contents": contents, "labels": {"cascade_id": "a"}, "tools": ["t".repeat(999)]});
    json!({"project": "calm-sea-7", "model": "neon", "requestType": "agent", "request": inner})
}

/// One recorder's file, with a call for each length of `history`.
fn record(sandbox: &Sandbox, history: &[&str]) -> PathBuf {
    let mut writer = Writer::new(sandbox.home().join("antigravity-trace"), FOREIGN_PAGE);
    for turns in 1..=history.len() {
        let endpoint = "/v1internal:streamGenerateContent?alt=sse".into();
        let head = CallOverview { label: "CLOUD".into(), endpoint, ..CallOverview::default() };
        let content = json!({"parts": [{"text": history[turns - 1]}]});
        let response = json!({"candidates": [{"content": content}], "usageMetadata": {"promptTokenCount": 50}});
        let (request, response) = (Some(request(&history[..turns])), Some(response));
        writer.write(Call { head, request, response, ..Call::default() }).unwrap();
    }
    writer.finish().remove(0)
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn requests(stdout: &str) -> Vec<Value> {
    stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["request"].take())
        .collect()
}

#[test]
fn the_list_joins_a_conversation_and_shows_the_disk_use() {
    let sandbox = Sandbox::new();
    assert_eq!(cli(&sandbox).json(&["trace", "list"])["traces"], json!([]));
    let files = [record(&sandbox, &["Fix \u{1b}[2J", "more"]), record(&sandbox, &["Again"])];
    let bytes: u64 = files.iter().map(|file| fs::metadata(file).unwrap().len()).sum();

    let listing = cli(&sandbox).json(&["trace", "list"]);
    let trace = &listing["traces"][0];
    assert_eq!([&listing["bytes"], &trace["calls"], &trace["tokens"]["input"]], [bytes, 3, 150]);
    assert_eq!([&trace["files"], &trace["models"]], [&json!(files), &json!(["neon"])]);
    let shown = cli(&sandbox).run(&["trace", "list"]).stdout;
    assert!(shown.contains("Fix \u{fffd}[2J\n") && shown.contains("\n1 trace in "), "{shown}");
    assert!(!sandbox.perigee_home().join("perigee.db").exists());
}

#[test]
fn cat_expands_every_call_and_takes_a_name_from_the_list() {
    let sandbox = Sandbox::new();
    let history = ["Go", "--> </script> \u{9b}2J \u{2028}"];
    let file = record(&sandbox, &history);
    let cat = cli(&sandbox).run(&["trace", "cat", file.file_name().unwrap().to_str().unwrap()]);
    assert_eq!((cat.code, cat.stderr.as_str()), (Some(0), ""));
    assert_eq!(requests(&cat.stdout), [request(&history[..1]), request(&history)]);
    assert!(cat.stdout.is_ascii() && cat.stdout.contains("--> </script>"));
}

#[test]
fn cat_names_a_damaged_line_and_prints_the_rest() {
    let sandbox = Sandbox::new();
    let file = record(&sandbox, &["Go", "on"]);
    let whole = fs::read_to_string(&file).unwrap();
    fs::write(&file, whole.replacen("<!--\n", "<!--\noops\n", 1) + "{\"label\":\"CL").unwrap();
    let cat = cli(&sandbox).run(&["trace", "cat", text(&file)]);
    assert_eq!((cat.code, requests(&cat.stdout).len()), (Some(0), 2));
    let warning = |line, message| format!("warning: {}, line {line}: {message}\n", file.display());
    assert_eq!(
        cat.stderr,
        warning(5, "It is damaged: expected value.")
            + &warning(8, "The file ends in the middle of this call.")
    );
}

#[test]
fn cat_ends_quietly_when_its_reader_has_had_enough() {
    let sandbox = Sandbox::new();
    let file = record(&sandbox, &["Go", &"long ".repeat(400_000)]);
    let mut cat = cli(&sandbox).command(&["trace", "cat", text(&file)]);
    let mut cat = cat.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(cat.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ended = cat.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]));
}

#[test]
fn a_file_that_is_missing_or_no_trace_is_a_problem() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.home().join("notes.txt"), "Milk").unwrap();
    for command in ["cat", "export", "open"] {
        assert!(
            cli(&sandbox).problem("io", &["trace", command, "gone.html"]).contains("gone.html")
        );
        cli(&sandbox).problem("not_a_trace", &["trace", command, "."]);
        assert_eq!(
            cli(&sandbox).problem("not_a_trace", &["trace", command, "notes.txt"]),
            "notes.txt is not a trace. It is neither HTML nor JSON lines in UTF-8."
        );
    }
}

#[test]
fn an_export_is_the_whole_conversation_masked_behind_our_own_page() {
    let sandbox = Sandbox::new();
    let key = format!("ghp_{}", "a1".repeat(18));
    record(&sandbox, &["Mail bob@example.com", &format!("{key} in /home/bob")]);
    let later = record(&sandbox, &["Deploy calm-sea-7"]);

    let export = cli(&sandbox).json(&["trace", "export", text(&later)]);
    let masked = export["masked"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap());
    assert_eq!(masked.collect::<Vec<_>>(), ["secret", "email", "home_folder", "project"]);
    let copy = sandbox.home().join("Trace - Mail [EMAIL].html");
    let contents = fs::read_to_string(&copy).unwrap();
    for private in ["bob@", "/bob", "calm-sea", &key, "steal()"] {
        assert!(!contents.contains(private), "{private} is in the copy");
    }
    let found = requests(&cli(&sandbox).run(&["trace", "cat", text(&copy)]).stdout);
    let histories =
        [&["Mail [EMAIL]"][..], &["Mail [EMAIL]", "[REDACTED] in [HOME]"], &["Deploy [PROJECT]"]];
    let mut expected = histories.map(request);
    for request in &mut expected {
        request["project"] = "[PROJECT]".into();
    }
    assert_eq!(found, expected);
}

#[test]
fn an_export_replaces_a_file_only_when_told_to_and_never_the_trace() {
    let sandbox = Sandbox::new();
    let (cli, file, taken) =
        (cli(&sandbox), record(&sandbox, &["Go"]), sandbox.home().join("taken"));
    let export = ["trace", "export", text(&file)];
    fs::write(&taken, "mine").unwrap();
    cli.problem("file_exists", &[&export[..], &["--output", "taken"]].concat());
    cli.problem("file_exists", &[&export[..], &["--output", text(&file), "--force"]].concat());
    cli.problem("io", &[&export[..], &["--output", "no/such/folder"]].concat());
    assert_eq!(fs::read_to_string(&taken).unwrap(), "mine");
    cli.json(&[&export[..], &["--output", "taken", "--force"]].concat());
    assert_eq!(requests(&cli.run(&["trace", "cat", "taken"]).stdout).len(), 1);
    assert_ne!(cli.json(&export)["file"], cli.json(&export)["file"]);
}

#[cfg(target_os = "linux")]
#[test]
fn open_hands_the_files_to_the_app_or_says_why_it_cannot() {
    use perigee_testkit::wait_for;

    let sandbox = Sandbox::new();
    let file = record(&sandbox, &["Go"]);
    // Beside the real binary is the real app. A child copies, so that we never hold them open.
    let run = |script: &str| {
        let mut shell = sandbox.command("sh");
        assert!(
            shell.args(["-c", script, env!("CARGO_BIN_EXE_perigee")]).status().unwrap().success()
        );
    };
    run(r#"ln "$0" perigee 2>/dev/null || cp "$0" perigee"#);
    let open = |display: &str| {
        let mut open = sandbox.command(sandbox.home().join("perigee"));
        open.args(["--json", "trace", "open"]).arg(file.strip_prefix(sandbox.home()).unwrap());
        open.envs([("DISPLAY", display), ("WAYLAND_DISPLAY", ""), ("PATH", text(sandbox.root()))]);
        serde_json::from_slice::<Value>(&open.output().unwrap().stdout).unwrap()["error"]["code"]
            .take()
    };
    assert_eq!([open(""), open("stand-in")], ["desktop", "app_not_found"]);

    run(r#"printf '#!/bin/sh\necho "$@" > asked\n' > perigee-app; chmod +x perigee-app"#);
    assert_eq!(open("stand-in"), Value::Null);
    let asked =
        || fs::read_to_string(sandbox.home().join("asked")).ok().filter(|it| it.ends_with('\n'));
    assert_eq!(wait_for("the app to start", asked), format!("--trace {}\n", file.display()));
}
