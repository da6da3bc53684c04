//! `perigee quota` against stand-ins for each source.

mod agy;
mod background;
mod hub;
mod servers;
mod suspension;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::quota::*;
use perigee_testkit::*;
use serde_json::{Value, json};

use crate::cli;

const SUMMARY: &str = "RetrieveUserQuotaSummary";
const USER_STATUS: &str = "GetUserStatus";
const REFRESH: &[&str] = &["quota", "--refresh"];
const IF_STALE: &[&str] = &["quota", "--refresh", "--if-stale"];
const ASK_IN_BACKGROUND: &str = "[quota]\nask_agy_in_background = true";
/// A reset that no test lives to see.
const FAR: &str = "2099-01-03T10:00:00Z";

/// The source, and what each pool has left.
fn gist(report: &Value) -> Value {
    let pools = report["pools"].as_array().unwrap().iter();
    let left = pools.map(|pool| (pool["id"].as_str().unwrap(), pool["remaining"].clone()));
    json!([report["source"], left.collect::<Value>()])
}

fn agy_with(sandbox: &Sandbox, gemini: f64) -> ScriptedAgy {
    let agy = ScriptedAgy::install(sandbox, "1.5.17");
    agy.answer("usage", usage(&[("gemini-weekly", gemini, FAR)]));
    agy
}

#[test]
fn with_no_antigravity_there_is_a_problem_and_no_number() {
    let sandbox = Sandbox::new();
    let message = cli(&sandbox).problem("antigravity_not_found", &["quota"]);
    assert!(message.contains("not running") && message.contains("antigravity.agy"), "{message}");
}

#[test]
fn bars_show_each_window_in_local_time_and_unknown_as_unknown() {
    let sandbox = Sandbox::new();
    let mut answer = usage(&[
        ("gemini-weekly", 0.41, FAR),
        ("gemini-5h", 0.999, FAR),
        ("3p-weekly", 0.0, "2099-01-03T23:00:00Z"),
        ("3p-5h", 1.0, FAR),
    ]);
    answer["command"]["data"]["groups"][0]["buckets"][3]["disabled"] = true.into();
    ScriptedAgy::install(&sandbox, "1.5.17").answer("usage", answer);
    let printed = cli(&sandbox).command(&["quota"]).env("TZ", "JST-9").output().unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    let expected = "agy
  Gemini, 5 hours          ███████████████████░  99% left, resets on 3 January
  Gemini, week             ████████░░░░░░░░░░░░  41% left, resets on 3 January
  Claude and GPT, 5 hours  ····················  unavailable while another limit is spent
  Claude and GPT, week     ░░░░░░░░░░░░░░░░░░░░  empty, back on 4 January
  Read ";
    assert!(printed.starts_with(expected) && printed.ends_with("from agy's /usage\n"), "{printed}");
}

#[test]
fn a_fresh_reading_is_shown_without_asking_until_its_reset_passes() {
    let sandbox = Sandbox::new();
    let agy = agy_with(&sandbox, 0.5);
    let first = cli(&sandbox).json(&["quota"]);
    assert_eq!((cli(&sandbox).json(&["quota"]), agy.usage_calls()), (first, 1));

    // However slow the machine, try until a reading is taken before its reset.
    let reset = wait_for("a reading before its reset", || {
        let reset = Timestamp::now() + SignedDuration::from_secs(agy.usage_calls() as i64 * 2);
        agy.answer("usage", usage(&[("gemini-weekly", 0.0, &reset.to_string())]));
        let report = cli(&sandbox).json(REFRESH);
        (report["read_at"].as_str()?.parse::<Timestamp>().ok()? < reset).then_some(reset)
    });
    agy.answer("usage", usage(&[("gemini-weekly", 1.0, FAR)]));
    wait_until("the reset", || Timestamp::now() > reset);
    assert_eq!(gist(&cli(&sandbox).json(&["quota"])), json!(["usage", {"gemini": 1.0}]));
}

#[test]
fn watch_prints_a_line_for_each_change_and_ends_with_its_reader() {
    let sandbox = Sandbox::new();
    let mut watch = cli(&sandbox).command(&["quota", "--watch", "--json"]);
    let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["error"]["code"], "antigravity_not_found");

    let agy = agy_with(&sandbox, 0.5);
    let change = |left| {
        agy.answer("usage", usage(&[("gemini-weekly", left, FAR)]));
        wait_until("the change", || cli(&sandbox).json(REFRESH)["pools"][0]["remaining"] == left);
    };
    let mut reading = || std::iter::repeat_with(&mut next).find(|line| line["error"].is_null());
    change(0.5);
    assert_eq!(gist(&reading().unwrap()), json!(["usage", {"gemini": 0.5}]));
    change(0.5);
    change(0.4);
    assert_eq!(gist(&reading().unwrap()), json!(["usage", {"gemini": 0.4}]));

    drop(lines);
    let mut left = 0.4;
    let ended = wait_for("the watch to end", || {
        left -= 0.0001;
        agy.answer("usage", usage(&[("gemini-weekly", left, FAR)]));
        cli(&sandbox).json(REFRESH);
        watch.try_wait().unwrap()
    });
    assert!(ended.success());
}

#[test]
fn a_call_refused_for_quota_empties_its_pool_and_other_refusals_do_not() {
    let sandbox = Sandbox::new();
    let (cli, model) = (cli(&sandbox), ModelServer::start());
    agy_with(&sandbox, 0.5);
    cli.json(&["quota"]);

    let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &model.url())]);
    for (name, reason) in
        [("claude-opus", "QUOTA_EXHAUSTED"), ("gemini-pro", "RATE_LIMIT_EXCEEDED")]
    {
        let details = json!([{"reason": reason, "metadata": {"quotaResetTimeStamp": FAR}}]);
        let error = json!({"error": {"code": 429, "details": details}}).to_string();
        let request = json!({"model": name, "request": {"contents": []}});
        let mut caller = traced.connect();
        caller.post("/v1internal:streamGenerateContent?alt=sse", request.to_string());
        let mut server = model.accept();
        server.message().unwrap();
        let head = "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nContent-Length";
        server.send(format!("{head}: {}\r\n\r\n{error}", error.len()));
        caller.message().unwrap();
    }
    traced.finish();

    let report = cli.json(&["quota"]);
    assert_eq!(gist(&report), json!(["trace", {"gemini": 0.5, "3p": 0.0}]));
    assert_eq!(report["pools"][1]["resets_at"], FAR);
}
