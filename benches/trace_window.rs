//! How soon a large trace can be read in the app's window, beside `jq` reading it once.

use std::fs;
use std::process::Command;
use std::time::Instant;

use perigee_testkit::Sandbox;
use perigee_testkit::desktop::Desktop;

use crate::trace_files::PAGE;
use crate::{big_trace, built, verdict};

const CALLS: usize = 2_400;
const BYTES: usize = 50_000_000;
const RUNS: usize = 5;

/// From the click on the trace's row until a call's messages have been painted.
const OPEN: &str = "new Promise((done) => {
    const began = performance.now();
    document.querySelector('main li button').click();
    const look = () => requestAnimationFrame(() => {
        const shown = document.querySelector('[role=tabpanel]')?.textContent.includes('The fault');
        if (shown) setTimeout(() => done((performance.now() - began) / 1000));
        else look();
    });
    look();
})";

pub fn measure() -> bool {
    println!("From a click in the list to a painted call, best of {RUNS}");
    let [(once, jq), (tenfold, _)] = [1, 10].map(seconds);
    verdict("against jq", once / jq, 1.0) & verdict("ten times the size", tenfold / once, 10.0)
}

/// The app's time, and that of `jq`.
fn seconds(times: usize) -> (f64, f64) {
    let sandbox = Sandbox::new();
    let library = sandbox.home().join("antigravity-trace");
    let file = big_trace::write(&library, PAGE, CALLS * times, BYTES * times);
    let (text, lines) =
        (fs::read_to_string(file).expect("the trace"), sandbox.root().join("lines"));
    fs::write(&lines, text.split_once("<!--\n").expect("its records").1).expect("room for a copy");

    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(built("../perigee-app"), &["--show"]);
    let (mut app, mut jq) = (f64::MAX, f64::MAX);
    for _ in 0..RUNS {
        window.click("Conversations");
        window.wait_for_text("Open a trace…");
        window.wait_for_text("Make the tests pass");
        let began = Instant::now();
        assert!(Command::new("jq").arg("empty").arg(&lines).status().expect("jq").success());
        jq = jq.min(began.elapsed().as_secs_f64());
        app = app.min(window.eval(OPEN).as_f64().expect("a time"));
    }
    let megabytes = text.len() / 1_000_000;
    println!("  {megabytes} MB, {} calls: {app:.3} s; `jq empty`: {jq:.3} s", CALLS * times);
    (app, jq)
}
