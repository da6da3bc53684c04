//! What a trace takes on disk, and how soon a large one is ready for the window.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use perigee_trace::file::{Trace, Writer};

use crate::{big_trace, verdict};

const PAGE: &str = "<html>\n</html>\n";
const CALLS: usize = 2_400;
const BYTES: usize = 50_000_000;
const RUNS: usize = 5;

pub fn size() -> bool {
    println!("A conversation of 200 calls on disk, viewer aside");
    let met = [200, 3_000].map(|output_bytes| {
        let folder = tempfile::tempdir().expect("a temp folder");
        let mut writer = Writer::new(folder.path().to_owned(), PAGE);
        let length = |body: &Option<serde_json::Value>| serde_json::json!(body).to_string().len();
        let (mut last_request, mut responses) = (0, 0);
        for call in big_trace::conversation(output_bytes).take(200) {
            (last_request, responses) = (length(&call.request), responses + length(&call.response));
            writer.write(call).expect("room for the trace");
        }
        let on_disk = bytes(&writer.finish()[0]) - PAGE.len() as f64;
        println!("  last request {last_request} B, responses {responses} B, file {on_disk} B");
        verdict(
            "file / (last request + responses)",
            on_disk / (last_request + responses) as f64,
            1.5,
        )
    });
    met.iter().all(|&met| met)
}

pub fn open() -> bool {
    println!("Opening a trace: its overview and its last call as JSON, best of {RUNS}");
    let folder = tempfile::tempdir().expect("a temp folder");
    let [small, large] =
        [1, 10].map(|times| big_trace::write(folder.path(), PAGE, CALLS * times, BYTES * times));
    let lines = folder.path().join("lines.jsonl");
    let text = fs::read_to_string(&small).expect("the trace");
    fs::write(&lines, text.split_once("<!--\n").expect("its records").1).expect("room for a copy");

    // In turns, so that a busy moment slows all three.
    let mut best = [f64::MAX; 3];
    for _ in 0..RUNS {
        let run = [seconds(|| jq(&lines)), seconds(|| show(&small)), seconds(|| show(&large))];
        best = [0, 1, 2].map(|at| best[at].min(run[at]));
    }
    let [jq, once, tenfold] = best;
    let megabytes = |path| bytes(path) / 1e6;
    println!("  {:.1} MB, {CALLS} calls: {once:.3} s; `jq empty`: {jq:.3} s", megabytes(&small));
    println!("  {:.1} MB, {} calls: {tenfold:.3} s", megabytes(&large), CALLS * 10);
    verdict("against jq", once / jq, 1.0) & verdict("ten times the size", tenfold / once, 10.0)
}

fn show(path: &Path) {
    let mut trace = Trace::open(&[path.to_owned()]).expect("a trace");
    let overview = trace.overview();
    let last = trace.call(overview.calls.len() - 1).expect("its last call");
    assert!(overview.flaws.is_empty() && last.request.is_some());
    std::hint::black_box(serde_json::to_vec(&(overview, last)).expect("JSON"));
}

fn jq(lines: &Path) {
    let status = Command::new("jq").arg("empty").arg(lines).stdin(Stdio::null()).status();
    assert!(status.expect("jq on PATH").success());
}

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

fn bytes(path: &Path) -> f64 {
    fs::metadata(path).expect("the trace").len() as f64
}
