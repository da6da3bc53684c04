//! What the viewer says went wrong.

use super::*;

const FINDINGS: &str = "[aria-label=Findings] .finding";

/// A result as Antigravity words it.
fn timed(second: usize, text: &str) -> String {
    let time = format!("2026-11-20T09:00:{second:02}Z");
    format!("Created At: {time}\nCompleted At: {time}\n{text}")
}

fn exited(code: i32, output: &str) -> String {
    format!("\nThe command exited with code {code}.\nOutput:\n{output}")
}

fn command(line: &str) -> (&'static str, Value) {
    ("run_command", json!({"CommandLine": line}))
}

fn edit() -> (&'static str, Value) {
    ("replace_file_content", json!({"TargetFile": "/shop/sum.sh"}))
}

/// One call for each tool, and one in which the model claims success. None has a token count.
fn using_tools(uses: &[((&str, Value), String)]) -> Vec<Call> {
    let (mut history, mut calls) = (vec![user("Fix it")], Vec::new());
    for (number, ((name, args), output)) in uses.iter().enumerate() {
        let id = format!("call-{number}");
        let asked = json!({"functionCall": {"name": name, "id": id, "args": args}});
        calls.push(agent(&history, std::slice::from_ref(&asked)));
        let response = json!({"output": timed(number, output)});
        history.push(model(json!([asked])));
        history.push(model(
            json!([{"functionResponse": {"name": name, "id": id, "response": response}}]),
        ));
    }
    calls.push(agent(&history, &[json!({"text": "All tests pass."})]));
    calls.into_iter().map(|call| counted(call, Value::Null)).collect()
}

fn counted(mut call: Call, usage: Value) -> Call {
    call.response.as_mut().unwrap()[0]["response"]["usageMetadata"] = usage;
    call
}

#[test]
fn a_failed_edit_and_failed_tests_rank_above_a_retry_and_lead_to_their_results() {
    let mut calls = using_tools(&[
        (edit(), "Encountered error in step execution: target content not found".into()),
        (command("cat log"), exited(0, "The command exited with code 9.")),
        (("view_file", json!({})), "Total Lines: 1\nThe command exited with code 9.".into()),
        (command("sh test.sh"), exited(1, "FAIL: sum")),
    ]);
    let mut refused = calls[0].clone();
    refused.response = Some(json!({"error": {"code": 429, "message": "Slow down."}}));
    calls.insert(0, refused);
    let opened = Opened::new(calls);
    let tab = &opened.tab;

    tab.lists(
        FINDINGS,
        &[
            "Tool failed run_command “sh test.sh” exited with code 1. Call 5",
            "Tool failed replace_file_content “sum.sh” failed: target content not found Call 2",
            "429, retried A retry succeeded. The service refused the call: Slow down. Call 1",
        ],
    );
    tab.lists("[role=option] .badge", &["429, retried", "Tool failed", "Tool failed"]);
    tab.lists(&format!("{PANEL} .badge"), &["Error", "Exit code 1"]);
    tab.click(FINDINGS, "sh test.sh");
    tab.lists(HEADING, &["Call 5"]);
    tab.shows(ANSWER, &["Exit code 1", "FAIL: sum"]);
    tab.click("[aria-pressed]", "Errors");
    tab.lists(NUMBERS, &["1", "2", "5"]);
}

#[test]
fn a_repeat_counts_only_if_it_changed_nothing_and_a_mended_failure_ranks_last() {
    let passing = || (command("sh test.sh"), exited(0, "ok"));
    let polling = || (command("cat lock"), exited(0, "held"));
    let editing = |number: u8| (edit(), format!("Made change {number}."));
    let notice = "<SYSTEM_MESSAGE>\nTask id \"c/task-1\" finished with result:\n\n\
                  The command exited with code 3.\n</SYSTEM_MESSAGE>";
    let opened = Opened::new(using_tools(&[
        (command("sh test.sh"), exited(1, "FAIL")),
        passing(),
        editing(1),
        passing(),
        editing(2),
        passing(),
        polling(),
        polling(),
        polling(),
        (command("make"), "Tool is running as a background task with task id: c/task-1".into()),
        (command("sleep 9"), exited(0, notice)),
    ]));
    opened.tab.lists(
        FINDINGS,
        &[
            "Tool failed run_command “make” exited with code 3. Call 10",
            "Repeated run_command “cat lock” ran 3 times with the same result. Call 9",
            "Tool failed A later try succeeded. run_command “sh test.sh” exited with code 1. Call 1",
        ],
    );
}

#[test]
fn answers_that_are_not_whole_are_marked() {
    let answered = |prompt: &str, parts: Value, reason: Value| {
        let mut call = agent(&[user(prompt)], &[]);
        let candidate = json!({"content": model(parts), "finishReason": reason});
        call.response = Some(json!({"response": {"candidates": [candidate]}}));
        call
    };
    let half = || json!([{"text": "Half"}]);
    let mut calls = vec![
        answered("a", half(), "MAX_TOKENS".into()),
        answered("b", json!([]), "MALFORMED_FUNCTION_CALL".into()),
        answered("c", half(), Value::Null),
        answered("d", half(), Value::Null),
        answered("e", half(), Value::Null),
        answered("f", json!([]), "STOP".into()),
        answered("g", half(), "STOP".into()),
        answered("h", half(), "STOP".into()),
    ];
    calls[3].head.cancelled = Some(true);
    calls[4].head.error = Some("connection reset".into());
    calls[6].response = Some("<h1>Welcome</h1>".into());
    let opened = Opened::new(calls);
    let marks =
        ["Token limit", "Malformed", "Cut off", "Cancelled", "Cut off", "Empty", "Malformed"];
    opened.tab.lists("[role=option] .badge", &marks);
    opened.tab.click(FINDINGS, "MAX_TOKENS");
    opened.tab.shows(ANSWER, &["Half", "The answer stopped at the token limit"]);
}

#[test]
fn the_change_that_lost_the_cache_and_the_largest_addition_are_named() {
    let uses = ["ls", "cat big.log", "pwd", "date"].map(|line| (command(line), line.repeat(50)));
    let counts = [(9_000, 0), (9_100, 8_000), (39_100, 9_000), (39_200, 0), (39_300, 9_000)];
    let mut calls: Vec<_> = (using_tools(&uses).into_iter().zip(counts))
        .map(|(call, (all, cached))| {
            counted(call, json!({"promptTokenCount": all, "cachedContentTokenCount": cached}))
        })
        .collect();
    for call in &mut calls[3..] {
        request(call)["systemInstruction"]["parts"][0]["text"] = "Be hasty.".into();
    }
    let mut shortened = counted(calls[4].clone(), json!({"promptTokenCount": 9_300}));
    request(&mut shortened)["contents"][4] = model(json!([result("call-1", "[truncated]")]));
    calls.push(shortened);
    let opened = Opened::new(calls);
    let tab = &opened.tab;

    tab.lists(
        FINDINGS,
        &[
            "Cache lost The cache was lost when message 5 of the history changed. Call 6",
            "Cache lost The cache was lost when the system prompt changed. Call 4",
            "+30k tokens The result of run_command “cat big.log” added most to the context. Call 3",
        ],
    );
    tab.click(FINDINGS, "system prompt");
    tab.shows(".line.good", &["Be hasty."]);
}

#[test]
fn a_trace_in_which_all_went_well_says_so() {
    let opened = Opened::new(using_tools(&[(command("sh test.sh"), exited(0, "ok"))]));
    opened.tab.shows("[aria-label=Findings]", &["Found no failed tool"]);
}
