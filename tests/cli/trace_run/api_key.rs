//! Calls that are made with an API key, which go to the Gemini API and have no envelope.

use perigee_testkit::Sandbox;

use super::*;
use crate::cli;

#[test]
fn they_go_on_to_the_users_own_address_and_the_key_reaches_no_file() {
    let (sandbox, cloud_code, gateway) = (Sandbox::new(), greeting_model(), ModelServer::start());
    let reply = event("Hello")["response"].take();
    let sent_back = format!("data: {reply}\r\n\r\n");
    gateway.serve(move |_, server| {
        _ = server.send(Wire::STREAM).send_chunk(&sent_back).send_chunk("")
    });
    let (cli, users_address) = (cli(&sandbox), format!("{}/team/", gateway.url()));
    let variables =
        [("CLOUD_CODE_URL", &*cloud_code.url()), ("GOOGLE_GEMINI_BASE_URL", &*users_address)];
    let traced = Traced::start(&cli, &[], &variables);

    let body = request("Hi")["request"].take();
    let mut caller = Wire::connect(port_in(&traced, "GOOGLE_GEMINI_BASE_URL"));
    caller.send(format!(
        "POST {API_CALL}&key=PLANTED-1 HTTP/1.1\r\nHost: x\r\nX-Goog-Api-Key: PLANTED-2\r\n\
         Transfer-Encoding: chunked\r\n\r\n"
    ));
    caller.send_chunk(body.to_string()).send_chunk("").message().unwrap();
    let head = &gateway.received()[0].head;
    assert!(head.starts_with(&format!("POST /team{API_CALL}&key=PLANTED-1 ")), "{head}");
    assert!(head.contains("X-Goog-Api-Key: PLANTED-2"), "{head}");
    assert!(cloud_code.received().is_empty());

    let call = &traced.finish().calls[0];
    assert_eq!([&call["request"], &call["response"]], [&body, &reply]);
    assert_eq!([&call["summary"]["model"], &call["summary"]["gist"]], ["m", "Hello"]);
    assert_in_no_file(&sandbox, "PLANTED");
}

#[test]
fn an_address_that_is_none_is_named() {
    let sandbox = Sandbox::new();
    let mut command = cli(&sandbox).command(&["trace", "run", "--", "true"]);
    let output = command.env("GOOGLE_GEMINI_BASE_URL", "gateway.test:1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains("GOOGLE_GEMINI_BASE_URL is set"), "{said}");
}
