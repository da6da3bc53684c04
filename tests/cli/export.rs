//! `export --otlp`, against a server that the test plays. The outside suite has a real receiver.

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
    let scene = with_agy(Headless::NATIVE, [fix()]);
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
