//! `export --otlp` against otelsink, a real receiver, in a network of their own.

use perigee_testkit::*;
use serde_json::Value;

use crate::{PERIGEE, installed};

/// Prints what the receiver printed, as JSON. It has a fixed port, and prints Python's literals.
const SCRIPT: &str = r#"
import ast, fcntl, json, socket, struct, subprocess, sys, time
otelsink, perigee = sys.argv[1:]
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 1))  # the loopback goes up
sink = subprocess.Popen([otelsink, "--http"], stdout=subprocess.PIPE, text=True)
try:
    while sink.poll() is None and socket.socket().connect_ex(("127.0.0.1", 4318)):
        time.sleep(0.1)
    subprocess.run([perigee, "export", "--otlp", "http://127.0.0.1:4318"], stdout=sys.stderr, check=True)
    print(json.dumps(ast.literal_eval(next(line for line in sink.stdout if line.startswith("{")))))
finally:
    sink.kill()
"#;

#[test]
fn a_real_receiver_gets_the_run_its_iterations_and_their_model_calls() {
    let turns = [WRONG_FIX, RIGHT_FIX]
        .map(|fix| [Step::write(SOURCE_FILE, fix), Step::say("Private words.")]);
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted(turns));
    scene.run(&[], "passed", 2);
    let (otelsink, mut command) = (installed("PERIGEE_OTELSINK"), scene.sandbox.command("unshare"));
    command
        .arg("-rn")
        .arg(otelsink.with_file_name("python"))
        .args(["-c", SCRIPT])
        .arg(otelsink)
        .arg(PERIGEE);
    let output = command.output().unwrap();
    let got: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));

    let spans = got["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let [call, first, _, second, run] = &spans[..] else { panic!("{got:#}") };
    let value = |span: &Value, key: &str| {
        let found =
            span["attributes"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap();
        found["value"].as_object().unwrap().values().next().unwrap().clone()
    };
    assert!(call["parentSpanId"] == first["spanId"] && second["parentSpanId"] == run["spanId"]);
    assert!(spans.iter().all(|span| span["traceId"] == run["traceId"]));
    assert!(
        call["name"] == "chat gemini-3.8-flash-high" && call["kind"] == "SPAN_KIND_CLIENT",
        "{call:#}"
    );
    let usage = ["input_tokens", "cache_read.input_tokens", "output_tokens"];
    assert_eq!(
        usage.map(|key| value(call, &format!("gen_ai.usage.{key}"))),
        ["1400", "400", "100"]
    );
    assert!(
        value(first, "gen_ai.operation.name") == "invoke_agent"
            && value(run, "perigee.run.outcome") == "passed"
    );
    assert_eq!(value(&got["resourceSpans"][0]["resource"], "service.name"), "perigee");
    assert!(!got.to_string().contains("Private") && !got.to_string().contains("tests pass"));
}
