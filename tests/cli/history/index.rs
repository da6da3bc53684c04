//! The list, search, and the index behind them.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use perigee_testkit::{Conversation, Fields, Sandbox};
use rusqlite::Connection;
use serde_json::json;

use super::{agy, cache_holds, cli, column, files, found, index_file, listed};

#[test]
fn one_list_has_all_three_products_with_the_last_active_first() {
    let sandbox = Sandbox::new();
    assert!(cli(&sandbox).run(&["history", "list"]).stdout.starts_with("No conversations"));
    for (hour, product, id) in
        [(2, "antigravity-cli", "cli"), (1, "antigravity", "app"), (3, "antigravity-ide", "ide")]
    {
        let mut it = Conversation::new(&sandbox, product, id);
        it.clock += hour * 3600;
        it.about(Fields::default().bytes(7, "file:///home/me/my%20shop")).turn(
            &format!("Ask\n  {id}"),
            "Yes",
            [100, 20, 3],
        );
    }
    assert_eq!(listed(&sandbox, "/product"), json!(["ide", "cli", "app"]));
    assert_eq!(listed(&sandbox, "/resume"), json!([null, "agy --conversation cli", null]));

    let page = cli(&sandbox).json(&["history", "list", "--limit", "1"]);
    assert_eq!(
        (column(&page["conversations"], "/title"), &page["total"]),
        (json!(["Ask ide"]), &json!(3))
    );
    let text = cli(&sandbox)
        .command(&["history", "list", "--limit=1"])
        .env("TZ", "UTC0")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8(text.stdout).unwrap(),
        "ID   LAST ACTIVE       FROM  PROJECT  TOKENS   TITLE\n\
         ide  2026-12-01 15:00  ide   my shop     123   Ask ide\n\n1 of 3; --limit 0 shows all.\n"
    );
}

#[test]
fn the_products_own_title_wins_and_a_rename_shows() {
    let sandbox = Sandbox::new();
    agy(&sandbox, "a")
        .turn("Hello", "Hi", [1, 0, 1])
        .add(Fields::step(23).at(&[30, 4], "Greeting\nMore"));
    assert_eq!(listed(&sandbox, "/title"), json!(["Greeting"]));

    let catalog = sandbox.home().join(".gemini/antigravity-cli/conversation_summaries.db");
    let catalog = Connection::open(catalog).unwrap();
    let rows = r#"PRAGMA journal_mode = WAL;
        CREATE TABLE conversation_summaries (conversation_id, title, preview, workspace_uris);
        INSERT INTO conversation_summaries VALUES ('a', 'Manners', '', '["file:///c%3A/shop"]'), ('gone', 'x', '', '')"#;
    catalog.execute_batch(rows).unwrap();
    assert_eq!(listed(&sandbox, "/title"), json!(["Manners"]));
    assert_eq!(listed(&sandbox, "/workspace"), json!([r"C:\shop"]));

    catalog.execute_batch("UPDATE conversation_summaries SET title = 'Etiquette'").unwrap();
    assert_eq!(
        (found(&sandbox, "etiquette"), found(&sandbox, "manners")),
        (json!(["a"]), json!([]))
    );
    assert_eq!(cli(&sandbox).json(&["history", "show", "a"])["title"], "Etiquette");
}

#[test]
fn search_finds_code_paths_parts_of_names_and_short_words_in_any_script() {
    let sandbox = Sandbox::new();
    let read = json!({ "Path": r"C:\shop\src\cart_total.ts" });
    agy(&sandbox, "code")
        .add(Fields::prompt("Why?"))
        .add(Fields::answer("Call parseHttpResponse(\"x\") OR a->b").thinking("Ünïcode façade"))
        .add(Fields::generic("read_file", &read, "let n = 100%; // C#"));
    agy(&sandbox, "zh").turn("请帮我修复用户登录时的错误", "好的", [1, 0, 1]);
    agy(&sandbox, "ja").turn("ログイン画面の認証を直して", "完了", [1, 0, 1]);
    for (text, expected) in [
        ("httpresp", "code"),
        ("parseHttpResponse(\"x\")", "code"),
        (r"src\cart_total.ts", "code"),
        ("ÜNÏCODE", "code"),
        ("a->b", "code"),
        ("->", "code"),
        ("c#", "code"),
        ("%", "code"),
        ("façade 100%", "code"),
        ("登录", "zh"),
        ("错误", "zh"),
        ("修复\u{3000}登录", "zh"),
        ("認証", "ja"),
        ("完了", "ja"),
        ("了", "ja"),
    ] {
        assert_eq!(found(&sandbox, text), json!([expected]), "{text}");
    }
    for text in ["登录 OR 認証", "http*", "text:call", "\"", "NEAR(a b)", "cart%ts", "录登"] {
        let expected = if text == "\"" { json!(["code"]) } else { json!([]) };
        assert_eq!(found(&sandbox, text), expected, "{text}");
    }
    cli(&sandbox).problem("usage", &["history", "search", " "]);
    cli(&sandbox).problem("usage", &["history", "search", &"x".repeat(1001)]);
}

#[test]
fn search_sees_the_project_an_edit_and_coloured_output_but_not_the_names_of_arguments() {
    let sandbox = Sandbox::new();
    let added = Fields::default().bytes(1, "let osprey;").number(2, 1);
    agy(&sandbox, "a")
        .about(Fields::default().bytes(7, "file:///src/aviary"))
        .add(Fields::prompt("Go"))
        .add(Fields::step(5).at(&[10, 2, 1, 2, 3, 3], added))
        .add(Fields::command("make", "\u{1b}[31merror\u{1b}[0m: no\tnest\r\n", 1));
    for text in ["src/aviary", "osprey", "error:", "make"] {
        assert_eq!(found(&sandbox, text), json!(["a"]), "{text}");
    }
    assert_eq!(found(&sandbox, "CommandLine"), json!([]));
    let shown = cli(&sandbox).json(&["history", "show", "a"]);
    assert_eq!(shown["steps"][2]["text"], "error: no\tnest\r\n");
}

#[test]
fn the_exact_text_comes_first_with_a_snippet() {
    let sandbox = Sandbox::new();
    let answer = format!("{} the\nLeap Year rule {}", "word ".repeat(20), "more ".repeat(40));
    agy(&sandbox, "exact").turn("Why?", &answer, [1, 0, 1]);
    let mut newer = agy(&sandbox, "loose");
    newer.clock += 100;
    newer.turn("Which year?", "One with a leap.", [1, 0, 1]);

    let hits = cli(&sandbox).json(&["history", "search", "leap", "year"])["conversations"].take();
    assert_eq!(column(&hits, "/id"), json!(["exact", "loose"]));
    let before = format!("…{}the ", "word ".repeat(7));
    let after = format!(" rule {}…", "more ".repeat(19).trim_end());
    let snippet = json!({ "step": 1, "kind": "assistant", "before": before, "matched": "Leap Year", "after": after });
    assert_eq!(hits[0]["snippets"], json!([snippet]));
    assert_eq!(column(&hits[1]["snippets"], "/matched"), json!(["year", "leap"]));
    assert_eq!(cli(&sandbox).json(&["history", "search", "leap", "--limit", "1"])["more"], true);
}

#[test]
fn the_index_follows_growth_a_rewind_and_deletion() {
    let sandbox = Sandbox::new();
    agy(&sandbox, "other").turn("Stay", "Here", [1, 0, 1]);
    let mut it = agy(&sandbox, "live");
    it.turn("Name a bird", "kingfisher 翡翠鳥", [10, 0, 1]);
    assert_eq!(found(&sandbox, "kingfisher"), json!(["live"]));
    it.turn("Another", "albatross", [20, 0, 2]);
    assert_eq!(found(&sandbox, "albatross"), json!(["live"]));

    it.rewind(2).turn("Once more", "cormorant", [40, 0, 4]);
    assert_eq!(
        (found(&sandbox, "albatross"), found(&sandbox, "cormorant")),
        (json!([]), json!(["live"]))
    );
    assert_eq!(listed(&sandbox, "/tokens/total"), json!([77, 2]), "what was rewound was spent");

    let path = it.path.clone();
    drop(it);
    assert!(cache_holds(&sandbox, "kingfisher"));
    fs::remove_file(path).unwrap();
    assert_eq!(listed(&sandbox, "/id"), json!(["other"]));
    for text in ["kingfisher", "albatross", "Name a bird", "翡翠鳥"] {
        assert!(!cache_holds(&sandbox, text), "{text}");
    }
}

#[test]
fn a_file_of_the_same_size_and_time_is_not_read_again() {
    let sandbox = Sandbox::new();
    let write = |word, age: u64| {
        let path = Conversation::folder(&sandbox, "antigravity-cli").join("a.db");
        let _ = fs::remove_file(&path);
        agy(&sandbox, "a").turn(word, "Yes", [1, 0, 1]);
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000 - age);
        File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
        listed(&sandbox, "/title")
    };
    assert_eq!(write("first", 0), json!(["first"]));
    assert_eq!(write("other", 0), json!(["first"]));
    assert_eq!(write("other", 1), json!(["other"]));
}

#[test]
fn a_deleted_damaged_or_newer_index_is_rebuilt() {
    let sandbox = Sandbox::new();
    agy(&sandbox, "a").turn("Find the heron", "Yes", [1, 0, 1]);
    let index = index_file(&sandbox);
    let run = |sql| Connection::open(&index).unwrap().execute_batch(sql).unwrap();
    let harms: [&dyn Fn(); 6] = [
        &|| {},
        &|| fs::remove_dir_all(index.parent().unwrap()).unwrap(),
        &|| fs::write(&index, "rubbish ".repeat(999)).unwrap(),
        &|| File::options().write(true).open(&index).unwrap().set_len(9000).unwrap(),
        &|| run("PRAGMA user_version = 99; DELETE FROM passages"),
        &|| run("DROP TABLE passages"),
    ];
    for harm in harms {
        harm();
        assert_eq!(found(&sandbox, "heron"), json!(["a"]));
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(index).unwrap()) & 0o777, 0o600);
}

#[test]
fn commands_that_index_at_once_all_get_the_whole_answer() {
    let sandbox = Sandbox::new();
    for n in 0..40 {
        agy(&sandbox, &format!("c{n}")).turn("Go", "Gone", [5, 0, 5]);
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(cli(&sandbox).json(&["usage"])["tokens"]["total"], 400));
        }
    });
}

#[test]
fn secrets_reach_neither_the_index_nor_any_output() {
    let sandbox = Sandbox::new();
    let (token, key) = (format!("ghp_{}", "a1B2".repeat(9)), "QUJD".repeat(16));
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n");
    let mut it = agy(&sandbox, "a");
    it.turn(&format!("{} {token}", "Deploy with ".repeat(7)), "Yes", [1, 0, 1])
        .add(Fields::generic("write_file", &json!({ "Path": "/key", "CodeContent": pem }), ""))
        .add(Fields::generic("call", &json!({ "api_key": "0f8fad5b-d9cb-469f" }), &token));
    let coloured = format!("DB_\u{1b}[31mPASSWORD\u{1b}[m=hunter2 \u{1b}[1m{token}");
    it.add(Fields::command("env", &coloured, 0));
    for _ in 0..5 {
        it.add(Fields::command("DB_PASSWORD=\"hunter2\" make", "", 0));
    }

    let commands: [&[&str]; 5] = [
        &["history", "list", "--json"],
        &["history", "search", "--json", "deploy", "make", "api_key", "private"],
        &["history", "show", "a", "--json"],
        &["history", "show", "a", "--markdown"],
        &["usage", "--by", "conversation"],
    ];
    for command in commands {
        let text = cli(&sandbox).run(command).stdout;
        assert!(text.contains("REDACTED"), "{command:?}: {text}");
        for secret in ["ghp_a1", &key, "0f8fad5b", "hunter2"] {
            assert!(
                !text.contains(secret) && !cache_holds(&sandbox, secret),
                "{command:?}: {secret}"
            );
        }
    }
}

#[test]
fn antigravitys_files_stay_as_they_are_whether_closed_live_or_killed() {
    let sandbox = Sandbox::new();
    let folder = Conversation::folder(&sandbox, "antigravity-cli");
    agy(&sandbox, "closed").turn("One", "Yes", [1, 0, 0]);
    let mut live = agy(&sandbox, "live");
    live.turn("Two", "Yes", [20, 0, 0]);
    let mut dying = Conversation::at(&sandbox.root().join("dying.db"), "killed");
    dying.turn("Three", "Yes", [300, 0, 0]);
    for end in ["db", "db-wal"] {
        fs::copy(dying.path.with_extension(end), folder.join("killed").with_extension(end))
            .unwrap();
    }

    // The time of the folder would show a file that came and went.
    let state = || (files(&folder), fs::metadata(&folder).unwrap().modified().unwrap());
    let before = state();
    assert_eq!(cli(&sandbox).json(&["usage"])["tokens"]["total"], 321);
    for id in ["closed", "live", "killed"] {
        assert_eq!(cli(&sandbox).json(&["history", "show", id])["steps"][1]["text"], "Yes");
    }
    assert!(state() == before, "the folder changed");
}
