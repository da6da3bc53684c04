//! Where the tokens went.

use std::fs;

use perigee_testkit::{Conversation, Fields, Sandbox};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{agy, cli, column};

fn in_zone(sandbox: &Sandbox, zone: &str, args: &[&str]) -> String {
    let output =
        cli(sandbox).command(&[&["usage"], args].concat()).env("TZ", zone).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Each row's key and total.
fn totals(rows: &Value) -> Value {
    rows.as_array().unwrap().iter().map(|row| json!([row["key"], row["tokens"]["total"]])).collect()
}

#[test]
fn tokens_add_up_by_local_day_project_model_and_conversation() {
    let sandbox = Sandbox::new();
    let mut shop = agy(&sandbox, "shop");
    shop.about(Fields::default().bytes(7, "file:///src/shop")).turn("Noon", "Yes", [1000, 200, 30]);
    (shop.clock, shop.model) = (shop.clock + 4 * 3600, "claude-opus");
    shop.turn("Four hours on", "Yes", [4000, 0, 0]);
    Conversation::new(&sandbox, "antigravity-ide", "loose").turn("Noon", "Yes", [5, 0, 1]);

    let rows = |zone, args: &[&str]| {
        let usage: Value =
            serde_json::from_str(&in_zone(&sandbox, zone, &[args, &["--json"]].concat())).unwrap();
        totals(&usage["rows"])
    };
    assert_eq!(rows("UTC0", &[]), json!([["2026-12-01", 5236]]));
    assert_eq!(rows("JST-9", &[]), json!([["2026-12-01", 1236], ["2026-12-02", 4000]]));
    assert_eq!(rows("JST-9", &["--since", "2026-12-02"]), json!([["2026-12-02", 4000]]));
    assert_eq!(rows("UTC0", &["--until", "2026-12-01T16:00:03Z"]), json!([["2026-12-01", 1236]]));
    assert_eq!(rows("UTC0", &["--by", "project"]), json!([["/src/shop", 5230], [null, 6]]));
    assert_eq!(rows("UTC0", &["--by", "conversation"]), json!([["shop", 5230], ["loose", 6]]));
    assert_eq!(
        in_zone(&sandbox, "UTC0", &["--by", "Model"]),
        "MODEL             CALLS  INPUT  CACHED  OUTPUT  TOTAL   SHARE\n\
         claude-opus           1  4,000       0       0  4,000     76%\n\
         gemini-3.8-flash      2  1,005     200      31  1,236     24%\n\
         Total                 3  5,005     200      31  5,236    100%\n\n\
         On the API, these tokens would cost at least $0.00.\n"
    );
    assert!(
        cli(&sandbox).problem("usage", &["usage", "--since", "01/02/2026"]).contains("01/02/2026")
    );
    cli(&sandbox).problem("usage", &["usage", "--since", "1d", "--until", "2d"]);

    assert_eq!(cli(&sandbox).run(&["usage", "--csv", "--json"]).code, Some(2));
}

#[test]
fn a_title_stays_text_in_csv() {
    let sandbox = Sandbox::new();
    agy(&sandbox, "a").turn("=SUM(1,2) \"x\"", "Yes", [9, 2, 1]);
    agy(&sandbox, "b").turn(" @cmd", "Yes", [1, 0, 1]);
    assert_eq!(
        in_zone(&sandbox, "UTC0", &["--by", "conversation", "--csv"]),
        "conversation,title,calls,input,cached,output,thinking,total,complete\n\
         a,\"'=SUM(1,2) \"\"x\"\"\",1,9,2,1,0,12,true\nb,'@cmd,1,1,0,1,0,2,true\n"
    );
}

#[test]
fn a_copy_or_a_fork_does_not_count_its_originals_calls_again() {
    let sandbox = Sandbox::new();
    let original = agy(&sandbox, "original").turn("Hi", "Yes", [100, 0, 0]).path.clone();
    fs::copy(&original, Conversation::folder(&sandbox, "antigravity").join("original.db")).unwrap();
    // With the original's id, the writer gives its first call the original's response id.
    let mut fork = Conversation::at(&original.with_file_name("fork.db"), "original");
    fork.about(Fields::default().at(&[2], Fields::default().number(1, Conversation::START + 60)));
    fork.turn("Hi", "Yes", [100, 0, 0]).turn("And then?", "No", [7, 0, 0]);
    let usage = cli(&sandbox).json(&["usage", "--by", "conversation"]);
    assert_eq!(totals(&usage["rows"]), json!([["original", 100], ["fork", 7]]));
}

#[test]
fn wastes_are_pointed_out_and_honest_work_is_not() {
    let sandbox = Sandbox::new();
    let read = |line: u32| {
        Fields::generic("view_file", &json!({ "AbsolutePath": "/a.rs", "StartLine": line }), "")
    };
    let (mut wasteful, mut honest) = (agy(&sandbox, "wasteful"), agy(&sandbox, "honest"));
    for turn in 0..5 {
        let tokens = if turn < 2 { [1000, 30_000, 9] } else { [150_000, 0, 9] };
        wasteful.turn("Go", "Yes", tokens).add(Fields::command("npm test", "", 1)).add(read(1));
        let tokens = if turn % 2 == 0 { [60_000, 0, 9] } else { [1000, 60_000, 9] };
        honest.turn("Go", "Yes", tokens).add(Fields::command("npm test", "", 1)).add(read(turn));
        honest.add(Fields::generic("write_file", &json!({ "Path": "/a.rs" }), ""));
    }
    let wasteful = cli(&sandbox).json(&["usage"])["wasteful"].take();
    assert_eq!(column(&wasteful, "/id"), json!(["wasteful"]));
    let wastes = &wasteful[0]["wastes"];
    assert_eq!(
        column(wastes, "/kind"),
        json!(["huge_context", "cache_collapse", "repeated_read", "repeated_command"])
    );
    assert_eq!(
        (column(wastes, "/times"), column(wastes, "/step")),
        (json!([3, 3, 5, 5]), json!([9, 9, 3, 2]))
    );
    assert_eq!(&cli(&sandbox).json(&["history", "show", "wasteful"])["wastes"], wastes);
    assert!(cli(&sandbox).run(&["usage"]).stdout.contains("`npm test` ran 5 times."));
}

#[test]
fn a_drop_names_what_ran_on_its_pool_and_the_share_that_nothing_explains() {
    let sandbox = Sandbox::new();
    let range = ["--since", "2026-12-01T12:00:00Z", "--until", "2026-12-01T15:00:00Z"];
    let ask = |window| [&["usage", "--drop", window], &range[..]].concat();
    cli(&sandbox).problem("no_quota_history", &ask("gemini"));
    let store = Connection::open(sandbox.perigee_home().join("perigee.db")).unwrap();
    let record = |account: &str, window: &str, minutes: [u64; 2], remaining: f64| {
        let [since, until] = minutes.map(|minute| (Conversation::START + minute * 60) as i64);
        let pool = window.split('-').next();
        let row = "INSERT INTO quota_history VALUES (?, ?, ?, ?, ?, ?, NULL)";
        store.execute(row, (account, window, since, until, pool, remaining)).unwrap();
    };
    for (minutes, remaining) in [([0, 10], 1.0), ([30, 100], 0.875), ([110, 170], 0.5)] {
        record("me@example.com", "gemini-5h", minutes, remaining);
    }
    record("me@example.com", "gemini-weekly", [0, 170], 0.5);
    record("me@example.com", "3p-5h", [5, 5], 0.5);
    for (id, minute, model, tokens) in [
        ("small", 15, "gemini-3.8-flash", 10),
        ("large", 20, "Gemini 4 Argon", 900),
        ("claude", 105, "claude-opus", 5000),
        ("later", 200, "gemini-3.8-flash", 7000),
    ] {
        let mut it = agy(&sandbox, id);
        (it.clock, it.model) = (it.clock + minute * 60, model);
        it.turn(id, "Yes", [tokens, 0, 0]);
    }

    let report = cli(&sandbox).json(&ask("Gemini"));
    assert_eq!(
        json!([report["window"], report["dropped"], report["unexplained"]]),
        json!(["gemini-5h", 0.5, 0.75])
    );
    assert_eq!(totals(&report["conversations"]), json!([["large", 900], ["small", 10]]));
    let text = cli(&sandbox).run(&ask("gemini-5h")).stdout;
    assert!(text.contains("At least 75.0%") && text.contains("not Google's accounting"), "{text}");
    assert_eq!(cli(&sandbox).json(&ask("gemini-weekly"))["dropped"], 0.0);
    assert_eq!(cli(&sandbox).json(&ask("3p"))["dropped"], Value::Null, "one reading tells nothing");

    // The calls came just before the period, and showed within it.
    let late = ["--since", "2026-12-01T12:25:00Z", "--until", "2026-12-01T12:35:00Z"];
    record("me@example.com", "gemini-5h", [22, 24], 0.9375);
    let report = cli(&sandbox).json(&[&["usage", "--drop", "gemini"], &late[..]].concat());
    assert_eq!(report["unexplained"], 0.0);
    assert_eq!(totals(&report["conversations"]), json!([["large", 900]]));

    record("you@example.com", "gemini-5h", [0, 170], 0.25);
    assert!(cli(&sandbox).problem("usage", &ask("gemini")).contains("you@example.com"));
    let yours = [ask("gemini"), vec!["--account", "You@example.com"]].concat();
    assert_eq!(cli(&sandbox).json(&yours)["dropped"], 0.0);
}
