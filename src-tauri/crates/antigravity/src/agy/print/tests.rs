use std::process::ExitStatus;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::suspension;

const QUOTA: &str = "Individual quota reached. Resets in 2h0m0s.";

fn step(kind: &str, state: &str, text: &str) -> Value {
    let step = json!({"conversation_id": "c", "step_index": 1, "step_type": kind, "state": state, "text_delta": text});
    json!({"event": "step_update", "step_update": step})
}

fn result(status: &str, error: &str) -> Value {
    json!({"event": "result", "result": {"conversation_id": "c", "status": status, "error": error}})
}

fn reader(resumed: Option<&str>) -> Reader {
    Reader::new(&Agy { path: "agy".into() }, resumed.map(str::to_owned))
}

fn ending(resumed: Option<&str>, lines: &[Value], stderr: &str) -> Ending {
    let mut reader = reader(resumed);
    for line in lines {
        reader.line(&line.to_string());
    }
    reader.ending(stderr, Some(ExitStatus::default()))
}

fn failure(ending: Ending) -> (Code, String) {
    match ending {
        Ending::Failed(problem) | Ending::Denied(problem) => (problem.code, problem.message),
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_error_is_old_if_a_resumed_turn_ends_with_a_finished_answer() {
    let (answer, error) = (step("agent_response", "DONE", "Hi"), result("ERROR", QUOTA));
    let spent = Ending::Quota(QUOTA.into());
    assert_eq!(ending(Some("c"), &[answer.clone(), error.clone()], ""), Ending::Answered);
    assert_eq!(ending(None, &[answer.clone(), error.clone()], ""), spent);
    let fresh = [answer, step("error_message", "DONE", ""), error.clone()];
    assert_eq!(ending(Some("c"), &fresh, ""), spent);
    assert_eq!(ending(Some("c"), &[step("agent_response", "ACTIVE", "H"), error], ""), spent);
}

#[test]
fn an_old_error_does_not_hide_a_denial_that_has_no_answer() {
    let (denied, error) = ("headless mode cannot prompt", result("ERROR", QUOTA));
    let lines = [step("error_message", "DONE", ""), error];
    assert_eq!(failure(ending(Some("c"), &lines[1..], denied)).0, Code::ToolsDenied);
    assert_eq!(ending(Some("c"), &lines, denied), Ending::Quota(QUOTA.into()));
}

#[test]
fn success_is_not_taken_at_its_word() {
    let success = [result("SUCCESS", "")];
    assert_eq!(ending(None, &success, ""), Ending::Answered);
    assert_eq!(ending(None, &success, "[agy] print timeout after 5m0s"), Ending::TimedOut);
    assert_eq!(ending(None, &[result("SUCCESS", "print timeout after 5s")], ""), Ending::TimedOut);
    assert_eq!(ending(Some("gone"), &success, ""), Ending::Lost);
    let denied = ending(None, &success, "a permission that headless mode cannot prompt for");
    assert_eq!(failure(denied).0, Code::ToolsDenied);
    let cut_short = ending(None, &[step("agent_response", "ACTIVE", "H")], "panic: oh");
    assert_eq!(failure(cut_short).1, "agy exited before the turn ended: panic: oh.");
}

#[test]
fn each_error_is_told_apart() {
    let of = |error| ending(None, &[result("ERROR", error)], "");
    assert_eq!(of("high traffic"), Ending::Overloaded("high traffic".into()));
    assert_eq!(failure(of("authentication failed or timed out")).0, Code::SignedOut);
    assert_eq!(failure(of("invalid model selection")).0, Code::UnknownModel);
    assert_eq!(failure(of("interrupted")), (Code::AgyFailed, "agy failed: interrupted.".into()));
}

#[test]
fn a_whole_answer_outweighs_an_error_that_did_not_end_the_turn() {
    let answer = || step("agent_response", "DONE", "Fixed.");
    let mut failed_tool = step("tool", "ERROR", "");
    failed_tool["step_update"]["tool_info"] = json!({"error": {"message": "quota exceeded: a"}});
    let retried = step("error_message", "DONE", "");
    for (steps, error, is_answered) in [
        (vec![failed_tool.clone(), answer()], "quota exceeded: a", true),
        (vec![answer(), failed_tool.clone()], "step 2: quota exceeded: a", true),
        (vec![answer(), step("tool", "ACTIVE", "")], "context canceled", true),
        (vec![retried.clone(), answer()], QUOTA, true),
        (vec![answer()], "UNAVAILABLE (code 503)", true),
        (vec![failed_tool.clone()], "quota exceeded: a", false),
        (vec![answer(), failed_tool], "INTERNAL (code 500)", false),
        (vec![answer(), retried], "context canceled", false),
        (vec![answer()], "interrupted", false),
        (vec![step("agent_response", "ACTIVE", "Fix")], "context canceled", false),
        (vec![step("agent_response", "DONE", "")], "context canceled", false),
    ] {
        let lines = [steps, vec![result("ERROR", error)]].concat();
        assert_eq!(ending(None, &lines, "") == Ending::Answered, is_answered, "{lines:?}");
    }
}

#[test]
fn a_timeout_is_told_by_what_caused_it() {
    let timed_out = |error| {
        let mut line = result("ERROR", error);
        line["result"]["finished_reason"] = "print_timeout".into();
        [line]
    };
    let spent = Ending::Quota(QUOTA.into());
    assert_eq!(ending(None, &timed_out(QUOTA), "[agy] print timeout after 5m0s"), spent);
    let details = format!("AGY_ERROR: {}", json!({"short_error": QUOTA}));
    assert_eq!(ending(None, &timed_out("DEADLINE_EXCEEDED"), &details), spent);
    assert_eq!(ending(None, &timed_out("overloaded"), ""), Ending::Overloaded("overloaded".into()));
    assert_eq!(ending(None, &timed_out("DEADLINE_EXCEEDED"), ""), Ending::TimedOut);
}

#[test]
fn a_suspension_is_found_wherever_agy_reports_it_and_never_in_the_answer() {
    let notice = "PERMISSION_DENIED (code 403): This service has been disabled in this account \
                  for violation of Terms of Service.";
    let suspended = Ending::Failed(suspension::problem());
    let at_start = format!("Eligibility check failed: {notice}\nPlease sign in again.");
    assert_eq!(ending(None, &[], &at_start), suspended);
    assert_eq!(ending(None, &[result("ERROR", &at_start)], ""), suspended);
    let details = format!("AGY_ERROR: {}", json!({"short_error": notice, "retryable": false}));
    assert_eq!(ending(None, &[result("ERROR", "authentication failed")], &details), suspended);
    let quoted = step("agent_response", "DONE", notice);
    assert_eq!(ending(None, &[quoted.clone(), result("SUCCESS", "")], ""), Ending::Answered);
    // After an appeal, a conversation that goes on still repeats its old error.
    assert_eq!(ending(Some("c"), &[quoted, result("ERROR", notice)], &details), Ending::Answered);
}

#[test]
fn a_prompt_must_fit_agy_and_the_systems_command_line() {
    for (version, os, longest) in [
        ("1.1.15", Os::Windows, 192_000),
        ("1.1.14", Os::Mac, 192_000),
        ("1.1.14", Os::Linux, 131_071),
        ("1.1.14", Os::Windows, 32_000),
    ] {
        let check = |length| ensure_fits(&version.parse().unwrap(), os, &"a".repeat(length));
        assert_eq!(check(longest), Ok(()));
        assert_eq!(check(longest + 1).unwrap_err().code, Code::PromptTooLong);
    }
}

#[test]
fn a_result_with_raw_line_breaks_is_read_whole() {
    let mut reader = reader(None);
    let printed = "{\"event\":\"result\",\"result\":{\"status\":\"SUCCESS\",\"response\":\"a {\n\tb\n}\n\",\"num_turns\":1}}";
    for line in printed.lines() {
        reader.line(line);
    }
    assert_eq!(
        reader.unstreamed_answer(),
        Some(Event::Text { step: -1, delta: "a {\n\tb\n}\n".into() })
    );
}

#[test]
fn each_version_gets_the_flags_that_it_has() {
    let line = |version: &str, extra: &[&str]| {
        let extra_args = extra.iter().map(|&it| it.to_owned()).collect();
        let prompt = Prompt { text: "hi".into(), dir: "p".into(), extra_args, ..Prompt::default() };
        let (arguments, input) = arguments::of(&version.parse().unwrap(), &prompt);
        (arguments.join(" ".as_ref()).into_string().unwrap(), input.is_some())
    };
    assert_eq!(line("1.1.7", &[]), ("--add-dir p --print-timeout 24h -p hi".into(), false));
    let own_limit = "--add-dir p --print-timeout=1m --output-format stream-json -p hi";
    assert_eq!(line("1.1.14", &["--print-timeout=1m"]), (own_limit.into(), false));
    let streams = "--add-dir p --output-format stream-json --input-format stream-json -p ";
    assert_eq!(line("1.2.6", &[]), (streams.into(), true));
    assert_eq!(ensure_usable(&Version::new(1, 0, 3), false).unwrap_err().code, Code::AgyTooOld);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn the_answer_survives_any_noise_between_its_pieces(
        pieces in prop::collection::vec((".+", r#"[^\n]*|\{"event":"step_update","step_update":(7|\[\]|"x"|\{"step_type":"tool","tool_info":1\})\}"#), 0..8),
    ) {
        let (mut reader, mut events) = (reader(None), Vec::new());
        for (piece, noise) in &pieces {
            events.extend(reader.line(noise));
            events.extend(reader.line(&step("agent_response", "ACTIVE", piece).to_string()));
        }
        events.extend(reader.held_text());
        let mut answer = String::new();
        for event in events {
            if let Event::Text { delta, .. } = event {
                answer += &delta;
            }
        }
        prop_assert_eq!(answer, pieces.into_iter().map(|(piece, _)| piece).collect::<String>());
    }
}

#[test]
fn a_finished_tool_tells_how_long_it_took() {
    for (state, seconds, expected) in [
        ("DONE", json!(8.5), Some(8500)),
        ("ERROR", json!(2), Some(2000)),
        ("ACTIVE", json!(2), None),
        ("DONE", json!(-1), None),
        ("DONE", json!(1e300), None),
        ("DONE", Value::Null, None),
    ] {
        let mut line = step("tool", state, "");
        line["step_update"]["duration_seconds"] = seconds;
        let Some(Event::Tool(step)) = reader(None).line(&line.to_string()).pop() else { panic!() };
        let took = step.at.zip(step.ended_at).map(|(at, end)| end.duration_since(at).as_millis());
        assert_eq!(took, expected, "{line}");
    }
}
