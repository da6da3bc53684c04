//! How soon a large trace is usable in Chromium, against the same bytes with no script.

use std::fs;
use std::path::Path;

use perigee_testkit::Tab;

use crate::{big_trace, verdict};

#[path = "../src-tauri/src/viewer.rs"]
mod page;

const CALLS: usize = 2_400;
const BYTES: usize = 50_000_000;
const ROUNDS: usize = 7;

/// The list and the chart are drawn, and the last call is open with its answer.
const USABLE: &str = "['[role=option]', 'figure path', '[aria-label=Answer] article']
    .every(part => document.querySelector(part))";
const INERT: &str = "document.body.innerText.includes('scripts are turned off')";

pub fn measure() -> bool {
    let folder = tempfile::tempdir().expect("a folder");
    let trace = big_trace::write(folder.path(), page::PAGE, CALLS, BYTES);
    let text = fs::read_to_string(&trace).expect("the trace");
    let inert = folder.path().join("inert.html");
    let unknown_type = text.replacen("<script type=\"module\">", "<script type=\"unused\">", 1);
    fs::write(&inert, unknown_type).expect("the copy");

    let rounds: Vec<_> = (0..ROUNDS).map(|_| [time(&inert, INERT), time(&trace, USABLE)]).collect();
    let [without, with] = [0, 1].map(|side| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[side]).collect();
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    let megabytes = text.len() as f64 / 1e6;
    println!("A trace of {CALLS} calls and {megabytes:.1} MB in Chromium, median of {ROUNDS}");
    println!("  loaded with no script: {without:.0} ms");
    println!("  usable in the viewer: {with:.0} ms");
    verdict("viewer / no script", with / without, 2.0)
}

/// Milliseconds from the start of the navigation to the end of the first frame that is `ready`.
fn time(file: &Path, ready: &str) -> f64 {
    let tab = Tab::blank();
    tab.open(file);
    let script = format!(
        "new Promise(done => {{
            const painted = () => setTimeout(() => done(performance.now()));
            const look = () => requestAnimationFrame(() => ({ready}) ? painted() : look());
            look();
        }})"
    );
    tab.eval(&script).as_f64().expect("a time")
}
