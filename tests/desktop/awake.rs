//! A run keeps the machine awake.

use perigee_testkit::desktop::Desktop;
use perigee_testkit::{Agent, Sandbox, Step, wait_until};

use crate::{Ide, PERIGEE, TASK, wait_for_status};

#[test]
fn the_machine_is_kept_awake_through_a_wait_for_quota_and_no_longer_than_the_run() {
    let sandbox = Sandbox::new();
    let ide = Ide::open(&sandbox, Agent::scripted([[Step::quota_row("2h")]]));
    let desktop = Desktop::start(&sandbox);
    let perigee = |args: &[&str]| {
        let output = desktop.command(PERIGEE).args(args).current_dir(&ide.project).output();
        assert!(output.unwrap().status.success());
    };
    perigee(&["loop", "start", TASK, "--detach"]);
    wait_for_status(&sandbox, "waiting");
    wait_until("the locks", || desktop.inhibited() == ["idle", "sleep"]);
    perigee(&["loop", "cancel"]);
    wait_until("their release", || desktop.inhibited().is_empty());
}
