//! Undo for every turn.

use serde_json::json;

use super::*;

#[test]
fn a_turn_is_undone_with_its_shell_edits_and_nothing_of_the_project_runs() {
    let guarded = Guarded::new();
    guarded.save("perigee.toml", "[[check]]\nname = \"tests\"\nrun = \"touch ran\"\n");
    let mut talk = guarded.conversation("c1");
    talk.prompt("Tidy up");
    talk.command(&format!("rm notes.txt; {BREAK_TOTAL}"));
    assert_eq!((talk.stop(), guarded.read("ran")), (None, None));

    let run = guarded.expect("not_checked", "Not checked");
    assert_eq!((&run["task"], &run["agent"]), (&json!("Tidy up"), &json!("conversation")));
    assert_eq!(run["history"][0]["answer"], "All done.");
    assert_eq!(changed(&guarded, &[]), ["notes.txt", "prices.py"]);
    guarded.cli().json(&["loop", "undo", "--to", "0", "--yes"]);
    assert_eq!(
        (guarded.read("notes.txt"), guarded.read("prices.py")),
        (Some(NOTES.into()), Some(PRICES.into()))
    );

    assert_eq!(run["resumable"], false);
    for refused in
        [&["loop", "resume"][..], &["loop", "resume", "--more", "2"], &["loop", "note", "Go on"]]
    {
        assert!(guarded.cli().problem("run_ended", refused).contains("your own conversation"));
    }
}

#[test]
fn only_turns_that_change_files_are_iterations_each_with_its_own_tokens() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("What is in here?");
    talk.command("test -e notes.txt");
    guarded.save("notes.txt", "Mine.\n");
    talk.stop();
    assert!(guarded.runs().is_empty());
    assert_eq!(guarded.cli().json(&["status"])["runs"], json!([]));

    talk.prompt("Add a");
    talk.write("a.txt", "a");
    talk.stop();
    talk.prompt("Why?");
    talk.stop();
    talk.prompt("Add b and c");
    talk.write("b.txt", "b");
    talk.write("c.txt", "c");
    talk.stop();

    let run = guarded.only_run();
    let turn = |it: &Value| {
        (it["prompt"].clone(), it["work"]["files"].clone(), it["cost"]["tokens"]["total"].clone())
    };
    let turns: Vec<_> = run["history"].as_array().unwrap().iter().map(turn).collect();
    assert_eq!(
        turns,
        [(json!("Add a"), json!(1), json!(220)), (json!("Add b and c"), json!(2), json!(330))]
    );
}

#[test]
fn each_undo_of_the_last_turn_goes_one_further_back_and_redoes_nothing() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    let mut add = |name: &str| {
        talk.prompt("Go on");
        talk.write(name, name);
        talk.stop();
    };
    let present = || ["a", "b", "c"].map(|name| guarded.read(name).is_some());
    add("a");
    add("b");
    guarded.undo_last();
    assert_eq!(present(), [true, false, false]);
    add("c");
    guarded.undo_last();
    assert_eq!(present(), [true, false, false]);
    guarded.undo_last();
    assert_eq!(present(), [false; 3]);
    assert_eq!(guarded.undo_last()["changes"], json!([]));
}

#[test]
fn the_users_edit_to_a_file_that_the_agent_has_just_edited_survives() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Change the total");
    talk.command(BREAK_TOTAL);
    guarded.save("prices.py", &guarded.read("prices.py").unwrap().replace("/ 2", "* 0.5"));
    talk.stop();
    guarded.undo_last();
    assert_eq!(guarded.read("prices.py").unwrap(), PRICES.replace("/ 2", "* 0.5"));
}

#[test]
fn a_secret_in_a_prompt_is_stored_nowhere() {
    let guarded = Guarded::new();
    let secret = "Zq7vRk29mWx4LpT8";
    let mut talk = guarded.conversation("c1");
    talk.prompt(&format!("Deploy with DB_PASSWORD={secret}"));
    talk.command(&format!("echo {secret} > /dev/null; touch deployed"));
    talk.stop_with(&format!("I used {secret}."), json!({}));
    assert!(crate::text(&guarded.only_run()["task"]).starts_with("Deploy with DB_PASSWORD="));
    shell(&guarded.sandbox, &guarded.sandbox.perigee_home(), &format!("! grep -r {secret} ."));
}

#[test]
fn turning_the_guard_off_takes_its_hooks_away() {
    let guarded = Guarded::new();
    assert_eq!(guarded.cli().json(&["guard", "status"])["enabled"], true);
    assert_eq!(guarded.cli().json(&["guard", "off"])["enabled"], false);
    let mut talk = guarded.conversation("c1");
    talk.prompt("Tidy up");
    talk.command("rm notes.txt");
    assert!(guarded.runs().is_empty());
}

#[test]
fn what_the_user_saves_while_the_agent_only_looks_around_is_no_turn() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("What is in here?");
    guarded.save("mine.txt", "Mine.\n");
    talk.command("git status --short | grep -q mine");
    talk.stop();
    assert!(guarded.runs().is_empty());
}

#[test]
fn tidying_leaves_no_lock_of_an_old_conversation() {
    let guarded = Guarded::new();
    let mut talk = guarded.conversation("c1");
    talk.prompt("Hello");
    talk.stop();
    let locks = guarded.sandbox.perigee_home().join("locks");
    shell(&guarded.sandbox, &locks, "touch -c -t 200001010000 *; ls | grep -q ^conversation-");
    guarded.cli().run(&["guard", "tidy"]);
    shell(&guarded.sandbox, &locks, "! ls | grep -E '^(conversation|run)-'");
}
