use serde_json::{Value, json};

use super::response::seconds;
use super::*;

const CLOUD: &str = "/v1internal:streamGenerateContent?alt=sse";
const KEYED: &str = "/v1beta/models/gemini-flash:streamGenerateContent?alt=sse";

fn of_response(response: Value) -> Summary {
    summarize(CLOUD, None, Some(&response)).unwrap()
}

#[test]
fn only_generation_is_a_model_call() {
    assert!([CLOUD, KEYED, "/v1internal:generateContent"].into_iter().all(is_model_call));
    let others = ["/v1internal:countTokens", "/x?y=:generateContent", "STDIN", ""];
    assert!(!others.into_iter().any(is_model_call));
    assert_eq!(summarize("/v1internal:fetchUserInfo", None, None), None);
}

#[test]
fn purpose_and_conversation_come_from_whatever_the_client_sends() {
    #[track_caller]
    fn check(request: Value, purpose: Purpose, conversation: Option<&str>, root: Option<&str>) {
        let found = summarize(CLOUD, Some(&request), None).unwrap();
        assert_eq!(
            (found.purpose, found.conversation.as_deref(), found.root.as_deref()),
            (purpose, conversation, root)
        );
    }
    let sent = |kind: &str, id: &str, request: Value| json!({"requestType": kind, "requestId": id, "request": request});
    let own = json!({"labels": {"cascade_id": "a", "root_cascade_id": "a"}});
    let child = json!({"cascade_id": "c", "parent_cascade_id": "b", "root_cascade_id": "a"});
    let session = json!({"sessionId": "7"});
    check(sent("agent", "agent/a/1/t/1", own), Purpose::Agent, Some("a"), None);
    check(sent("agent", "agent/a/1/t/1", session.clone()), Purpose::Agent, Some("a"), None);
    check(sent("agent", "", json!({"labels": child})), Purpose::Subagent, Some("c"), Some("a"));
    check(sent("checkpoint", "checkpoint/u", session), Purpose::Title, None, None);
    check(
        sent("checkpoint", "checkpoint/a/1/t/9", json!({})),
        Purpose::Compaction,
        Some("a"),
        None,
    );
    check(sent("agent_monitoring", "agent_monitoring/u", json!({})), Purpose::Review, None, None);
    let judge = json!({"tools": [{"functionDeclarations": [{"name": "submit_verdict"}]}]});
    check(sent("agent", "agent/j/1/t/1", judge), Purpose::Review, Some("j"), None);
    check(sent("new_kind", "new_kind/u", json!({})), Purpose::Other, None, None);

    check(json!({"tools": [{}], "sessionId": "7"}), Purpose::Agent, Some("7"), None);
    check(json!({"tools": [{}], "sessionId": "-3750763034362895579"}), Purpose::Agent, None, None);
    let asks = json!([{"parts": [{"text": "Generate a short conversation title for: x"}]}]);
    check(json!({"contents": asks, "sessionId": "7"}), Purpose::Title, None, None);
    check(json!("not JSON"), Purpose::Other, None, None);
}

#[test]
fn with_an_api_key_the_model_is_in_the_path() {
    assert_eq!(summarize(KEYED, None, None).unwrap().model.unwrap(), "gemini-flash");
}

#[test]
fn the_prompt_is_what_the_user_typed() {
    let said = |text: &str| json!({"role": "user", "parts": [{"text": text}]});
    let typed = said("<USER_REQUEST>\nFix it\n</USER_REQUEST>\n<ADDITIONAL_METADATA>");
    assert_eq!(prompt(&json!({"request": {"contents": [said("rules"), typed]}})), Some("Fix it"));
    assert_eq!(prompt(&json!({"contents": [said(" bare ")]})), Some("bare"));
}

#[test]
fn tokens_are_the_last_counts_and_unknown_without_any() {
    let event = |usage: Value| json!({"response": {"usageMetadata": usage}});
    let last = json!({"promptTokenCount": 100, "candidatesTokenCount": 9, "thoughtsTokenCount": 5, "cachedContentTokenCount": 60});
    let first = json!({"promptTokenCount": 100, "candidatesTokenCount": 4});
    assert_eq!(
        of_response(json!([event(first), event(last), event(json!({}))])).tokens,
        Some(Tokens { input: 40, cached: 60, output: 14, thinking: 5 })
    );
    assert_eq!(of_response(event(json!({}))).tokens, None);
}

#[test]
fn the_gist_names_the_tools_or_else_begins_the_answer() {
    let gist =
        |parts: Value| of_response(json!({"candidates": [{"content": {"parts": parts}}]})).gist;
    let tool = |name: &str| json!({"functionCall": {"name": name}});
    assert_eq!(gist(json!([{"text": "Hm"}, tool("a"), tool("b")])).unwrap(), "a, b");
    assert_eq!(
        gist(json!([{"text": "Hm", "thought": true}, {"text": "A\n"}, {"text": "B"}])).unwrap(),
        "A B"
    );
    assert_eq!(gist(json!([{"text": format!("Use {}", "é".repeat(99))}])).unwrap(), "Use…");
    assert_eq!(gist(json!([])), None);
}

#[test]
fn a_refusal_has_what_the_error_gives_even_after_events() {
    let info = json!({"reason": "RATE_LIMIT_EXCEEDED", "metadata": {"quotaResetDelay": "976.5ms"}});
    let error = json!({"error": {"code": 429, "message": "Slow", "details": [info]}});
    assert_eq!(
        of_response(json!([{"response": {}}, error])).refusal.unwrap(),
        Refusal {
            code: Some(429),
            message: "Slow".into(),
            reason: Some("RATE_LIMIT_EXCEEDED".into()),
            resets_at: None,
            retry_after: Some(0.9765),
            appeal_url: None,
        }
    );
    assert_eq!(
        ["71h15m27.5s", "3600s", "soon"].map(seconds),
        [Some(256_527.5), Some(3600.0), None]
    );
}
