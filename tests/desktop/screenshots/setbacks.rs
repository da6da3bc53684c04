//! An IDE that takes no shadow, a trace that was cut off, a quota that nothing refreshes, a
//! doubtful window, and a suspension.

use perigee_testkit::quota::{LanguageServer, ScriptedAgy, user_status};
use perigee_testkit::{Agent, Generation, Installed, Sandbox};

use super::big_trace;
use super::studio::{Studio, in_both_themes};
use crate::{TASK, start_antigravity};

#[test]
fn is_accessible() {
    in_both_themes(picture_setbacks);
}

fn picture_setbacks(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    Installed::new(&sandbox).update_to_hub();
    ScriptedAgy::install(&sandbox, "1.5.17");
    let traces = sandbox.home().join("antigravity-trace");
    let trace = big_trace::write(&traces, "<html>\n</html>\n", 4, 30_000);
    let whole = std::fs::read_to_string(&trace).unwrap();
    let cut_off = whole.replace(r#"true,"lostAtEnd":0} "#, r#"false,"lostAtEnd":2}"#);
    std::fs::write(&trace, cut_off).unwrap();

    let studio = Studio::open(&sandbox, theme);
    let window = &studio.window;
    window.click("Conversations");
    window.click_at("//main//li/button");
    studio.picture("trace-cut-off", "2 calls at the end of this trace");
    studio.desktop.tray().click("Ways to record");
    studio.picture("tracing-hub", "Asks to relaunch it");
    window.click("Trace the IDE");
    studio.picture("relaunch-hub", "will start without a debugging port, behind the recorder");
    window.click("Cancel");
    window.click("Quota");
    studio.picture("quota-advice", "Nothing keeps the quota up to date");

    let project = sandbox.failing_project("calendar");
    let antigravity = start_antigravity(&sandbox);
    let _windows = [sandbox.home().join("other/calendar"), project.join("docs")]
        .map(|folder| antigravity.open_window(Generation::D, &folder, Agent::saying("")));
    window.fill_wizard(&project, TASK);
    studio.picture("wizard-window", "~/other/calendar");

    let hub = LanguageServer::of_hub(&sandbox);
    let quota = [("Gemini 3.1 Pro (High)", 0.64, "2099-01-01T00:00:00Z")];
    hub.answer("GetUserStatus", user_status("ann@example.com", &quota));
    hub.answer("GetAuthStatus", r#"{"authResult": {"tosViolation": {}}}"#);
    window.click("Quota");
    window.click("Refresh");
    studio.picture("suspension", "Open the appeal form");
    studio.faults.take()
}
