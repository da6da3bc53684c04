//! How the time of `perigee trace export` grows with a conversation that is never compacted.

use std::fs;
use std::time::Instant;

use perigee_testkit::{Cli, Sandbox};
use serde_json::json;

use crate::trace_files::PAGE;
use crate::{built, verdict};

const CALLS: usize = 2_000;
const RUNS: usize = 5;

pub fn measure() -> bool {
    println!("`trace export` of {CALLS} calls and of ten times as many, best of {RUNS}");
    let sandbox = Sandbox::new();
    let cli = Cli::new(&sandbox, built("../perigee"));
    let kinds = [("nothing to mask", "src"), ("a home folder in each line", "/home/ann")];
    let met = kinds.map(|(kind, folder)| {
        let files = [CALLS, 10 * CALLS].map(|calls| {
            let file = sandbox.root().join(format!("{calls}.html"));
            fs::write(&file, conversation(calls, folder)).expect("room for the trace");
            file
        });
        // The two take turns, so that a change in the machine's load falls on both.
        let mut best = [f64::MAX; 2];
        for _ in 0..RUNS {
            for (file, best) in files.iter().zip(&mut best) {
                let mut export = cli.command(&["trace", "export", "--force", "--output"]);
                export.arg(sandbox.root().join("copy.html")).arg(file);
                let began = Instant::now();
                assert!(export.output().expect("perigee").status.success());
                *best = best.min(began.elapsed().as_secs_f64());
            }
        }
        println!("  {kind}: {:.3} s and {:.3} s", best[0], best[1]);
        verdict("ten times the calls", best[1] / best[0], 12.0)
    });
    met.iter().all(|&met| met)
}

/// Each call adds one message to the history.
fn conversation(calls: usize, folder: &str) -> String {
    let mut text = format!("{PAGE}<!--\n");
    for id in 1..=calls {
        let said = format!("line {id} of {folder}/shop/cart.ts has some code\n").repeat(10);
        let message = json!({"role": "user", "parts": [{"text": said}]});
        let endpoint = "/v1internal:streamGenerateContent";
        let mut record = json!({"label": "CLOUD", "endpoint": endpoint, "format": 1, "id": id});
        if id == 1 {
            record["request"] = json!({"request": {"contents": [message]}});
        } else {
            record["base"] = json!({"/request": id - 1});
            record["request"] =
                json!([{"op": "add", "path": "/request/contents/-", "value": message}]);
        }
        text += &format!("{record}\n");
    }
    text
}
