//! What people most often want takes at most three clicks, of which opening the tray is the first.

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::desktop::{Desktop, Tray, Window};
use perigee_testkit::quota::{LanguageServer, summary, user_status};
use perigee_testkit::{
    Agent, Conversation, Fields, Headless, SOURCE_FILE, Step, WRONG_FIX, WRONG_FIX_FAILURE,
    wait_until,
};

use crate::traces::record;
use crate::{APP, PERIGEE};

/// Clicks a row of the tray's menu, and then these buttons. Each submenu counts as a click.
#[track_caller]
fn from_the_tray(tray: &Tray, window: &Window, row: &str, buttons: &[&str]) {
    let clicks = 1 + tray.wait_for_row(row).depth + 1 + buttons.len();
    assert!(clicks <= 3, "{row} and {buttons:?} take {clicks} clicks");
    tray.click(row);
    for button in buttons {
        window.click(button);
    }
}

#[test]
fn a_failure_the_quotas_use_the_last_trace_and_an_undo_are_each_within_reach() {
    let agent = Agent::scripted([
        [Step::write(SOURCE_FILE, WRONG_FIX), Step::say("Fixed.")],
        [Step::write(SOURCE_FILE, "# Nothing is left.\n"), Step::say("Tidied.")],
    ]);
    let scene = Headless::new(PERIGEE, "1.5.17", agent);
    let sandbox = &scene.sandbox;
    scene.run(&["--max-iterations", "1"], "max_iterations", 1);
    let reset = (Timestamp::now() + SignedDuration::from_hours(72)).to_string();
    let server = LanguageServer::of_app(sandbox);
    server.answer("GetUserStatus", user_status("ann@example.com", &[]));
    server.answer("RetrieveUserQuotaSummary", summary(&[("gemini-weekly", 0.5, &reset)]));
    record(sandbox, &["Mend the login"]);
    let mut conversation = Conversation::new(sandbox, "antigravity", "c0");
    let desktop = Desktop::start(sandbox);
    let window = desktop.drive(APP, &["--show", "log"]);
    let tray = desktop.tray();

    from_the_tray(&tray, &window, "Last run: Out of iterations", &[]);
    window.wait_for_text(WRONG_FIX_FAILURE);

    conversation.now().add_call(Fields::prompt("Mend the login"), [5000, 0, 0]);
    from_the_tray(&tray, &window, "Gemini, week: 50% left", &["What used it today?"]);
    window.wait_for_text("Mend the login");

    from_the_tray(&tray, &window, "Open the latest trace", &[]);
    window.wait_for_text("Heard: Mend the login");

    scene.cli().json(&["guard", "on"]);
    scene.converse("Tidy leap.sh");
    assert_ne!(scene.read(SOURCE_FILE), WRONG_FIX);
    from_the_tray(&tray, &window, "Undo the last turn", &[]);
    wait_until("the undo", || scene.read(SOURCE_FILE) == WRONG_FIX);
    let news = desktop.wait_for_notification("The last turn was undone");
    assert!(news.body.contains("Restored in"), "{}", news.body);
    window.wait_for_text("Redo…");

    let top_rows = tray.rows().iter().filter(|row| row.depth == 0).count();
    assert!(top_rows <= 11, "{:#?}", tray.rows());
}
