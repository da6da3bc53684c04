//! What a person does with a sound trace.

use perigee_testkit::wait_for;

use super::*;

const DOT: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

#[test]
fn shows_a_conversation_with_its_cost() {
    let opened = Opened::new(fixing_a_test());
    let tab = &opened.tab;
    tab.lists("h1", &["Fix the café test"]);
    assert_eq!(tab.eval("document.title"), "Fix the café test");
    tab.shows(
        "[aria-label=Totals]",
        &["4 calls", "9k tokens in", "67% cached", "60 out, with thinking"],
    );
    tab.shows(
        ROWS,
        &["run_command", "Agent gemini-test 1k → 20 1.5s", "Come back later. 429", "–"],
    );

    tab.lists(HEADING, &["Call 4"]);
    tab.lists("dd", &["5,000", "80%", "20", "250ms", "1.5s"]);
    tab.shows(ANSWER, &["It **subtracted**. Fixed."]);
    tab.lists("article[aria-label=User] p", &["Fix the café test"]);
    tab.click("button", "Additional metadata");
    tab.lists("article[aria-label=User] p", &["Fix the café test", "The time is noon."]);
    tab.click("button", "System prompt");
    tab.shows(PANEL, &["<identity> You are a careful assistant."]);

    // The results came in another order than the calls.
    tab.click("button", "cat sum.sh");
    tab.click("button", "sh test.sh");
    tab.shows(PANEL, &["cat sum.sh", "Result echo $((x - y))", "sh test.sh", "Result FAIL"]);

    opened.choose(3, "Conversation");
    tab.shows(ANSWER, &["The quota is used up.", "Come back later.", "429"]);
    tab.lists("dd", &["–", "–", "–", "250ms", "1.5s"]);
    opened.choose(1, "Conversation");
    tab.shows(ANSWER, &["Thinking Look first.", "cat sum.sh", "sh test.sh"]);

    opened.choose(4, "Context");
    tab.shows(
        PANEL,
        &["5,000 tokens", "4,000 of them", "System prompt ≈ 20", "Tool results ≈ 710"],
    );
    tab.shows("[aria-label='Largest tool results']", &["sed -i", "≈ 700", "sh test.sh", "≈ 6"]);

    opened.choose(2, "Raw");
    tab.click("[aria-label=Response] button", "Headers");
    tab.shows(PANEL, &["streamGenerateContent?alt=sse → 200", "x-served-by rack-seven"]);
    tab.click("button", "generationConfig");
    tab.shows(PANEL, &["generationConfig maxOutputTokens 100"]);
}

#[test]
fn says_what_changed_since_the_previous_call_of_the_conversation() {
    let mut calls = fixing_a_test();
    let mut subagent = agent(&[user("Look around")], &[json!({"text": "Done."})]);
    request(&mut subagent)["labels"] =
        json!({"cascade_id": "child", "parent_cascade_id": "main", "root_cascade_id": "main"});
    let mut altered = calls[3].clone();
    altered.request.as_mut().unwrap()["model"] = "claude-test".into();
    let sent = request(&mut altered);
    sent["systemInstruction"]["parts"][0]["text"] = SYSTEM.replace("careful", "hasty").into();
    sent["tools"][0]["functionDeclarations"].as_array_mut().unwrap().push(json!({"name": "grep"}));
    sent["generationConfig"]["maxOutputTokens"] = 200.into();
    sent["contents"][4] = model(json!([result("c", "[truncated]")]));
    let mut compacted = altered.clone();
    request(&mut compacted)["contents"] = json!([user("A summary")]);
    calls.extend([subagent, altered, compacted]);
    let opened = Opened::new(calls);
    let tab = &opened.tab;

    opened.choose(1, "Changes");
    tab.shows(PANEL, &["No earlier call"]);
    opened.choose(2, "Changes");
    let same = "Unchanged: model, system prompt, tools, settings, 1 message.";
    tab.shows(PANEL, &["Call 1", "grew by 2,000 tokens", "2 new messages", "FAIL", same]);
    opened.choose(4, "Changes");
    tab.shows(PANEL, &["the same request was sent again"]);
    opened.choose(5, "Changes");
    tab.shows(PANEL, &["No earlier call"]);

    opened.choose(6, "Changes");
    tab.shows(
        PANEL,
        &["Call 4", "Model", "System prompt", "Tool added: grep", "Settings", "Message 5 edited"],
    );
    tab.shows(".line.bad", &["gemini-test", "You are a careful assistant.", "100", "edited"]);
    tab.shows(".line.good", &["claude-test", "You are a hasty assistant.", "grep", "200"]);
    tab.shows(".differs", &["careful", "hasty"]);

    opened.choose(7, "Changes");
    tab.shows(PANEL, &["5 messages dropped", "1 new message", "A summary"]);
    tab.click("button.chip", "Call 6");
    tab.lists(HEADING, &["Call 6"]);
}

#[test]
fn filters_by_channel_purpose_and_errors_and_marks_gaps() {
    let mut calls = fixing_a_test();
    for call in &mut calls {
        request(call)["labels"] = json!({});
    }
    calls[0].head.cancelled = Some(true);
    calls[1].head.lost_before = Some(3);
    calls[3].request.as_mut().unwrap()["requestType"] = "agent_monitoring".into();
    let mut broken = other("NEW", "exa.some_pb.SomeService/Ping", json!({"deep": {"n": [7]}}));
    broken.head.error = Some("connection reset".into());
    calls.extend([other("STDIO", "STDERR", json!("listening on 50401")), broken]);
    let opened = Opened::written(|writer| {
        for call in calls {
            writer.write(call).unwrap();
        }
        writer.note_lost(2);
    });
    let tab = &opened.tab;
    tab.shows(
        ROWS,
        &[
            "Cancelled",
            "3 not recorded",
            "Review",
            "STDERR",
            "Ping Failed",
            "Gap in the trace 2 not recorded",
        ],
    );
    tab.shows("[aria-label=Totals]", &["6 calls", "5 not recorded"]);
    opened.choose(5, "Raw");
    tab.shows(PANEL, &["STDERR", "Request", "listening on 50401"]);
    opened.choose(6, "Raw");
    tab.shows(
        PANEL,
        &["SomeService/Ping", "The connection failed", "connection reset", "deep n", "7"],
    );

    let toggle = |name, numbers| {
        tab.click("[aria-pressed]", name);
        tab.lists(NUMBERS, numbers);
    };
    toggle("Errors", &["1", "3", "6"]);
    toggle("Model calls", &["1", "3"]);
    toggle("Errors", &["1", "2", "3", "4"]);
    toggle("STDIO", &["1", "2", "3", "4", "5"]);
    toggle("Review", &["4"]);
    toggle("Errors", &[]);
    tab.click("button", "Show all calls");
    tab.lists(NUMBERS, &["1", "2", "3", "4", "5", "6", "7"]);
}

#[test]
fn a_search_leads_to_the_call_that_brought_the_text() {
    let opened = Opened::new(fixing_a_test());
    let tab = &opened.tab;
    let check = |text, numbers, view, marks| {
        opened.search(text);
        tab.lists("mark", marks);
        tab.lists(NUMBERS, numbers);
        tab.lists("[role=tab][aria-selected=true]", &[view]);
    };
    check("\"GRÖßE\" <B>", &["2"], "Conversation", &["\"Größe\" <b>"]);
    check("rack-SEVEN", &["2"], "Raw", &["rack-seven"]);
    check("subtracted", &["4"], "Conversation", &["subtracted"]);
    check("be brief", &["1"], "Conversation", &["Be brief"]);
    check("s/-/+/", &["2", "3"], "Conversation", &["s/-/+/"]);
    tab.press("Enter");
    tab.lists(HEADING, &["Call 3"]);
    tab.press("Escape");
    tab.lists(NUMBERS, &["1", "2", "3", "4"]);
    tab.lists(HEADING, &["Call 3"]);

    // This is in the file, as an escape, but in no call.
    opened.search("u003c");
    tab.lists("h2", &["No call matches"]);
}

#[test]
fn the_keyboard_and_the_chart_move_and_a_copy_is_the_whole_call() {
    let calls = fixing_a_test();
    let sent = calls[2].request.clone().unwrap();
    let opened = Opened::new(calls);
    let tab = &opened.tab;
    tab.lists(HEADING, &["Call 4"]);
    for (key, call) in [("Home", 1), ("j", 2), ("End", 4), ("ArrowUp", 3), ("k", 2), ("e", 3)] {
        tab.press(key);
        tab.lists(HEADING, &[&format!("Call {call}")]);
    }
    for (key, view) in
        [("ArrowLeft", "Raw"), ("ArrowRight", "Conversation"), ("ArrowRight", "Changes")]
    {
        tab.press(key);
        tab.lists("[role=tab][aria-selected=true]", &[view]);
    }

    tab.click("[aria-label='Copy the call as JSON']", "");
    tab.shows("[role=status]", &["Copied"]);
    tab.eval("document.body.appendChild(document.createElement('textarea')).focus()");
    tab.paste();
    let pasted = wait_for("the paste", || {
        serde_json::from_str::<Value>(tab.eval("document.activeElement.value").as_str()?).ok()
    });
    assert_eq!((&pasted["request"], &pasted["status"]), (&sent, &json!(429)));

    // The second of twelve places for a bar.
    tab.click_along(".plot", "", 1.5 / 12.0);
    tab.lists(HEADING, &["Call 2"]);
    tab.shows("figcaption", &["1k new", "67% cached"]);
}

#[test]
fn reads_the_shape_of_api_keys_with_images() {
    let image =
        json!({"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": DOT}}]});
    let named =
        |kind: &str, field: &str, value| model(json!([{kind: {"name": "ls", field: value}}]));
    let contents = json!([
        user("Draw"),
        named("functionCall", "args", json!({"Path": "src"})),
        named("functionResponse", "response", json!({"error": "no such folder"})),
        image,
    ]);
    let mut call =
        other("CLOUD", "/v1beta/models/gemini-key:generateContent", json!({"contents": contents}));
    let candidate =
        json!({"content": model(json!([{"text": "A red"}])), "finishReason": "MAX_TOKENS"});
    call.response = Some(json!({"candidates": [candidate]}));
    let opened = Opened::new([call]);
    let tab = &opened.tab;

    tab.shows("[aria-label=Call]", &["gemini-key", "Draw", "ls src Error", "A red", "MAX_TOKENS"]);
    assert_eq!(
        tab.eval("document.images[0].decode().then(() => document.images[0].naturalWidth)"),
        1
    );
    tab.lists("[aria-label=Totals] li:not(:last-child)", &["1 call"]);
}

#[test]
fn builds_only_a_little_of_a_long_trace_until_asked() {
    let said = |turn| model(json!([{"text": format!("Turn {turn}.")}]));
    let mut history: Vec<_> = (0..2000).map(said).collect();
    let filler = "A line of a long log.\n".repeat(25_000);
    history[1000] = model(json!([result("a", &format!("{filler}the needle\n{filler}"))]));
    let mut calls = vec![agent(&history[..1], &[json!({"text": "Short."})]); 300];
    calls.push(agent(&history, &[json!({"text": filler})]));
    let opened = Opened::new(calls);
    let tab = &opened.tab;
    let assert_small = || {
        assert!(tab.texts(ROWS).len() < 40 && tab.texts("article").len() < 20);
        assert!(tab.texts(PANEL)[0].len() < 10_000);
    };

    // The findings of a long trace come later, and move what is below them.
    tab.shows("[aria-label=Findings]", &["1 finding"]);
    tab.shows(PANEL, &["Turn 0.", "100 of 1,987 more messages", "Turn 1988.", "more characters"]);
    assert_small();
    opened.search("the needle");
    tab.lists("mark", &["the needle"]);
    assert_small();
    let in_view = "(box => document.elementFromPoint(box.x + 2, box.y + 2).tagName)\
                   (document.querySelector('mark').getBoundingClientRect())";
    assert_eq!(tab.eval(in_view), "MARK");

    tab.press("Escape");
    tab.click("button", "1,987 more messages");
    tab.shows(PANEL, &["1,887 more messages", "Turn 1888.", "Turn 1999."]);
    tab.click("h1", "");
    tab.press("Home");
    tab.lists("[role=option][aria-selected=true] .number", &["1"]);
}
