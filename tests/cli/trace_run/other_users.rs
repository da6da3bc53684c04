//! The recorder serves only the user who started it.

use perigee_testkit::Sandbox;

use super::*;
use crate::cli;

#[test]
fn another_user_is_refused_at_every_port_and_nothing_is_forwarded_or_recorded() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let (cli, url) = (cli(&sandbox), model.url());
    let variables = [("CLOUD_CODE_URL", &*url), ("GOOGLE_GEMINI_BASE_URL", &*url)];
    let reverse = Traced::start(&cli, &["--verbose"], &variables);
    let forward = Traced::start(&cli, &["--verbose", "--forward-proxy"], &variables);

    for (port, start) in [
        (reverse.port(), format!("GET {MODEL_CALL}")),
        (port_in(&reverse, "GOOGLE_GEMINI_BASE_URL"), format!("GET {API_CALL}")),
        (forward.port(), format!("GET {url}/plain")),
        (forward.port(), format!("CONNECT 127.0.0.1:{}", model.port())),
    ] {
        let request = format!("{start} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n");
        if let Some(reply) = Wire::send_as_another_user(port, &request) {
            assert!(reply.starts_with("HTTP/1.1 403"), "{start}: {reply}");
            assert!(reply.contains("only the user who started it"), "{start}: {reply}");
        }
    }
    greet(&mut reverse.connect(), MODEL_CALL, "Mine");
    assert_eq!(model.received().len(), 1);
    assert_eq!([reverse, forward].map(|traced| traced.finish().calls.len()), [1, 0]);
}
