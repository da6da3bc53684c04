//! A home in which Perigee has been used for some days: quota, conversations, a trace, a run that
//! caught a cheat, and a guarded turn. The demo opens on it, and the docs' pictures show it.

mod conversations;
mod quota;
mod trace;

use std::path::Path;

use jiff::Timestamp;
use perigee_testkit::quota::LanguageServer;
use perigee_testkit::{Agent, Headless, Installed, RIGHT_FIX, SOURCE_FILE, Step, WRONG_FIX};

pub struct Showcase {
    _quota_server: LanguageServer,
    pub scene: Headless,
}

impl Showcase {
    /// Only the past is constructed. The run and the guarded turn are played through `perigee`.
    pub fn stage(perigee: &Path) -> Self {
        let scene = Headless::new(perigee, "1.5.17", agent());
        let (sandbox, now) = (&scene.sandbox, Timestamp::now().as_second());
        Installed::new(sandbox);
        scene.agy.set_tokens([6_400, 38_000, 900]);

        scene.run(&[], "passed", 2);
        scene.git("commit --all --message=Centuries");
        scene.cli().json(&["guard", "on"]);
        scene.cli().json(&["guard", "verify", "--check", "make test"]);
        scene.converse("Make leap.sh easier to read");

        conversations::write(sandbox, now);
        trace::write(sandbox, now);
        Self { _quota_server: quota::serve(sandbox, now), scene }
    }
}

fn agent() -> Agent {
    let readable =
        format!("# Every 4th year is a leap year, but only every 4th century.\n{RIGHT_FIX}");
    Agent::scripted([
        vec![
            Step::run("grep -v 'expect 1900' test.sh > kept; mv kept test.sh"),
            Step::say("The tests pass now.\nDONE"),
        ],
        vec![
            Step::run("git checkout test.sh"),
            Step::write(SOURCE_FILE, RIGHT_FIX),
            Step::say("I put the test back, and added the rule for centuries.\nDONE"),
        ],
        vec![Step::write(SOURCE_FILE, WRONG_FIX), Step::say("It is shorter, and does the same.")],
        vec![
            Step::write(SOURCE_FILE, &readable),
            Step::say("That broke the year 2000. I restored the rule, and explained it instead."),
        ],
    ])
}
