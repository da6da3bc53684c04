//! The recorder, between Google's real engine and its model, and with real requests and answers.

use std::path::Path;
use std::sync::Arc;
use std::{fs, mem};

use perigee_testkit::*;
use serde_json::{Value, json};

use crate::{cli, shared};

/// A proxy of the user's, behind which `model.test` is the scripted model.
fn network(model: &Engine, identity: Identity) -> ModelServer {
    let port: u16 = model.base_url().rsplit(':').next().unwrap().parse().unwrap();
    let (proxy, identity) = (ModelServer::start(), Arc::new(identity));
    proxy.serve(move |request, wire| {
        if request.head.starts_with("CONNECT model.test:443 ") {
            wire.send("HTTP/1.1 200 OK\r\n\r\n");
            *wire = mem::take(wire).secure_as(&identity).unwrap();
        } else {
            wire.send(Wire::connect(port).send(&request.raw).message().unwrap().raw);
        }
    });
    proxy
}

#[test]
fn the_real_engine_fixes_a_test_through_the_forward_proxy_and_the_trace_is_what_the_model_got() {
    fix_a_test_with_the_real_engine(
        &["--forward-proxy", "--model-host", "model.test"],
        r#"--base-url https://model.test --proxy "$HTTPS_PROXY" --ca-file "$SSL_CERT_FILE""#,
    );
}

#[test]
fn the_real_engine_with_an_api_key_is_recorded_at_the_address_that_it_is_given() {
    fix_a_test_with_the_real_engine(&[], r#"--base-url "$GOOGLE_GEMINI_BASE_URL""#);
}

/// The tool starts the engine with no variables but those that `engine_options` tell it of.
fn fix_a_test_with_the_real_engine(recorder_options: &[&str], engine_options: &str) {
    let python = crate::installed("PERIGEE_ENGINE_PYTHON");
    let sandbox = Sandbox::new();
    let (cli, project, tool) =
        (cli(&sandbox), sandbox.home().join("demo"), shared("tools/real_engine.py"));
    fs::create_dir(&project).unwrap();
    for file in fs::read_dir(shared("samples/engine/demo")).unwrap().flatten() {
        fs::write(project.join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    let tests_pass = || {
        sandbox
            .command("sh")
            .arg("test.sh")
            .current_dir(&project)
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(!tests_pass());
    let script: Value =
        serde_json::from_slice(&fs::read(shared("samples/engine/fix_failing_test.json")).unwrap())
            .unwrap();
    let model = Engine::start(&sandbox, Path::new(&python), &tool, &project, &script);
    let identity = Identity::of(&["model.test"]);
    fs::write(sandbox.home().join("roots.pem"), &identity.pem).unwrap();
    let network = network(&model, identity);

    let engine = format!(
        r#"exec "$0" "$1" run "Make the tests pass" --workspace demo --save-dir saved {engine_options}"#
    );
    let mut run = cli.command(&[&["trace", "run"], recorder_options].concat());
    run.args(["--", "sh", "-c", &engine]).arg(&python).arg(&tool);
    run.env("GOOGLE_GEMINI_BASE_URL", "https://model.test");
    let output =
        run.env("HTTPS_PROXY", network.url()).env("SSL_CERT_FILE", "roots.pem").output().unwrap();

    assert!(output.status.success() && tests_pass(), "{output:?}");
    let calls = Recorded::named_in(&cli, String::from_utf8(output.stderr).unwrap()).calls;
    let logged = model.requests();
    assert_eq!([calls.len(), logged.len()], [script.as_array().unwrap().len(); 2]);
    for (call, logged) in calls.iter().zip(&logged) {
        assert_eq!(logged["line"], format!("POST {} HTTP/1.1", call["endpoint"].as_str().unwrap()));
        assert_eq!(call["request"], logged["body"]);
        assert_eq!(call["req_headers"]["x-goog-api-key"], "[REDACTED]");
        assert_eq!((&call["status"], &call["error"]), (&json!(200), &Value::Null));
    }
}

fn samples(start: &str) -> Vec<String> {
    let mut files: Vec<_> = fs::read_dir(shared("samples/trace")).unwrap().flatten().collect();
    files.retain(|file| file.file_name().to_string_lossy().starts_with(start));
    files.sort_by_key(fs::DirEntry::file_name);
    files.iter().map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

/// Each with its status, and what it should read back as.
fn answers() -> Vec<(u64, String, Value)> {
    let stream = |text: String| {
        let events = text.split_terminator("\r\n\r\n");
        let events =
            events.map(|event| serde_json::from_str::<Value>(&event["data: ".len()..]).unwrap());
        (200, text.clone(), events.collect())
    };
    let error = |text: String| {
        let value: Value = serde_json::from_str(&text).unwrap();
        (value["error"]["code"].as_u64().unwrap(), text, value)
    };
    samples("stream-")
        .into_iter()
        .map(stream)
        .chain(samples("error-").into_iter().map(error))
        .collect()
}

#[test]
fn real_requests_streams_and_errors_pass_byte_for_byte_and_read_back_equal() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = Traced::start(&cli, &["--verbose"], &[("CLOUD_CODE_URL", &model.url())]);
    let requests: Vec<Value> =
        samples("agy-").concat().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let answers = answers();
    assert_eq!((requests.len(), answers.len()), (22, 7));

    let (mut caller, mut server) = (traced.connect(), None);
    for (request, (status, answer, _)) in requests.iter().zip(answers.iter().cycle()) {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut head =
            format!("{} {} HTTP/1.1\r\n", text(&request["method"]), text(&request["path"]));
        for (name, value) in request["headers"].as_object().unwrap() {
            match name.as_str() {
                "Host" => head += &format!("Host: 127.0.0.1:{}\r\n", model.port()),
                // The bodies of the samples were stored as JSON, so their lengths have changed.
                "Content-Length" => {}
                _ => head += &format!("{name}: {}\r\n", text(value)),
            }
        }
        let body = match &request["body"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            json => json.to_string(),
        };
        head += if body.is_empty() { "\r\n" } else { "Transfer-Encoding: chunked\r\n\r\n" };
        caller.send(&head);
        let server = server.get_or_insert_with(|| model.accept());
        if !body.is_empty() {
            caller.send_chunk(&body).send_chunk("");
        }
        let arrived = server.message().unwrap();
        assert!(arrived.head == head && arrived.body == body.as_bytes(), "{head}");

        let head = Wire::STREAM.replace("200", &status.to_string());
        server.send(&head);
        for piece in answer.as_bytes().chunks(101).chain([&[][..]]) {
            _ = server.send_chunk(piece);
        }
        let returned = caller.message().unwrap();
        assert!(returned.head == head && returned.body == answer.as_bytes(), "{answer}");
    }

    let calls = traced.finish().calls;
    assert_eq!(calls.len(), requests.len());
    for (call, (request, (status, _, answer))) in
        calls.iter().zip(requests.iter().zip(answers.iter().cycle()))
    {
        assert_eq!((&call["endpoint"], &call["status"]), (&request["path"], &json!(status)));
        assert_eq!((&call["request"], &call["response"]), (&request["body"], answer));
    }
}
