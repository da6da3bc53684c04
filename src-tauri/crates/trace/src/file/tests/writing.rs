use super::*;

/// Each file's name after the time, its title, and how many calls it has.
#[track_caller]
fn check(calls: impl IntoIterator<Item = Call>, expected: &[(&str, &str, usize)]) {
    let (folder, files) = write(calls);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len());
    let traces: Vec<_> = files.iter().map(|file| open(file).overview()).collect();
    let found = files.iter().zip(&traces).map(|(file, trace)| {
        let name = file.file_name().unwrap().to_str().unwrap().split_once(" - ").unwrap().1;
        (name, trace.title.as_str(), trace.calls.len())
    });
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn each_root_conversation_has_a_file_and_the_recorder_one_for_the_rest() {
    let mut subagent = agent(3, "child", &["Look"]);
    subagent.request.as_mut().unwrap()["request"]["labels"]["root_cascade_id"] = "a".into();
    let other = call(2, "/v1internal:fetchUserInfo", json!({}), json!({}));
    check(
        [agent(0, "a", &["One"]), agent(1, "b", &["Two?"]), other, subagent],
        &[("One.html", "One", 2), ("Two_.html", "Two?", 1), ("Other calls.html", "Other calls", 1)],
    );
}

#[test]
fn a_title_names_its_conversation_whenever_it_comes() {
    let [a, b] = [("a", "Fix it"), ("b", "Test it")].map(|(id, prompt)| agent(5, id, &[prompt]));
    let title = title_call(0, "Fix it", "**The Fix**\nmore");
    let expected = [("Test it.html", "Test it", 1), ("The Fix.html", "The Fix", 2)];
    check([a.clone(), b.clone(), title.clone()], &expected);
    check([title, b, a], &[expected[1], expected[0]]);
}

#[test]
fn the_session_takes_a_title_and_a_verdict_to_their_conversation() {
    let of = |session: &str, mut call: Call| {
        call.request.as_mut().unwrap()["request"]["sessionId"] = session.into();
        call
    };
    let mut judge = agent(3, "judge", &["rm x"]);
    let tools = json!([{"functionDeclarations": [{"name": "submit_verdict"}]}]);
    judge.request.as_mut().unwrap()["request"]["tools"] = tools;
    let (a, b) = (of("1", agent(1, "a", &["Go"])), of("2", agent(2, "b", &["Go"])));
    check(
        [of("2", title_call(0, "Go", "B")), a, b, of("1", judge.clone()), of("3", judge)],
        &[("B.html", "B", 2), ("Go.html", "Go", 2), ("Other calls.html", "Other calls", 1)],
    );
}

#[test]
fn a_secret_in_the_prompt_stays_out_of_the_name() {
    let title = "Use A_TOKEN=[REDACTED]";
    check([agent(0, "a", &["Use A_TOKEN=abc"])], &[(&format!("{title}.html"), title, 1)]);
}

#[test]
fn recorders_of_the_same_second_never_share_a_file() {
    let calls = |id| [agent(0, id, &["Go"]), title_call(0, "Go", "Going")];
    let (folder, first) = write(calls("a"));
    let second = write_in(folder.path(), calls("b"));
    assert!(second[0].to_str().unwrap().ends_with(" - Going (2).html"));
    let conversation = |file| records(file)[0]["summary"]["conversation"].clone();
    assert_eq!([conversation(&first[0]), conversation(&second[0])], ["a", "b"]);
}

#[test]
fn a_conversation_gets_a_new_file_after_a_long_pause_or_many_others() {
    let pause = [agent(0, "a", &["A"]), agent(86_400, "b", &["B"]), agent(86_401, "a", &["A"])];
    check(pause, &[("A.html", "A", 1), ("B.html", "B", 1), ("A.html", "A", 1)]);
    let crowd = (0..18).map(|second| agent(second, &(second % 17).to_string(), &["Go"]));
    assert_eq!(write(crowd).1.len(), 18);
}

#[test]
fn a_record_has_its_head_first_and_patches_against_its_own_thread() {
    let mut subagent = agent(1, "child", &["Look"]);
    subagent.request.as_mut().unwrap()["request"]["labels"]["root_cascade_id"] = "a".into();
    let (_folder, files) =
        write([agent(0, "a", &["One"]), subagent, agent(2, "a", &["One", "Two"])]);
    let last = &records(&files[0])[2];
    let keys: Vec<_> = last.as_object().unwrap().keys().cloned().collect();
    let head = "label endpoint time endTime duration started summary";
    assert_eq!(keys.join(" "), format!("{head} format id base request response"));
    assert_eq!(
        [&last["format"], &last["id"], &last["base"]],
        [&json!(1), &json!(3), &json!({"/request": 1})]
    );
    let item = json!({"role": "user", "parts": [{"text": "Two"}]});
    assert_eq!(
        last["request"],
        json!([{"op": "add", "path": "/request/contents/1", "value": item}])
    );
}

#[test]
fn a_long_chain_of_patches_starts_afresh() {
    let calls = (0..200).map(|second| agent(second, "a", &["Go", &second.to_string().repeat(99)]));
    let (_folder, files) = write(calls);
    let whole = records(&files[0]).iter().filter(|record| record["base"].is_null()).count();
    assert!((2..10).contains(&whole), "{whole} are whole");
}

#[test]
fn lost_calls_are_counted_in_the_next_record_or_at_the_end() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("traces");
    let mut writer = Writer::new(folder.clone(), PAGE);
    fs::write(&folder, "in the way").unwrap();
    writer.write(agent(0, "a", &["Go"])).unwrap_err();
    fs::remove_file(&folder).unwrap();
    writer.note_lost(2);
    let mut next = agent(1, "a", &["Go"]);
    next.head.lost_before = Some(4);
    writer.write(next).unwrap();
    writer.note_lost(5);
    let heads = open(&writer.finish()[0]).overview().calls;
    let found: Vec<_> = heads.iter().map(|head| (head.label.as_str(), head.lost_before)).collect();
    assert_eq!(found, [("CLOUD", Some(7)), ("GAP", Some(5))]);
}

#[cfg(unix)]
#[test]
fn files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let (_folder, files) = write([agent(0, "a", &["Go"]), title_call(1, "Go", "Renamed")]);
    assert_eq!(fs::metadata(&files[0]).unwrap().permissions().mode() & 0o777, 0o600);
}
