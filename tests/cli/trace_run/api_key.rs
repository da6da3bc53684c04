//! Calls that are made with an API key, which go to the Gemini API and have no envelope.

use std::process::Stdio;

use perigee_testkit::{Gate, Sandbox, Step};

use super::*;
use crate::scene::fix_after;
use crate::{cli, with_agy};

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

#[test]
fn a_run_on_a_key_is_recorded() {
    let (gate, gateway) = (Gate::new(), greeting_model());
    let scene = with_agy("1.5.16", [fix_after([Step::wait(&gate)])]);
    let mut command = scene.cli().command(&["trace", "run", "--", env!("CARGO_BIN_EXE_perigee")]);
    command.args(scene.start_args(&["--sign-in", "api-key"]));
    command.env("GEMINI_API_KEY", "PLANTED-key").env("GOOGLE_GEMINI_BASE_URL", gateway.url());
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    gate.wait_until_reached();
    let address = &scene.agy.prompts()[0].call.env["GOOGLE_GEMINI_BASE_URL"];
    let port = address.strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap();
    greet(&mut Wire::connect(port), API_CALL, "Hi");
    gate.open();

    let output = run.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(scene.cli().json(&["trace", "list"])["traces"][0]["calls"], 1);
}
