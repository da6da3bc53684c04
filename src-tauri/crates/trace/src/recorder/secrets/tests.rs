use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn call(parts: &str) -> Call {
    let parts: Value = serde_json::from_str(parts).unwrap();
    let text = |name| parts.get(name).and_then(Value::as_str).map(str::to_owned);
    let mut call = Call {
        request: parts.get("request").cloned(),
        req_headers: parts["headers"].as_object().cloned(),
        response: parts.get("response").cloned(),
        ..Call::default()
    };
    call.head.endpoint = text("endpoint").unwrap_or_default();
    call.head.error = text("error");
    call
}

/// The parts between `«` and `»` are to be masked, and nothing else.
#[track_caller]
fn check(marked: Value) {
    let marked = marked.to_string();
    let expected = call(&regex::Regex::new("«.*?»").unwrap().replace_all(&marked, MASK));
    let mut cleaned = call(&marked.replace(['«', '»'], ""));
    for _ in 0..2 {
        remove(&mut cleaned);
        assert_eq!(cleaned, expected);
    }
}

#[test]
fn headers_go_in_any_case_and_when_repeated() {
    check(json!({"headers": {
        "Authorization": "«Bearer abc»", "proxy-authorization": "«Basic dTpw»", "COOKIE": "«a=b»",
        "set-cookie": ["«a=b»", "«c=d»"], "x-api-key": "«k»", "X-Goog-Api-Key": "«k»",
        "x-goog-auth-user": "«0»", "x-goog-iap-jwt-assertion": "«j»", "x-codeium-csrf-token": "«t»",
        "user-agent": "antigravity/cli/1.5.14", "location": "/cb?code=«4/abc»&state=1",
    }}));
}

#[test]
fn addresses_lose_their_keys_and_users() {
    check(json!({
        "endpoint": "/v1beta/models/m:streamGenerateContent?key=«k»&alt=sse&access_token=«t»",
        "error": "Could not reach https://«me:pw»@proxy.test/x?api_key=«k»",
    }));
}

#[test]
fn fields_go_at_any_depth_in_any_spelling() {
    check(json!({"request": {
        "metadata": {"apiKey": "«a»", "ideName": "antigravity"},
        "list": [{"csrf_token": "«b»", "extensionServerCsrfToken": "«c»", "Refresh-Token": "«d»"}],
        "idToken": "«e»", "client_secret": "«f»", "token": "«g»", "pageToken": "2", "code": "7",
        "grant": {"grant_type": "authorization_code", "code": "«h»", "code_verifier": "«i»"},
        "ya29": {"«ya29.as-a-name»": 1},
    }}));
}

#[test]
fn forms_command_lines_and_logs_are_cleaned() {
    check(json!({"request": "code=«4%2Fa»&client_secret=«s»&grant_type=x&refresh_token=«r»"}));
    check(json!({"request": "server --csrf_token «a» --extension_server_csrf_token=«b» --port 1"}));
    check(json!({"request": ["--csrf_token", "«a»", "--host_bridge_token=«b»", "--port", "1"]}));
    check(
        json!({"response": r#"I1 x-codeium-csrf-token: «a» {"accessToken": "«b»", "apiKey":"«cut»"#}),
    );
}

#[test]
fn google_tokens_go_even_from_the_conversation() {
    let key = format!("AIza{}", "a1_-".repeat(9));
    let text = format!("«ya29.a0.Af-x_1». «{key}», ps: --csrf_token «0f8fad5b-d9cb» --port 1");
    check(json!({"request": {"contents": [{"parts": [{"text": text}]}]}}));
}

#[test]
fn a_value_that_a_header_or_a_field_gives_away_goes_everywhere() {
    check(json!({
        "headers": {"authorization": "«Bearer opaque-value-1»"},
        "request": {"contents": ["«opaque-value-1» and «opaque-value-2»"], "apiKey": "«opaque-value-2»"},
        "response": {"error": {"message": "«opaque-value-1» has expired"}},
    }));
}

#[test]
fn a_word_that_only_looked_like_a_secret_stays_in_the_conversation() {
    check(json!({
        "request": {"contents": ["Fix the authentication of currentUserName"]},
        "response": "Bearer «authentication» failed for /find?key=«currentUserName»",
    }));
}

#[test]
fn known_values_go_from_later_calls_and_from_bytes() {
    let mut secrets = Secrets::default();
    secrets.register("planted");
    secrets.remove(&mut call(r#"{"headers": {"x-api-key": "opaque-value-1"}}"#));
    let bytes = hex::encode(b"\xff planted opaque-value-1");
    let mut later = call(&json!({"request": ["a planted b"], "response": bytes}).to_string());
    secrets.remove(&mut later);
    assert_eq!(later.request, Some(json!(["a [REDACTED] b"])));
    assert_eq!(later.response, Some(hex::encode(b"\xff [REDACTED] [REDACTED]").into()));
}

#[test]
fn ordinary_model_traffic_stays_as_it_is() {
    let code =
        "const api_key = \"abc\"; // --csrf_token argument\nfetch(`https://a:b@c/?key=1&token=x`)";
    let signature = format!("{0}/AIza{0}==", "QUJD".repeat(40));
    let property = json!({"type": "STRING", "description": "password: 'x'"});
    let schema = json!({"properties": {"code": property, "token": property, "api_key": property}});
    let arguments = json!({"code": code, "token": "Comma", "password": "hunter2"});
    let parts = json!([{"functionCall": {"args": arguments}, "thoughtSignature": signature}]);
    check(json!({
        "endpoint": "/v1internal:streamGenerateContent?alt=sse",
        "headers": {"x-goog-api-key": "«STRING»"},
        "request": {"request": {
            "contents": [{"parts": [{"text": code}]}],
            "tools": [{"functionDeclarations": [{"parameters": schema}]}],
            "generationConfig": {"maxOutputTokens": 9},
        }},
        "response": [
            {"candidates": [{"content": {"parts": parts}}], "usageMetadata": {"totalTokenCount": 7}},
            {"error": {"code": 429, "message": "Invalid token: try again"}},
        ],
    }));
}

#[test]
fn an_image_within_a_page_stays_whole_and_a_token_after_it_goes() {
    let digits = "QUJD".repeat(40);
    let image = format!("data:image/png;base64,{digits}1//0{digits}/AIza{digits}");
    let text = format!("<img src=\"{image}\"> «AIza{digits}» {digits}«ya29.planted»");
    check(json!({"request": {"contents": [{"parts": [{"text": text}]}]}}));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    #[test]
    fn a_token_never_survives_and_no_character_is_cut(
        before in "(--csrf_token|key|Bearer|apiKey|://|[ \n\"'@=:?&é]){0,6}",
        after in "[ \n\"'@=:?&é]{0,4}",
    ) {
        let mut call = call(&json!({"request": format!("{before}ya29.planted{after}")}).to_string());
        remove(&mut call);
        let text = call.request.unwrap().to_string();
        prop_assert!(!text.contains("planted") && !text.contains(char::REPLACEMENT_CHARACTER), "{text}");
    }
}
