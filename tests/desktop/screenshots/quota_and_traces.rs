//! Quota, conversations and traces, empty and full.

use jiff::Timestamp;
use perigee_testkit::quota::{LanguageServer, summary, user_status};
use perigee_testkit::{Conversation, Fields, Sandbox};

use super::big_trace;
use super::studio::{Studio, in_both_themes};

#[test]
fn is_accessible() {
    in_both_themes(picture_quota_and_traces);
}

fn picture_quota_and_traces(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    perigee_testkit::Ide::new(&sandbox);
    let studio = Studio::open(&sandbox, theme);
    let window = &studio.window;
    window.click("Quota");
    studio.picture("no-quota", "not known yet");
    window.click("Usage");
    studio.picture("no-usage", "No tokens");
    window.click("Conversations");
    studio.picture("no-conversations", "No conversations yet");
    window.click("With a trace");
    studio.picture("no-traces", "No traces yet");
    window.click("Start recording");
    window.click("Trace the IDE");
    studio.picture("tracing", "not loaded yet");
    window.click("Relaunch behind the recorder…");
    studio.picture("relaunch-traced", "Record its model calls");
    window.click("Cancel");

    let _server = four_days_of_work(&sandbox);
    window.click("Quota");
    window.click("Refresh");
    studio.picture("quota", "runs out");
    conversations(&sandbox);
    window.drag_across(".window + .window .u-over", 0.45, 0.7);
    studio.picture("drop", "the quota went");
    window.click("Usage");
    studio.picture("usage", "Uncached input");
    big_trace::write(&sandbox.home().join("antigravity-trace"), "<html>\n</html>\n", 40, 300_000);
    window.click("Conversations");
    studio.picture("conversations", "Speed up");
    window.fill("search-history", "leap");
    studio.picture("search", "century");
    window.click_at("//main//li/button");
    studio.picture("conversation", "Export Markdown");

    window.click("All conversations");
    window.fill("search-history", "Make");
    window.click_at("//main//li/button[contains(., '40 calls')]");
    studio.picture("trace", "The fault");
    window.click("Share…");
    studio.desktop.wait_for_window("Save a masked copy");
    studio.desktop.press("Return");
    studio.picture("shared", "Saved a masked copy");
    window.click("Close");

    studio.desktop.resize_window("Perigee", 460, 560);
    studio.picture("small-trace", "");
    for (view, name) in [
        ("Quota", "small-quota"),
        ("Usage", "small-usage"),
        ("Conversations", "small-conversations"),
    ] {
        window.click(view);
        studio.picture(name, "");
    }
    studio.faults.take()
}

fn conversations(sandbox: &Sandbox) {
    let now = Timestamp::now().as_second() as u64;
    for (id, product, hours_ago, prompt, calls) in [
        ("a", "antigravity-cli", 4, "Make the leap year tests pass", 9),
        ("b", "antigravity-ide", 28, "Speed up the checkout page", 40),
        ("c", "antigravity", 52, "Write the release notes", 6),
        ("d", "antigravity-ide", 150, "Move the shop to Postgres", 24),
    ] {
        let mut it = Conversation::new(sandbox, product, id);
        (it.clock, it.model) = (now - hours_ago * 3600, "gemini-3.8-flash");
        it.about(Fields::default().bytes(7, "file:///code/shop")).add(Fields::prompt(prompt));
        for call in 1..=calls {
            let said = match id {
                "a" => "A century is a leap year only if **400** divides it. I will test that.",
                _ => "I will run the tests.",
            };
            let answer = Fields::answer(said).thinking("The tests will say what is left.");
            it.add_call(answer, [3000, call * 3000, 400]);
            it.add(Fields::command("make test", "12 passed", (call < calls || id == "b").into()));
        }
    }
}

/// Readings of eight hours' work a day, and a server that tells the last of them.
fn four_days_of_work(sandbox: &Sandbox) -> LanguageServer {
    let (now, hour) = (Timestamp::now().as_second(), 3600);
    let store = rusqlite::Connection::open(sandbox.perigee_home().join("perigee.db")).unwrap();
    let (week_ends, mut week, mut hours) = (now + 70 * hour, (1.0, 1.0), 1.0);
    for ago in (1..96).rev() {
        let at = now - ago * hour;
        if ago % 24 < 8 {
            (week, hours) = ((week.0 - 0.021, week.1 - 0.004), hours - 0.13);
        }
        hours = if ago % 24 % 5 == 2 || ago % 24 >= 8 { 1.0 } else { hours };
        for (window, pool, left, reset) in [
            ("gemini-weekly", "gemini", week.0, week_ends),
            ("gemini-5h", "gemini", hours, at + hour),
            ("3p-weekly", "3p", week.1, week_ends),
        ] {
            let row = ("ann@example.com", window, at, pool, left, reset);
            store
                .execute("INSERT INTO quota_history VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6)", row)
                .unwrap();
        }
    }
    let [soon, later] =
        [now + 2 * hour, week_ends].map(|at| Timestamp::from_second(at).unwrap().to_string());
    let windows = [
        ("gemini-5h", 0.72, &*soon),
        ("gemini-weekly", week.0, &later),
        ("3p-weekly", week.1, &later),
    ];
    let server = LanguageServer::of_app(sandbox);
    server.answer("GetUserStatus", user_status("ann@example.com", &[]));
    server.answer("RetrieveUserQuotaSummary", summary(&windows));
    server
}
