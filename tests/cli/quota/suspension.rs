//! A suspended account: where that is seen, what then stops, and what ends it.

use super::*;
use crate::hook::checked;
use crate::text;

const NOTICE: &str = "This service has been disabled in this account for violation of Terms of \
                      Service. Please submit an appeal to continue using this product.";
const OWN_LINK: &str = "https://example.com/appeal/7";
const LIFTED: &[&str] = &["quota", "--suspension-lifted"];

fn not_eligible() -> String {
    format!("Eligibility check failed: PERMISSION_DENIED (code 403): {NOTICE}")
}

/// Records one model call that gets this answer.
fn record_call(sandbox: &Sandbox, status: &str, answer: &Value) {
    let (cli, model) = (cli(sandbox), ModelServer::start());
    let body = answer.to_string();
    let answer = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    model.serve(move |_, wire| _ = wire.send(&answer));
    let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &model.url())]);
    let request = json!({"model": "gemini-pro", "request": {"contents": []}}).to_string();
    traced.connect().post("/v1internal:generateContent", request).message().unwrap();
    traced.finish();
}

fn record_refusal(sandbox: &Sandbox, reason: &str, message: &str, link: &str) {
    let details = json!([{"reason": reason, "metadata": {"appeal_url": link}}]);
    let error = json!({"error": {"code": 403, "message": message, "details": details}});
    record_call(sandbox, "403 Forbidden", &error);
}

#[test]
fn usage_tells_a_suspension_from_a_sign_out_however_it_is_printed() {
    let advice = "authentication failed, please log in again";
    let failed = json!({"status": "ERROR", "error": format!("{}\n{advice}", not_eligible())});
    let in_a_conversation = json!({"status": "ERROR", "conversation_id": "1", "error": NOTICE});
    for (stdout, stderr) in [
        (failed.to_string(), String::new()),
        (in_a_conversation.to_string(), String::new()),
        (not_eligible(), String::new()),
        (String::new(), format!("{}\n{advice}\n", not_eligible())),
        (usage(&[("gemini-5h", 0.5, FAR)]).to_string(), not_eligible()),
    ] {
        let sandbox = Sandbox::new();
        ScriptedAgy::install(&sandbox, "1.5.17").answer("usage", stdout).complain(&stderr);
        cli(&sandbox).problem("account_suspended", REFRESH);
    }
}

#[test]
fn another_refusal_of_the_account_or_a_models_quote_is_no_suspension() {
    let sandbox = Sandbox::new();
    let agy = ScriptedAgy::install(&sandbox, "1.5.17");
    agy.answer("usage", "");
    agy.complain("Eligibility check failed: VALIDATION_REQUIRED\nauthentication failed\n");
    assert!(cli(&sandbox).problem("agy_failed", REFRESH).contains("VALIDATION_REQUIRED"));
    agy.complain("").answer("usage", json!({"status": "SUCCESS", "response": not_eligible()}));
    cli(&sandbox).problem("agy_too_old", REFRESH);
    record_refusal(&sandbox, "VALIDATION_REQUIRED", "Verify your account.", OWN_LINK);
    assert_eq!(checked(&sandbox, "account")["state"], "ok");
}

#[test]
fn while_it_stands_only_a_refresh_asks_and_only_the_users_word_ends_it() {
    let sandbox = Sandbox::new();
    sandbox.add_settings(ASK_IN_BACKGROUND);
    let (cli, agy) = (cli(&sandbox), ScriptedAgy::install(&sandbox, "1.5.17"));
    agy.answer("usage", json!({"status": "ERROR", "error": not_eligible()}));
    cli.problem("account_suspended", &["quota"]);

    let server = LanguageServer::of_hub(&sandbox);
    server.answer(USER_STATUS, user_status("me@example.com", &[("Gemini Pro", 0.5, FAR)]));
    agy.answer("usage", usage(&[("gemini-weekly", 0.5, FAR)]));
    cli.run(IF_STALE);
    assert!(cli.run(&["quota"]).stderr.contains("appeal at https://"));
    assert_eq!((agy.usage_calls(), server.calls().len()), (1, 0));

    let report = cli.json(REFRESH);
    assert_eq!(gist(&report), json!(["usage", {"gemini": 0.5}]));
    assert_eq!(report["problem"]["code"], "account_suspended");
    let account = checked(&sandbox, "account");
    assert!(account["state"] == "failed" && text(&account["fix"]).contains("appeal at https://"));

    let report = cli.json(LIFTED);
    assert_eq!(json!([report["problem"], report["suspension"]]), json!([null, null]));
    assert_eq!(checked(&sandbox, "account")["state"], "ok");
}

#[test]
fn a_server_tells_it_beside_its_quota_and_what_it_remembers_does_not_outlast_the_users_word() {
    let sandbox = Sandbox::new();
    let (cli, server) = (cli(&sandbox), LanguageServer::of_app(&sandbox));
    let healthy = summary(&[("gemini-weekly", 0.5, FAR)]);
    let violation = json!({"authResult": {"tosViolation": {"appealUrl": OWN_LINK}}});
    server.answer(SUMMARY, &healthy).answer("GetAuthStatus", violation);
    let report = cli.json(&["quota"]);
    assert_eq!(gist(&report), json!(["summary", {"gemini": 0.5}]));
    assert_eq!(report["suspension"]["appeal_url"], OWN_LINK);
    assert!(cli.run(&["quota"]).stdout.contains(OWN_LINK));

    // The server's age is known to the second.
    let seen = Timestamp::now();
    wait_until("two seconds", || Timestamp::now().duration_since(seen).as_secs() >= 2);
    assert_eq!(cli.json(LIFTED)["suspension"], Value::Null);
    server.answer_with(SUMMARY, 403, json!({"code": "permission_denied", "message": NOTICE}));
    assert_eq!(cli.json(REFRESH)["problem"]["code"], "account_suspended");
}

#[test]
fn a_recorded_refusal_gives_its_own_https_link_and_does_not_come_back() {
    for (link, is_used) in [(OWN_LINK, true), ("http://example.com/appeal", false)] {
        let sandbox = Sandbox::new();
        let (cli, agy) = (cli(&sandbox), agy_with(&sandbox, 0.5));
        record_refusal(&sandbox, "TOS_VIOLATION", NOTICE, link);
        let error = cli.exits(1, &["quota"])["error"].take();
        assert_eq!(error["code"], "account_suspended");
        assert_eq!(text(&error["fix"]).contains(link), is_used, "{error}");
        assert_eq!(agy.usage_calls(), 0);
        assert_eq!(cli.json(LIFTED)["suspension"], Value::Null);
        assert_eq!(checked(&sandbox, "account")["state"], "ok");
    }
}

#[test]
fn an_old_refusal_counts_for_nothing_once_a_later_trace_has_an_answer() {
    let sandbox = Sandbox::new();
    record_refusal(&sandbox, "TOS_VIOLATION", NOTICE, OWN_LINK);
    let answer = json!({"response": {"usageMetadata": {"promptTokenCount": 5}}});
    record_call(&sandbox, "200 OK", &answer);
    assert_eq!(checked(&sandbox, "account")["state"], "ok");
}
