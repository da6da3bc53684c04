//! The loop's own time: from the end of a turn until the agent has the next prompt, less the
//! settling time and the check.

use std::time::Duration;

use perigee_testkit::*;

use crate::{built, verdict};

const ITERATIONS: usize = 21;
const SETTLE_MS: f64 = 1500.0;
/// What the timers of Antigravity For Loop cost per iteration.
const ORIGINAL_MS: f64 = 7000.0;

pub fn measure() -> bool {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let antigravity = Antigravity::start(&sandbox);
    // Each turn looks finished for a second half way, and has a length of its own, so that its
    // end falls anywhere between two readings.
    let turns = (0..ITERATIONS as u64).map(|number| {
        let (gap, work) = (Duration::from_secs(1), Duration::from_millis(300 + 37 * number));
        let progress = Step::write("left", &format!("{} tests fail", 99 - number));
        [
            Step::say("Looking."),
            Step::look_idle(gap),
            Step::busy(work),
            progress,
            Step::say("Not yet."),
        ]
    });
    let window = antigravity.open_window(Generation::MidB, &project, Agent::scripted(turns));

    let cli = Cli::new(&sandbox, built("../perigee"));
    let (port, count) = (antigravity.port().to_string(), ITERATIONS.to_string());
    let mut start =
        cli.command(&["loop", "start", "Fix it", "--port", &port, "--check", "cat left; false"]);
    start.args(["--max-iterations", &count]).current_dir(&project).output().expect("a run");
    let run = cli.json(&["loop", "show"]);
    let (messages, ends) = (window.messages(), window.turn_ends());
    assert_eq!((messages.len(), ends.len()), (ITERATIONS, ITERATIONS), "{run:#}");

    let history = run["history"].as_array().expect("the iterations");
    let cut_short = history.iter().filter(|turn| turn["answer"] != "Not yet.").count();
    let mut own: Vec<f64> = (1..ITERATIONS)
        .map(|next| {
            let gap = messages[next].at.duration_since(ends[next - 1]).as_secs_f64() * 1000.0;
            let check = history[next - 1]["check"]["duration_ms"].as_f64().expect("a check");
            gap - SETTLE_MS - check
        })
        .collect();
    own.sort_by(f64::total_cmp);
    let (median, worst) = (own[own.len() / 2], own[own.len() - 1]);

    println!("The loop's own time per iteration, beside {SETTLE_MS} ms of settling");
    println!("  median {median:.0} ms, worst {worst:.0} ms, of {}", own.len());
    println!("  turns ended early by a second's gap between tools: {cut_short} of {ITERATIONS}");
    verdict("worst, to the original's 7 s", worst / ORIGINAL_MS, 0.1) && cut_short == 0
}
