//! The viewer shows what was really said.

use perigee_trace::recorder::body;

use super::*;

#[test]
fn text_is_shown_as_written_until_the_user_asks_for_markdown() {
    let said = "See __init__.py for 2*3*4 and 2**8.";
    let opened = Opened::new([agent(&[user("Where?")], &[json!({"text": said})])]);
    let tab = &opened.tab;
    tab.shows(ANSWER, &[said]);
    tab.shows(ROWS, &[said]);
    tab.click("label", "Markdown");
    tab.lists(&format!("{ANSWER} strong"), &["init"]);
}

#[test]
fn numbers_are_shown_copied_searched_and_compared_as_written() {
    let others = ["123456789012345678901234567890", "0.12345678901234567890", "1.50", "1E999"];
    let calls = ["1234567890123456788", "1234567890123456789"].map(|seed| {
        let mut call = agent(&[user("Count")], &[json!({"text": "Done."})]);
        let settings = format!(r#"{{"seed":{seed},"others":[{}]}}"#, others.join(","));
        request(&mut call)["generationConfig"] = body::decode(settings.as_bytes());
        call
    });
    let opened = Opened::new(calls);
    let tab = &opened.tab;

    tab.click("button", "Settings");
    tab.lists(".literal", &[&["1234567890123456789"][..], &others].concat());
    tab.eval("navigator.clipboard.writeText = text => { window.copied = text }");
    tab.press("c");
    let copied = tab.eval("copied.replace(/\\s/g, '')");
    let settings = format!(r#""seed":1234567890123456789,"others":[{}]"#, others.join(","));
    assert!(copied.as_str().unwrap().contains(&settings), "{copied}");
    opened.choose(2, "Changes");
    tab.shows(".line.bad", &["1234567890123456788"]);
    tab.shows(".line.good", &["1234567890123456789"]);
    opened.search("567890123456788");
    tab.lists("mark", &["567890123456788"]);
    tab.lists(NUMBERS, &["1"]);
}

#[test]
fn results_without_ids_go_under_their_calls_in_order() {
    let bare_call = |line: &str| json!({"functionCall": {"name": "run_command", "args": {"CommandLine": line}}});
    let bare_result = |output: &str| result("", output);
    let history = [
        model(json!([bare_call("never answered")])),
        user("Go on"),
        model(json!([bare_call("echo 1")])),
        model(json!([bare_call("echo 2")])),
        model(json!([bare_result("one")])),
        model(json!([bare_result("two")])),
        model(json!([runs("a", "echo 3"), runs("b", "echo 4"), runs("c", "echo 5")])),
        model(json!([bare_result("four"), result("a", "three"), bare_result("five")])),
    ];
    let opened = Opened::new([agent(&history, &[json!({"text": "Done."})])]);
    let mut expected = Vec::new();
    for (number, output) in (1..).zip(["one", "two", "three", "four", "five"]) {
        opened.tab.click("button", &format!("echo {number}"));
        expected.push(format!("CommandLine echo {number} Result {output}"));
    }
    opened.tab.lists(".inside", &expected.iter().map(String::as_str).collect::<Vec<_>>());
}
