//! `export --otlp`, against a server that the test plays. The outside suite has a real receiver.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use perigee_testkit::*;
use serde_json::json;

use crate::scene::fix;
use crate::with_agy;

fn collector(status: &'static str) -> ModelServer {
    let server = ModelServer::start();
    let answer = format!("HTTP/1.1 {status}\r\ncontent-length: 0\r\n\r\n");
    server.serve(move |_, wire| _ = wire.send(&answer));
    server
}

#[test]
fn each_run_goes_once_and_text_only_when_asked() {
    let scene =
        with_agy(Headless::NATIVE, [fix(), vec![Step::write("more", "x"), Step::say("DONE")]]);
    scene.run(&[], "passed", 1);
    let (server, cli) = (collector("200 OK"), scene.cli());
    let url = server.url();
    let export = |more: &[&str]| cli.json(&[&["export", "--otlp", &url], more].concat());
    assert_eq!(export(&["--header", "X-Key=1"]), json!({"runs": 1, "spans": 3}));
    assert_eq!(export(&[]), json!({"runs": 0, "spans": 0}));
    assert_eq!(export(&["--all", "--include-text"])["spans"], 3);

    let [plain, with_text] = &server.received()[..] else { panic!() };
    assert!(
        plain.head.starts_with("POST /v1/traces ") && plain.head.contains("x-key: 1"),
        "{}",
        plain.head
    );
    let has =
        |message: &HttpMessage, text: &str| String::from_utf8_lossy(&message.body).contains(text);
    for private in ["Make the tests pass", "Fixed.", FIRST_FAILURE] {
        assert_eq!((has(plain, private), has(with_text, private)), (false, true), "{private}");
    }

    cli.json(&["loop", "resume", "--more", "1"]);
    assert_eq!(export(&[]), json!({"runs": 1, "spans": 3}));
}

#[test]
fn spans_that_are_rejected_are_told_and_not_sent_again_and_a_typed_header_wins() {
    let scene = with_agy(Headless::NATIVE, [fix()]);
    scene.run(&[], "passed", 1);
    let (cli, server) = (scene.cli(), ModelServer::start());
    // partial_success { rejected_spans: 1, error_message: "old" }
    let answer = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n\n\x07\x08\x01\x12\x03old";
    server.serve(move |_, wire| _ = wire.send(answer));
    let line = ["export", "--otlp", &server.url(), "--header", "X-Key=typed"];
    let output =
        cli.command(&line).env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=set").output().unwrap();
    assert!(!output.status.success());
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("rejected 1 spans: old"),
        "{output:?}"
    );
    assert_eq!(cli.json(&line), json!({"runs": 0, "spans": 0}));
    let [only] = &server.received()[..] else { panic!() };
    assert!(only.head.contains("x-key: typed") && !only.head.contains("x-key: set"));
}

#[test]
fn a_refusal_names_the_fix_and_loses_nothing() {
    let scene = with_agy(Headless::NATIVE, [fix()]);
    scene.run(&[], "passed", 1);
    let (cli, server) = (scene.cli(), collector("401 Unauthorized"));
    let url = format!("{}/key-in-path", server.url());
    for tries in 1..=2 {
        let message = cli.problem("export_failed", &["export", "--otlp", &url]);
        assert!(
            message.contains("401")
                && !message.contains("key-in-path")
                && server.received().len() == tries
        );
    }
    let closed = format!("http://127.0.0.1:{}", scene.sandbox.port());
    assert!(
        cli.problem("export_failed", &["export", "--otlp", &closed])
            .contains("could not be reached")
    );
    cli.problem("usage", &["export", "--otlp", "localhost:4318"]);
    cli.problem("usage", &["export", "--otlp", &closed, "--header", "a=b\r\nc: d"]);
}

/// A collector that gives these answers in turn, and then accepts everything. Each is a status with
/// any further headers, and a body. An empty status closes the connection.
fn answering(answers: &'static [(&str, &str)]) -> ModelServer {
    let server = ModelServer::start();
    let requests = Arc::new(AtomicUsize::new(0));
    server.serve(move |_, wire| {
        let next = answers.get(requests.fetch_add(1, Ordering::Relaxed));
        let (status, body) = next.unwrap_or(&("200 OK", ""));
        if status.is_empty() {
            // The server's thread ends, and takes the connection with it.
            std::panic::resume_unwind(Box::new(()));
        }
        wire.send(format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len()));
    });
    server
}

/// With two ended runs, and the id of the older.
fn two_runs() -> (Headless, String) {
    let scene = with_agy(Headless::NATIVE, [fix()]);
    let older = scene.run(&[], "passed", 1)["id"].as_str().unwrap().to_owned();
    scene.run(&["--if-passing", "stop"], "passed", 0);
    (scene, older)
}

#[test]
fn a_run_that_is_not_accepted_is_reported_with_the_reason_and_holds_up_no_other() {
    let (scene, older) = two_runs();
    let cli = scene.cli();
    // Status { code: 3, message: "bad key s3cr3t-k3y" }
    const STATUS: &str = "\x08\x03\x12\x12bad key s3cr3t-k3y";
    let cases: [(&[_], _); 3] = [
        (&[("400 Bad Request", STATUS)], 0),
        (&[("413 Content Too Large", STATUS)], 0),
        (&[("500 Internal Server Error", STATUS)], 1),
    ];
    for (answers, runs_left) in cases {
        let server = answering(answers);
        let line = ["export", "--otlp", &server.url(), "--header", "X-Team=s3cr3t-k3y"];
        let message = cli.problem("export_failed", &line);
        for part in
            [older.as_str(), &answers[0].0[..3], ": bad key", "1 other run was sent in full"]
        {
            assert!(message.contains(part) && !message.contains("s3cr3t"), "{message}");
        }
        assert_eq!(server.received().len(), 2);
        assert_eq!(cli.json(&line)["runs"], runs_left);
        assert_eq!(server.received().len(), 2 + runs_left);
    }
}

#[test]
fn a_busy_or_broken_collector_is_tried_again_after_the_wait_that_it_asks_for() {
    let scene = with_agy(Headless::NATIVE, [fix()]);
    scene.run(&[], "passed", 1);
    let cli = scene.cli();
    let server = answering(&[("429 Too Many Requests\r\nRetry-After: 3", ""), ("", "")]);
    let began = Instant::now();
    assert_eq!(cli.json(&["export", "--otlp", &server.url()])["runs"], 1);
    assert!(began.elapsed() >= Duration::from_secs(4));
    let [first, second, third] = &server.received()[..] else { panic!() };
    assert!(first.body == second.body && first.body == third.body);

    let server =
        answering(&[("503 Unavailable\r\nRetry-After: Thu, 01 Jan 2099 00:00:00 GMT", "full")]);
    let line = ["export", "--otlp", &server.url()];
    assert!(cli.problem("export_failed", &line).ends_with("503 Service Unavailable: full."));
    assert_eq!(server.received().len(), 1);
    assert_eq!(cli.json(&line)["runs"], 1);

    // partial_success { error_message: "slow" }
    let server = answering(&[("200 OK", "\n\x06\x12\x04slow")]);
    let sent = cli.json(&["export", "--otlp", &server.url()]);
    assert!(sent["runs"] == 1 && sent["warnings"][0].as_str().unwrap().ends_with("warns: slow."));
}
