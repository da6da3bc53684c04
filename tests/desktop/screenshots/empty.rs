//! Quota, conversations and traces before there are any, and turning tracing on.

use perigee_testkit::{Ide, Sandbox};

use super::studio::{Studio, in_both_themes};

#[test]
fn is_accessible() {
    in_both_themes(picture_empty_views);
}

fn picture_empty_views(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    Ide::new(&sandbox);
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
    studio.faults.take()
}
