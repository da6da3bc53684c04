//! What reaches the trace, and what the user is told.

use std::fs;
use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use perigee_testkit::{Sandbox, wait_until};

use super::*;
use crate::cli;

#[test]
fn only_verbose_records_other_calls_than_the_models() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let cli = cli(&sandbox);
    let paths = ["/v1internal:loadCodeAssist", MODEL_CALL];
    for (options, expected, said) in [
        (&[][..], &paths[1..], "Recorded 1 model call in"),
        (&["--verbose"], &paths, "Recorded 1 model call and 1 other call in"),
    ] {
        let traced = traced(&cli, &model, options);
        for path in &paths {
            greet(&mut traced.connect(), path, "Hi");
        }
        let recorded = traced.finish();
        assert_eq!(
            recorded.calls.iter().map(|call| &call["endpoint"]).collect::<Vec<_>>(),
            expected
        );
        assert!(recorded.stderr.contains(said), "{}", recorded.stderr);
    }
}

#[test]
fn a_request_in_large_and_small_chunks_reads_back_equal() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let sent = request(&(0..300_000).map(|number| format!("{number}é")).collect::<String>());
    let mut caller = traced.connect();
    caller.send(format!(
        "POST {MODEL_CALL} HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    ));
    for piece in sent.to_string().as_bytes().chunks(100_001) {
        caller.send_chunk(&piece[..7]).send_chunk(&piece[7..]);
    }
    caller.send_chunk("").message().unwrap();
    assert!(traced.finish().calls[0]["request"] == sent);
}

#[test]
fn secrets_reach_the_server_and_no_file() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let mut packed = Vec::new();
    let reply = br#"{"accessToken": "PLANTED-1", "note": "PLANTED-opaque-2 expired"}"#;
    GzEncoder::new(&reply[..], Compression::fast()).read_to_end(&mut packed).unwrap();
    let sent = packed.clone();
    model.serve(move |_, server| {
        server.send(
            "HTTP/1.1 401 Unauthorized\r\nSet-Cookie: PLANTED-3\r\nContent-Encoding: gzip\r\n",
        );
        server.send(format!("Content-Length: {}\r\n\r\n", sent.len())).send(&sent);
    });
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let body = request("Use ya29.PLANTED-4 now").to_string();
    let head = format!(
        "POST {MODEL_CALL}&key=PLANTED-5 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer PLANTED-opaque-2\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    assert_eq!(traced.connect().send(head + &body).message().unwrap().body, packed);
    assert_eq!(String::from_utf8_lossy(&model.received()[0].raw).matches("PLANTED").count(), 3);

    let call = &traced.finish().calls[0];
    assert_eq!(call["request"], request("Use [REDACTED] now"));
    assert_eq!(
        call["response"],
        json!({"accessToken": "[REDACTED]", "note": "[REDACTED] expired"})
    );
    assert_in_no_file(&sandbox, "PLANTED");
}

#[test]
fn a_folder_that_cannot_be_written_costs_records_but_no_call_and_the_gap_is_told_and_marked() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let obstacle = sandbox.home().join("antigravity-trace");
    fs::write(&obstacle, "").unwrap();
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let note = sandbox.perigee_home().join(format!("recorders/{}.json", traced.pid()));
    let tells_of_gap = || fs::read_to_string(&note).unwrap().contains("missing from the trace");
    let mut caller = traced.connect();
    greet(&mut caller, MODEL_CALL, "Lost");
    wait_until("the gap to be noted", tells_of_gap);
    fs::remove_file(obstacle).unwrap();
    greet(&mut caller, MODEL_CALL, "Kept");

    let recorded = traced.finish();
    let seen: Vec<_> =
        recorded.calls.iter().map(|it| json!([it["request"], it["lostBefore"]])).collect();
    assert_eq!(json!(seen), json!([[request("Kept"), 1]]));
    for said in ["missing from the trace", "1 call could not be recorded: "] {
        assert_eq!(recorded.stderr.matches(said).count(), 1, "{}", recorded.stderr);
    }
    assert!(tells_of_gap());
}

#[test]
fn with_no_model_call_it_says_what_to_try_and_needs_neither_store_nor_settings() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    fs::write(sandbox.perigee_home().join("perigee.db"), "damaged").unwrap();
    fs::write(sandbox.settings_file(), "[[damaged").unwrap();
    let cli = cli(&sandbox);
    let said = traced(&cli, &model, &[]).finish().stderr;
    assert!(said.contains("No model call came") && said.contains("--forward-proxy"), "{said}");
    assert!(!sandbox.home().join("antigravity-trace").exists());

    let json: Value =
        serde_json::from_str(&traced(&cli, &model, &["--json"]).finish().stderr).unwrap();
    assert_eq!(json, json!({"files": [], "calls": 0, "model_calls": 0, "lost": 0}));
}

#[test]
fn what_is_wrong_is_said_before_the_program_starts() {
    let (sandbox, taken) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let check = |url: &str, words: &str, code: &str, cause: &str| {
        let mut command = cli.command(&["trace", "run", "--json"]);
        let output = command.args(words.split(' ')).env("CLOUD_CODE_URL", url).output().unwrap();
        let error = serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take();
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
    };
    let (url, port) = (taken.url(), taken.port().to_string());
    check(&url, "-- no-such-program", "start_failed", "no-such-program");
    check(&url, &format!("--port {port} -- echo"), "no_free_port", &port);
    check("localhost:1", "-- echo", "usage", "CLOUD_CODE_URL");
    check(&url, "--forward-proxy --model-host a<b -- echo", "usage", "a<b");
}

#[test]
fn the_port_can_be_fixed() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &["--port", &sandbox.port().to_string()]);
    greet(&mut Wire::connect(sandbox.port()), MODEL_CALL, "Hi");
    assert_eq!(traced.finish().calls.len(), 1);
}
