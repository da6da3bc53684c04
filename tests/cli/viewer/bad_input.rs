//! Hostile text, odd shapes and damaged files.

use std::io::ErrorKind;
use std::net::TcpListener;

use perigee_testkit::wait_until;

use super::*;

/// The line of the file that holds a call, both from 1.
fn line_of(call: usize) -> usize {
    // The ending and the marker lie between the page and the records.
    page::PAGE.lines().count() + 2 + call
}

fn with_line(text: &str, call: usize, edit: impl FnOnce(&str) -> String) -> String {
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    lines[line_of(call) - 1] = edit(&lines[line_of(call) - 1]);
    lines.join("\n")
}

fn flaw(call: usize, message: &str) -> String {
    format!("copy.html, line {}: {message}", line_of(call))
}

#[test]
fn the_page_leaves_the_marker_to_the_writer() {
    assert!(page::PAGE.ends_with("</html>\n"));
    assert!(!page::PAGE.contains("<!--"));
}

#[test]
fn foreign_text_stays_text_and_nothing_is_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let markup = format!("--> </script><script>ran = 1</script><img src={url} onerror=ran=1> &lt;");
    let answer = format!("![pixel]({url}) [away]({url}) [run](javascript:ran=1)\n\n{markup}");
    let attached = json!({"role": "user", "parts": [
        {"inlineData": {"mimeType": "image/svg+xml", "data": "PHN2Zy8+"}},
        {"fileData": {"mimeType": "image/png", "fileUri": url}},
    ]});
    let history = [user(&markup), model(json!([result("a", &markup)])), attached];
    let mut call = agent(&history, &[json!({"text": answer})]);
    call.request.as_mut().unwrap()["model"] = markup.clone().into();
    let opened = Opened::new([call]);
    let tab = &opened.tab;

    tab.shows("article[aria-label=User]", &[&markup, "cannot be shown: image/svg+xml", &url]);
    tab.click("label", "Markdown");
    tab.shows(ANSWER, &["Image: pixel", "--> </script><script>ran = 1</script><img src="]);
    for link in ["away", "run"] {
        tab.click("a", link);
    }
    for view in ["Changes", "Context", "Raw", "Conversation"] {
        opened.choose(1, view);
        let found = "[location.protocol, typeof ran, document.scripts.length, \
                     document.querySelectorAll('[src], [href]').length]";
        assert_eq!(tab.eval(found), json!(["file:", "undefined", 1, 0]));
    }

    // Even the page's own script could not reach out.
    let fetch = format!("fetch('{url}', {{ mode: 'no-cors' }}).catch(error => error.name)");
    assert_eq!(tab.eval(&fetch), "TypeError");
    // Nor does a script run that someone has put among the records.
    opened.show(format!("{}{markup}\n", opened.text()));
    tab.shows(PROBLEMS, &[&flaw(2, "This line is not valid JSON.")]);
    assert_eq!(tab.eval("typeof ran"), "undefined");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    // Any other page could.
    opened.show(format!("<script>{fetch}</script>"));
    wait_until("a page without the policy to connect", || server.accept().is_ok());
}

#[test]
fn odd_shapes_show_raw() {
    let odd = json!([null, 7, "", [[]], {"parts": 1}, {"role": 2, "parts": [
        null, [], {"text": 3}, {"functionCall": {"name": []}}, {"functionResponse": {}},
        {"inlineData": {"mimeType": "image/png", "data": "not an image"}},
    ]}]);
    let requests = [
        json!({"contents": odd, "tools": odd, "systemInstruction": {"parts": odd}}),
        json!({"contents": [], "tools": [{"functionDeclarations": odd}], "systemInstruction": 1}),
        json!({"contents": "none"}),
        json!("no JSON at all"),
    ];
    let opened = Opened::new(requests.map(|request| {
        let mut call = other("CLOUD", "/v1internal:generateContent", request);
        call.response = Some(json!([null, {"candidates": odd}, {"response": "text"}]));
        call
    }));
    let tab = &opened.tab;
    for call in [1, 2] {
        for view in ["Changes", "Context", "Raw", "Conversation"] {
            opened.choose(call, view);
        }
        tab.shows(ANSWER, &["candidates", "could not be read as a model's answer"]);
    }
    for (call, text) in [(3, "contents none"), (4, "no JSON at all")] {
        opened.choose(call, "Raw");
        tab.lists("[role=tab]", &["Raw"]);
        tab.shows(PANEL, &[text]);
    }
}

#[test]
fn a_file_reads_the_same_with_crlf_a_byte_order_mark_or_blank_lines() {
    let opened = Opened::new(fixing_a_test());
    let read = || {
        opened.tab.shows(ANSWER, &["It **subtracted**. Fixed."]);
        opened.tab.texts("header, [role=option], [role=tabpanel], [aria-label=Problems]")
    };
    let (text, clean) = (opened.text(), read());
    for saved in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        with_line(&text, 2, |line| format!("\n{line}\n  ")),
        text.trim_end().to_owned(),
    ] {
        opened.show(saved);
        assert_eq!(read(), clean);
    }
}

#[test]
fn a_file_cut_anywhere_shows_what_it_has() {
    let opened = Opened::new(fixing_a_test());
    let (tab, text) = (&opened.tab, opened.text());
    let page = page::PAGE.len();
    let show = |length: usize| opened.show(&text.as_bytes()[..length]);

    for length in [text.find("<style>").unwrap() + 50, page / 2] {
        show(length);
        tab.shows("body", &["the file is cut off before its first call"]);
    }
    let marker = text.find("\n<!--\n").unwrap() + 1;
    for length in [page - 4, page + 2, page + 30, marker, marker + 2] {
        show(length);
        tab.shows(PROBLEMS, &["copy.html: The file is cut off before its first call."]);
    }
    show(marker + "<!--\n".len());
    tab.lists("h2", &["No calls"]);

    // In the middle of a character, then in the last call's head and in its body.
    show(text.rfind('ö').unwrap() + 1);
    tab.shows(PROBLEMS, &[&flaw(2, "The file is cut off in this line.")]);
    for length in [text.rfind("\"endpoint\"").unwrap(), text.len() - 2] {
        show(length);
        tab.shows(PROBLEMS, &[&flaw(4, "The file is cut off in this line.")]);
        tab.lists(NUMBERS, &["1", "2", "3"]);
        tab.shows(PANEL, &["Fix the café test", "Come back later."]);
    }
}

#[test]
fn a_damaged_line_is_named_and_the_rest_shows() {
    let opened = Opened::new(fixing_a_test());
    let (tab, text) = (&opened.tab, opened.text());
    let replace = |call, from: &str, to: &str| {
        opened.show(with_line(&text, call, |line| {
            assert!(line.contains(from));
            line.replacen(from, to, 1)
        }));
    };
    let problems = |flaws: &[String]| {
        tab.lists(&format!("{PROBLEMS} p"), &flaws.iter().map(String::as_str).collect::<Vec<_>>());
    };

    replace(3, "\"response\":{", "\"response\":{{");
    let builds_on = format!("This line builds on line {}, which could not be read.", line_of(3));
    problems(&[flaw(3, "This line is not valid JSON."), flaw(4, &builds_on)]);
    tab.shows(
        ROWS,
        &["3 Come back later. 429 Incomplete", "4 It **subtracted**. Fixed. Incomplete"],
    );
    tab.lists("section[aria-label^=Re] h3", &["Response"]);
    opened.choose(2, "Conversation");
    tab.shows(PANEL, &["Fix the café test", "sed -i"]);

    // This also ends the comment that holds the records.
    replace(3, "{", "-->");
    let orphan = flaw(4, "This line builds on a record that could not be read.");
    problems(&[flaw(3, "This line is not valid JSON."), orphan]);
    tab.lists(NUMBERS, &["1", "2", "3"]);

    replace(4, "\"duration\":1.5", "\"duration\":\"long\"");
    problems(&[flaw(4, "This line has a duration that is no number.")]);

    let deep = format!("\"response\":[{}{},", "[".repeat(100_000), "]".repeat(100_000));
    replace(4, "\"response\":[", &deep);
    problems(&[flaw(4, "This line is nested more than 127 deep.")]);

    let step =
        |path| format!(r#""request":[{{"op":"add","path":"{path}","value":{{"polluted":1}}}}]"#);
    replace(4, "\"request\":[]", &step("/__proto__/x"));
    problems(&[flaw(4, "This line has a patch that does not apply at \"/__proto__/x\".")]);
    assert_eq!(tab.eval("'x' in {}"), false);
    replace(4, "\"request\":[]", &step("/__proto__"));
    opened.choose(4, "Raw");
    tab.shows(PANEL, &["__proto__ polluted 1"]);

    let newer = |line: &str| line.replacen("\"format\":1", "\"format\":2", 1);
    opened.show(with_line(&with_line(&text, 3, newer), 4, newer));
    let too_new = "This line is in format 2. Lines like it need a newer Perigee, and are left out.";
    problems(&[flaw(3, too_new)]);
    tab.lists(NUMBERS, &["1", "2"]);
}

#[test]
fn missing_last_calls_are_told_at_the_top_and_a_file_that_does_not_say_is_taken_as_whole() {
    const MISSING: &str = "[aria-label='Missing calls']";
    let opened = Opened::new(fixing_a_test());
    let (tab, text) = (&opened.tab, opened.text());
    let finished = r#"{"finished":true,"lostAtEnd":0}"#;

    opened.show(text.replace(finished, r#"{"finished":true,"lostAtEnd":3}"#));
    tab.lists(MISSING, &["3 calls at the end of this trace could not be recorded."]);
    opened.show(text.replace(finished, r#"{"finished":false,"lostAtEnd":0}"#));
    tab.shows(MISSING, &["its last calls may be missing"]);
    tab.shows(ANSWER, &["It **subtracted**. Fixed."]);
    tab.click(NUMBERS, "5");
    tab.lists(HEADING, &["Gap"]);

    let ending = text.lines().find(|line| line.contains(finished)).unwrap();
    for whole in [text.clone(), text.replace(&format!("{ending}\n"), "")] {
        opened.show(whole);
        tab.lists(NUMBERS, &["1", "2", "3", "4"]);
        tab.lists(&format!("{MISSING}, {PROBLEMS}"), &[]);
    }
}
