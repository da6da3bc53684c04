//! A file of antigravity-trace, dragged onto the real window.

use perigee_testkit::Sandbox;
use perigee_testkit::desktop::Desktop;

use crate::shared;

#[test]
fn a_dropped_file_of_the_original_opens_whole() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.drive(env!("CARGO_BIN_EXE_perigee-app"), &["--show"]);
    let file = shared("samples/trace/seed-basic.html");
    desktop.drop_files("Perigee", &[&file], || window.text().contains("Drop to open"));

    window.wait_for_text("6 calls");
    assert_eq!(window.eval("document.querySelectorAll('[role=option]').length"), 6);
    window.click_at("//*[@role='option'][3]");
    window.wait_for_text("Call 3");
    window.click_at("//button[contains(., 'npm test')]");
    for text in ["-->", "</script>", "&lt;"] {
        window.wait_for_text(text);
    }
}
