//! Calls pass unchanged and at once, and so do their failures.

use perigee_testkit::Sandbox;

use super::*;
use crate::cli;

#[test]
fn every_verb_path_and_header_passes_on_one_connection_with_only_the_host_changed() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let base = format!("{}/prefix/", model.url());
    let traced = Traced::start(&cli, &["--verbose"], &[("CLOUD_CODE_URL", &base)]);
    assert_eq!(
        traced.variable("CLOUD_CODE_URL").unwrap(),
        format!("http://127.0.0.1:{}", traced.port())
    );
    let exchanges = [
        (
            "GET /v1internal/cascadeNuxes?a=%2f&&b HTTP/1.1\r\nzZ-Top: 1\r\nhOsT: x\r\nX-Two: a\r\nx-TWO: b\r\nEmpty:\r\n\r\n",
            "HTTP/1.1 404 Not Here\r\nsEt-Cookie: a\r\nSet-Cookie: b\r\nContent-Length: 2\r\nAlt-Svc: h3\r\n\r\nno",
        ),
        (
            "PURGE //a/../b HTTP/1.1\r\nhOsT: x\r\nContent-Length: 3\r\nConnection: keep-alive\r\n\r\n\0é",
            "HTTP/1.1 204 No Content\r\n\r\n",
        ),
        (
            "PUT /c HTTP/1.1\r\nhOsT: x\r\nTE: trailers\r\nTrailer: sum\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nsum: 1\r\n\r\n",
            "HTTP/1.1 302 Found\r\nLocation: /d\r\nTrailer: sum\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nb\r\n0\r\nsum: 2\r\n\r\n",
        ),
    ];
    let (mut caller, mut server) = (traced.connect(), None);
    for (request, response) in exchanges {
        caller.send(request);
        let server = server.get_or_insert_with(|| model.accept());
        let host = format!("hOsT: 127.0.0.1:{}", model.port());
        let expected = request.replacen(" /", " /prefix/", 1).replace("hOsT: x", &host);
        assert_eq!(String::from_utf8(server.message().unwrap().raw).unwrap(), expected);
        server.send(response);
        assert_eq!(String::from_utf8(caller.message().unwrap().raw).unwrap(), response);
    }

    let calls = traced.finish().calls;
    let seen: Vec<_> =
        calls.iter().map(|it| json!([it["method"], it["status"], it["incomplete"]])).collect();
    assert_eq!(json!(seen), json!([["GET", 404, null], ["PURGE", 204, null], ["PUT", 302, null]]));
    assert_eq!(calls[0]["req_headers"]["x-two"], json!(["a", "b"]));
    assert_eq!(calls[0]["host"], format!("127.0.0.1:{}", model.port()));
}

#[test]
fn a_question_about_the_whole_server_reaches_it() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    traced.connect().send("OPTIONS * HTTP/1.1\r\nHost: x\r\n\r\n").message().unwrap();
    assert!(model.received()[0].head.starts_with("OPTIONS * HTTP/1.1\r\n"));
}

#[test]
fn each_chunk_passes_before_the_next_is_sent() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let mut caller = traced.connect();
    caller.send(format!(
        "POST {MODEL_CALL} HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    ));
    let mut server = model.accept();
    server.head().unwrap();
    for piece in ["{\"a\"", ":1}", ""] {
        caller.send_chunk(piece);
        assert_eq!(server.chunk().unwrap(), piece.as_bytes());
    }
    server.send(Wire::STREAM);
    assert_eq!(caller.head().unwrap(), Wire::STREAM);
    for piece in [&framed("One")[..9], &framed("One")[9..], &framed("Two"), ""] {
        server.send_chunk(piece);
        assert_eq!(caller.chunk().unwrap(), piece.as_bytes());
    }

    let call = &traced.finish().calls[0];
    assert_eq!(
        (&call["request"], &call["response"]),
        (&json!({"a": 1}), &json!([event("One"), event("Two")]))
    );
    let [first, all] = ["firstEvent", "duration"].map(|name| call[name].as_f64().unwrap());
    assert!(0.0 < first && first < all, "{call}");
    assert_eq!((&call["label"], &call["cancelled"]), (&json!("CLOUD"), &Value::Null));
}

#[test]
fn an_upgraded_connection_carries_bytes_both_ways() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &["--verbose"]);
    let mut caller = traced.connect();
    caller
        .send("GET /live HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
    let mut server = model.accept();
    assert!(server.head().unwrap().contains("Upgrade: websocket"));
    let switch =
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    server.send(format!("{switch}down"));
    assert_eq!(caller.head().unwrap(), switch);
    assert_eq!(caller.send("up").exactly(4).unwrap(), b"down");
    assert_eq!(server.exactly(2).unwrap(), b"up");
    drop(server);
    assert!(caller.is_closed());
    assert_eq!(traced.finish().calls[0]["status"], 101);
}

#[test]
fn hanging_up_before_or_during_the_answer_reaches_the_server() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    for answered in [false, true] {
        let mut caller = traced.connect();
        caller.post(MODEL_CALL, request("Hi").to_string());
        let mut server = model.accept();
        server.message().unwrap();
        if answered {
            server.send(Wire::STREAM).send_chunk(framed("One"));
            caller.head().and_then(|_| caller.chunk()).unwrap();
        }
        drop(caller);
        assert!(server.is_closed());
    }

    let calls = traced.finish().calls;
    let seen: Vec<_> =
        calls.iter().map(|it| json!([it["cancelled"], it["request"], it["response"]])).collect();
    assert_eq!(
        json!(seen),
        json!([[true, request("Hi"), null], [true, request("Hi"), event("One")]])
    );
}

#[test]
fn a_call_in_flight_when_the_program_ends_is_recorded_as_cancelled() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let mut caller = traced.connect();
    caller.post(MODEL_CALL, request("Hi").to_string());
    let mut server = model.accept();
    server.message().unwrap();
    let call = &traced.finish().calls[0];
    assert_eq!((&call["cancelled"], &call["request"]), (&json!(true), &request("Hi")));
}

#[test]
fn a_stream_that_breaks_delivers_what_came_and_is_seen_as_broken() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let mut caller = traced.connect();
    caller.post(MODEL_CALL, "{}");
    let mut server = model.accept();
    server.message().unwrap();
    server.send(Wire::STREAM).send_chunk(framed("One"));
    drop(server);

    assert_eq!(caller.head().and_then(|_| caller.chunk()).unwrap(), framed("One").as_bytes());
    assert!(caller.is_closed());
    let call = &traced.finish().calls[0];
    assert_eq!((&call["response"], &call["cancelled"]), (&event("One"), &Value::Null));
    assert!(call["error"].as_str().unwrap().contains("broke off"), "{call}");
}

#[test]
fn a_server_that_cannot_be_reached_gives_a_502_that_names_it() {
    let sandbox = Sandbox::new();
    let (cli, host) = (cli(&sandbox), format!("127.0.0.1:{}", sandbox.port()));
    let traced = Traced::start(&cli, &[], &[("CLOUD_CODE_URL", &format!("http://{host}"))]);
    // More than fits in a socket, so that the caller is still sending when the connection fails.
    let sent = request(&"long ".repeat(1 << 20));
    let reply = traced.connect().post(MODEL_CALL, sent.to_string()).message().unwrap();
    assert!(reply.head.starts_with("HTTP/1.1 502"), "{}", reply.head);
    let said = serde_json::from_slice::<Value>(&reply.body).unwrap()["error"]["message"].take();
    assert!([&host, "refused"].iter().all(|word| said.as_str().unwrap().contains(word)), "{said}");
    let call = &traced.finish().calls[0];
    assert_eq!((&call["error"], &call["status"]), (&said, &Value::Null));
    assert!(call["request"] == sent);
}

#[test]
fn a_body_too_large_to_record_is_forwarded_whole() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let cli = cli(&sandbox);
    let traced = traced(&cli, &model, &[]);
    let body = b"0123456789abcdef.".repeat(2 << 20);
    traced.connect().post(MODEL_CALL, &body).message().unwrap();
    assert!(model.received()[0].body == body);
    let call = &traced.finish().calls[0];
    assert_eq!((&call["request"], &call["response"]), (&Value::Null, &event("Hello")));
    assert_eq!(call["incomplete"], "The request was left out, since it is over 32 MiB.");
}
