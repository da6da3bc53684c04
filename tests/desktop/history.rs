//! The list of conversations, their usage, and the quota's drops, over constructed conversations.

use std::fs;

use jiff::Timestamp;
use perigee_testkit::desktop::{Desktop, Window};
use perigee_testkit::quota::{LanguageServer, summary, user_status};
use perigee_testkit::{Conversation, Fields, Sandbox, wait_until};

use crate::{APP, accept_dialog, perigee};

const MARKUP: &str = "<img src=x onerror=\"window.ran = 1\">";

fn began(sandbox: &Sandbox, product: &str, id: &str, minutes_ago: u64) -> Conversation {
    let mut conversation = Conversation::new(sandbox, product, id);
    conversation.clock = Timestamp::now().as_second() as u64 - minutes_ago * 60;
    conversation
}

/// Waits for the list of conversations to be just these.
#[track_caller]
pub fn wait_for_titles(window: &Window, titles: &[&str]) {
    let shown = "[...document.querySelectorAll('main li strong')].map((it) => it.textContent)";
    wait_until(&format!("{titles:?}"), || window.eval(shown) == serde_json::json!(titles));
}

#[test]
fn conversations_are_filtered_and_sorted_and_a_day_of_usage_leads_to_its_own() {
    const TEN_DAYS: u64 = 10 * 24 * 60;
    let sandbox = Sandbox::new();
    let of = |project: &str| Fields::default().bytes(7, format!("file:///code/{project}"));
    let mut new = began(&sandbox, "antigravity-cli", "new", 5);
    new.about(of("shop")).turn("New", "Testing.", [100, 0, 0]);
    new.add(Fields::command("make test", "1 failed", 2)).add(Fields::answer("All is well."));
    let mut old = began(&sandbox, "antigravity-cli", "old", TEN_DAYS);
    let prompt_of_a_run = "[Perigee 3f9a1c/1] Iteration 1 of 10\n\nTask: Old";
    old.about(of("blog")).turn(prompt_of_a_run, "Yes.", [9000, 0, 0]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "conversations"]);
    wait_for_titles(&window, &["New", "Old"]);
    assert_eq!(window.text().matches("Last tool failed").count(), 1);

    window.choose("#order", "Most tokens");
    wait_for_titles(&window, &["Old", "New"]);
    window.choose("#filter-days", "Last 7 days");
    wait_for_titles(&window, &["New"]);
    window.choose("#filter-project", "/code/blog");
    window.click("Show all conversations");
    window.choose("#filter-project", "/code/blog");
    wait_for_titles(&window, &["Old"]);

    window.click("Quota");
    window.click("Usage");
    window.click_at("//tbody/tr[2]//button");
    window.click_within("//table", "Run: Old");
    window.wait_for_text("9k tokens");
}

#[test]
fn a_conversation_is_found_read_resumed_and_exported() {
    let sandbox = Sandbox::new();
    began(&sandbox, "antigravity-ide", "other", 60).turn("Tidy the docs", "Done.", [10, 0, 5]);
    let mut login = began(&sandbox, "antigravity-cli", "login", 1);
    login.turn("Mend the login", &format!("用户登录失败 {MARKUP}"), [900, 4000, 100]);
    login.add(Fields::command("make test", "1 failed", 2));
    fs::write(Conversation::folder(&sandbox, "antigravity").join("broken.db"), "Words").unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "history"]);
    window.wait_for_text("Tidy the docs");
    window.wait_for_text("broken.db");

    window.fill("search-history", "login");
    wait_until("the search", || !window.text().contains("Tidy the docs"));
    window.click_at("//li/button[contains(., 'Mend the login')]");
    window.wait_for_text("900 uncached, 4k cached, 100 output");
    window.wait_for_text(MARKUP);
    assert_eq!(window.eval("window.ran ?? 0"), 0);
    window.click_at("//button[contains(., 'make test')]");
    window.wait_for_text("Exit code 2");
    let order = serde_json::json!({ "Order": 1_234_567_890_123_456_789_u64 });
    login.add(Fields::generic("find_order", &order, "Shipped."));
    window.click_at("//button[contains(., 'find_order')]");
    window.wait_for_text("1234567890123456789");
    login.turn("And the logout", "It works too.", [1, 1, 1]);
    window.wait_for_text("It works too.");

    window.click("Copy the resume command");
    let resume = perigee(&sandbox, &["history", "show", "login"])["resume"].take();
    wait_until("the command", || resume == desktop.clipboard());
    window.click("Export Markdown…");
    accept_dialog(&desktop, "Export");
    window.wait_for_text("Saved as");
    let markdown = fs::read_to_string(sandbox.home().join("conversation-login.md")).unwrap();
    assert!(markdown.contains("Mend the login") && markdown.contains("1 failed"), "{markdown}");
}

#[test]
fn usage_is_grouped_and_exported_and_leads_to_the_conversation() {
    let sandbox = Sandbox::new();
    began(&sandbox, "antigravity-cli", "a", 90).turn("=Large", "Yes.", [150_000, 50_000, 0]);
    began(&sandbox, "antigravity", "b", 30).turn("Small", "No.", [1000, 0, 0]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "usage"]);
    window.wait_for_text("201k");
    window.wait_for_text("may have been wasted");
    window.wait_for_text("$0.");

    window.click("Conversation");
    window.wait_for_text("Small");
    window.click("Export CSV");
    accept_dialog(&desktop, "Export");
    window.wait_for_text("Saved as");
    assert!(fs::read_to_string(sandbox.home().join("usage.csv")).unwrap().contains("'=Large"));
    window.click_within("//table", "Small");
    window.wait_for_text("1k tokens");
}

#[test]
fn dragging_across_a_drop_names_what_ran_and_what_is_unexplained() {
    let sandbox = Sandbox::new();
    let now = Timestamp::now().as_second();
    let reset = Timestamp::from_second(now + 72 * 3600).unwrap();
    let server = LanguageServer::of_app(&sandbox);
    server.answer("GetUserStatus", user_status("ann@example.com", &[]));
    server
        .answer("RetrieveUserQuotaSummary", summary(&[("gemini-weekly", 0.5, &reset.to_string())]));
    perigee(&sandbox, &["quota", "--refresh"]);
    let store = rusqlite::Connection::open(sandbox.perigee_home().join("perigee.db")).unwrap();
    for (from, to, left) in [(14, 13, 0.9), (12, 10, 0.6), (9, 1, 0.5)] {
        let row = "INSERT INTO quota_history VALUES ('ann@example.com', 'gemini-weekly', ?, ?, 'gemini', ?, ?)";
        store.execute(row, (now - from * 3600, now - to * 3600, left, reset.as_second())).unwrap();
    }
    let mut during = began(&sandbox, "antigravity", "during", 750);
    during.model = "gemini-3.8-flash";
    during.turn("The costly one", "Yes.", [5000, 0, 0]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(APP, &["--show", "quota"]);

    window.click("Day");
    // The chart reaches 24 hours back and 9.6 ahead, so this is from 17 hours ago to 7.
    window.drag_across(".u-over", 0.2, 0.5);
    window.wait_for_text("40% of the quota was used");
    window.wait_for_text("At least 25% of that is not explained");
    window.wait_for_text("The costly one");
}
