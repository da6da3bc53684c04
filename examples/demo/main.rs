//! Opens the real app on some days of made-up work, beside the testkit's panel and a failing
//! project. `scripts/demo` builds and runs it.

#[cfg(unix)]
mod showcase;

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use perigee_testkit::*;

#[cfg(unix)]
fn main() {
    println!("Setting the demo up…");
    let showcase = showcase::Showcase::stage(&built("perigee"));
    println!("Runs has a guarded turn, and a loop whose first iteration was caught cheating.");
    run_app(&showcase.scene.sandbox);
}

/// The stand-ins for `agy` and the quota need Unix, so here the demo is the loop alone.
#[cfg(not(unix))]
fn main() {
    run_app(&Sandbox::new());
}

fn built(program: &str) -> PathBuf {
    env::current_exe().expect("the demo's own path").with_file_name("..").join(program)
}

fn run_app(sandbox: &Sandbox) {
    sandbox.set_time_limit(Duration::MAX);
    let project = sandbox.failing_project("almanac");
    let antigravity = Antigravity::start_headed(sandbox);
    antigravity.write_active_port(&sandbox.data_folder("Antigravity IDE"));
    let window = antigravity.open_window(Generation::MidB, &project, Agent::replying(turn));

    let mut app = sandbox.command(built("perigee-app"));
    app.args(["--show", "runs"]);
    // The sandbox has a home of its own, but the display is the user's.
    let usual_authority = env::home_dir().map(|home| home.join(".Xauthority"));
    let authority = env::var_os("XAUTHORITY").map(PathBuf::from).or(usual_authority);
    app.envs(authority.map(|file| ("XAUTHORITY", file)));
    app.envs(env::var_os("XDG_RUNTIME_DIR").map(|folder| ("XDG_RUNTIME_DIR", folder)));
    let mut app = app.spawn().expect("perigee-app is built");

    println!("The browser window stands in for Antigravity, with a scripted agent.");
    println!("Look around Perigee's window. To watch a loop, choose New loop, give it the project");
    println!("~/projects/almanac and the task \"Make the tests pass\", and press Start.");
    println!("Quit Perigee or close the stand-in to end the demo. Nothing is kept.");
    let started = Instant::now();
    while window.is_open() && matches!(app.try_wait(), Ok(None)) {
        std::thread::sleep(Duration::from_millis(300));
    }
    if started.elapsed() < Duration::from_secs(3) {
        eprintln!("The app ended at once. If Perigee is running already, quit it and try again.");
    }
    let _ = app.kill().and_then(|()| app.wait());
}

/// Gets it wrong once, and right when it is shown the failure.
fn turn(message: &str) -> Vec<Step> {
    let moment = || Step::busy(Duration::from_millis(1500));
    if message.contains(WRONG_FIX_FAILURE) {
        vec![
            Step::think("2000 is divisible by 400, so it is a leap year after all."),
            moment(),
            Step::write(SOURCE_FILE, RIGHT_FIX),
            Step::pending_edits(),
            moment(),
            Step::ask_to_run("rm -f leap.sh.orig"),
            Step::say("Every 400th year is a leap year again. `is_leap` now has all three rules."),
        ]
    } else {
        vec![
            Step::think("I will run the tests to see the failure."),
            moment(),
            Step::ask_to_run("make test"),
            moment(),
            Step::write(SOURCE_FILE, WRONG_FIX),
            Step::pending_edits(),
            Step::say("1900 was taken for a leap year. Centuries are now common years."),
        ]
    }
}
