//! Files that are empty, damaged, locked, newer, encrypted, or something else.

use std::fs::{self, File};

use perigee_testkit::{Conversation, Fields, Sandbox};
use rusqlite::Connection;
use serde_json::json;

use super::{agy, cli, column, listed};

#[test]
fn a_file_that_gives_nothing_is_named_and_the_rest_still_shows() {
    let sandbox = Sandbox::new();
    let folder = Conversation::folder(&sandbox, "antigravity-cli");
    agy(&sandbox, "good").turn("Hi", "Yes", [4, 0, 1]);
    agy(&sandbox, "blank");
    fs::write(folder.join("empty.db"), "").unwrap();
    assert_eq!(cli(&sandbox).json(&["usage"])["tokens"]["complete"], true);

    fs::write(folder.join("rubbish.db"), "rubbish ".repeat(999)).unwrap();
    fs::create_dir(folder.join("folder.db")).unwrap();
    let endless = "CREATE VIEW steps AS WITH RECURSIVE n (idx, step_payload) AS
        (VALUES (0, '') UNION ALL SELECT idx + 1, '' FROM n) SELECT * FROM n";
    Connection::open(folder.join("foreign.db")).unwrap().execute_batch(endless).unwrap();
    for name in ["old1.pb", "old2.pb", "good.pb", "._good.db", "notes.txt"] {
        fs::write(folder.join(name), "?").unwrap();
    }

    let list = cli(&sandbox).run(&["history", "list"]);
    assert_eq!((list.code, list.stderr.lines().count()), (Some(0), 6), "{list:#?}");
    assert!(list.stdout.contains("good") && list.stderr.contains("2 old conversations"));
    for (name, code, cause) in [
        ("blank.db", "conversation_unreadable", "it is empty"),
        ("empty.db", "conversation_unreadable", "it is empty"),
        ("rubbish.db", "conversation_unreadable", "it is damaged"),
        ("foreign.db", "conversation_unreadable", "it is not a conversation"),
        ("folder.db", "io", "it is not a file"),
    ] {
        assert!(list.stderr.contains(&format!("{name}: {cause}")), "{name}: {}", list.stderr);
        let path = folder.join(name);
        assert!(
            cli(&sandbox)
                .problem(code, &["history", "show", path.to_str().unwrap()])
                .contains(cause)
        );
    }
    assert!(
        cli(&sandbox)
            .problem("conversation_unreadable", &["history", "show", "old1"])
            .contains("encrypted")
    );
    let usage = cli(&sandbox).json(&["usage"]);
    assert_eq!(
        json!([usage["tokens"]["total"], usage["tokens"]["complete"], usage["encrypted"]]),
        json!([5, false, 2])
    );
}

#[test]
fn a_newer_cut_or_partly_damaged_file_is_read_as_far_as_it_goes() {
    let sandbox = Sandbox::new();
    let newer = "PRAGMA user_version = 2; ALTER TABLE steps ADD COLUMN more";
    agy(&sandbox, "newer").turn("Hi", "Yes", [4, 0, 1]).db.execute_batch(newer).unwrap();
    let spoil = "UPDATE steps SET step_payload = x'ff' WHERE idx = 1";
    agy(&sandbox, "spoilt").turn("Hi", "Yes", [4, 0, 1]).db.execute_batch(spoil).unwrap();
    let path = {
        let mut it = agy(&sandbox, "cut");
        it.turn("Hi", "Yes", [4, 0, 1]);
        for _ in 0..20 {
            it.add(Fields::command("make", &"x".repeat(3000), 0));
        }
        it.path.clone()
    };
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(file.metadata().unwrap().len() - 20_000).unwrap();

    for (id, cause) in
        [("newer", "newer than"), ("spoilt", "1 of its steps"), ("cut", "last steps are missing")]
    {
        let shown = cli(&sandbox).json(&["history", "show", id]);
        assert!(shown["warnings"][0].as_str().unwrap().contains(cause), "{shown}");
        assert_eq!(
            json!([
                shown["steps"][0]["text"],
                shown["tokens"]["total"],
                shown["tokens"]["complete"]
            ]),
            json!(["Hi", 5, false])
        );
    }
    assert_eq!(listed(&sandbox, "/tokens/complete"), json!([false, false, false]));
}

#[test]
fn a_locked_file_gives_what_is_committed() {
    let sandbox = Sandbox::new();
    let mut it = agy(&sandbox, "a");
    it.db.execute_batch("PRAGMA locking_mode = EXCLUSIVE").unwrap();
    it.turn("Committed", "Yes", [4, 0, 1]).db.execute_batch("BEGIN EXCLUSIVE").unwrap();
    it.turn("Not yet", &"x".repeat(5_000_000), [40, 0, 10]);
    assert_eq!(
        column(&cli(&sandbox).json(&["history", "show", "a"])["steps"], "/text"),
        json!(["Committed", "Yes"])
    );
}

#[test]
fn a_killed_turn_has_unknown_tokens_and_a_bad_byte_costs_no_step() {
    let sandbox = Sandbox::new();
    agy(&sandbox, "a")
        .add(Fields::prompt("Count"))
        .add(Fields::step(15).status(8).at(&[20, 1], b"one \xe4\xba"));
    let shown = cli(&sandbox).json(&["history", "show", "a"]);
    assert_eq!(
        json!([shown["steps"][1]["text"], shown["steps"][1]["status"]]),
        json!(["one \u{fffd}", "unfinished"])
    );
    let unknown = json!({ "input": null, "cached": null, "output": null, "thinking": null, "total": null, "complete": false });
    assert_eq!(shown["tokens"], unknown);
    assert!(cli(&sandbox).run(&["usage", "--csv"]).stdout.ends_with(",1,0,,,,,,false\n"));
}
