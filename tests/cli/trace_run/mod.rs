//! `trace run`, and the relaunch behind it. The test plays both the program and the model server.

mod api_key;
mod forwarding;
mod hub_ide;
mod login_shell;
mod lost_end;
mod other_users;
#[cfg(target_os = "linux")]
mod program;
mod records;
mod relaunch;
mod routes;

use perigee_testkit::{Cli, ModelServer, Sandbox, Traced, Wire};
use serde_json::{Value, json};

const MODEL_CALL: &str = "/v1internal:streamGenerateContent?alt=sse";
const API_CALL: &str = "/v1beta/models/m:streamGenerateContent?alt=sse";

fn traced<'a>(cli: &'a Cli, model: &ModelServer, options: &[&str]) -> Traced<'a> {
    Traced::start(cli, options, &[("CLOUD_CODE_URL", &model.url())])
}

fn request(prompt: &str) -> Value {
    let contents = json!([{"role": "user", "parts": [{"text": prompt}]}]);
    json!({"model": "m", "requestType": "agent", "requestId": "agent/c/1/t/1", "request": {"contents": contents}})
}

fn event(text: &str) -> Value {
    json!({"response": {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}})
}

fn framed(text: &str) -> String {
    format!("data: {}\r\n\r\n", event(text))
}

fn answer(server: &mut Wire, text: &str) {
    server.send(Wire::STREAM).send_chunk(framed(text)).send_chunk("");
}

/// A model server that answers every call with "Hello".
fn greeting_model() -> ModelServer {
    let model = ModelServer::start();
    model.serve(|_, server| answer(server, "Hello"));
    model
}

#[track_caller]
fn greet(caller: &mut Wire, path: &str, prompt: &str) {
    let reply = caller.post(path, request(prompt).to_string()).message().unwrap();
    assert_eq!(String::from_utf8_lossy(&reply.body), framed("Hello"));
}

/// The port of the address that the program was given in `variable`.
#[track_caller]
fn port_in(traced: &Traced, variable: &str) -> u16 {
    let address = traced.variable(variable).unwrap();
    address.strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap()
}

#[track_caller]
fn assert_in_no_file(sandbox: &Sandbox, text: &str) {
    let search = sandbox.command("grep").args(["-rl", text]).arg(sandbox.root()).output().unwrap();
    assert_eq!(search.status.code(), Some(1), "{search:?}");
}
