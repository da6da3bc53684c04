//! How soon a large trace can be read in the app's window, beside `jq` reading it once.

use std::path::Path;

use perigee_testkit::Sandbox;
use perigee_testkit::desktop::Desktop;

use crate::trace_files::Large;
use crate::{built, verdict};

const RUNS: usize = 5;

/// From the click on the library's row until a call's messages have been painted.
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
    println!("From a click in the library to a painted call, best of {RUNS}");
    let large = Large::write();
    let once = seconds(&large.once);
    let (jq, tenfold) = (large.jq_seconds(RUNS), seconds(&large.tenfold));
    println!("  50 MB: {once:.3} s; `jq empty`: {jq:.3} s; 500 MB: {tenfold:.3} s");
    verdict("against jq", once / jq, 1.0) & verdict("ten times the size", tenfold / once, 10.0)
}

fn seconds(file: &Path) -> f64 {
    let sandbox = Sandbox::new();
    let library = sandbox.home().join("antigravity-trace");
    std::fs::create_dir(&library).expect("a folder");
    std::fs::hard_link(file, library.join(file.file_name().expect("a name"))).expect("a link");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(built("../perigee-app"), &["--show"]);
    let open = |_| {
        window.click("Traces");
        window.wait_for_text("1 trace");
        window.eval(OPEN).as_f64().expect("a time")
    };
    (0..RUNS).map(open).fold(f64::MAX, f64::min)
}
