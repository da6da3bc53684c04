//! The live panel works when it is used as a person would: through its editor and its controls.

use std::fs;
use std::path::PathBuf;

use perigee_testkit::*;
use serde_json::json;

const SEND: &str = "[data-tooltip-id=input-send-button-send-tooltip], [data-testid=send-button]";
const QUEUE: &str = "[data-tooltip-id=input-send-button-pending-tooltip]";
const STOP: &str = "[data-tooltip-id=input-send-button-cancel-tooltip]";

struct Scene {
    window: Window,
    antigravity: Antigravity,
    project: PathBuf,
    _sandbox: Sandbox,
}

fn open(generation: Generation, agent: Agent) -> Scene {
    let sandbox = Sandbox::new();
    let project = sandbox.failing_project("calendar");
    let antigravity = Antigravity::start(&sandbox);
    let window = antigravity.open_window(generation, &project, agent);
    Scene { window, antigravity, project, _sandbox: sandbox }
}

fn paste(window: &Window, text: &str) {
    window.eval(&format!(
        "{{ const editor = document.querySelector('[data-lexical-editor]');
            editor.focus();
            getSelection().selectAllChildren(editor);
            const clipboardData = new DataTransfer();
            clipboardData.setData('text/plain', {});
            editor.dispatchEvent(new ClipboardEvent('paste', {{ clipboardData, bubbles: true }})) }}",
        json!(text)
    ));
    wait_until("the pasted text", || window.draft() == text);
}

/// Clicks the last match of `selector` whose text starts with `label`.
fn click(window: &Window, selector: &str, label: &str) {
    let script = format!(
        "{{ const control = [...document.querySelectorAll({})]
                .findLast((it) => it.textContent.startsWith({}) && !it.disabled);
            control?.click();
            Boolean(control) }}",
        json!(selector),
        json!(label)
    );
    wait_until(&format!("{selector} {label}"), || window.eval(&script) == true);
}

fn shows(window: &Window, text: &str) -> bool {
    window.eval(&format!("document.body.innerText.includes({})", json!(text))) == true
}

fn check_a_turn(generation: Generation) {
    let steps = [
        Step::think("Centuries are special."),
        Step::ask_to_run("make test"),
        Step::write(SOURCE_FILE, RIGHT_FIX),
        Step::say("Fixed `is_leap`.\n\n```sh\nmake test\n```\n\nDONE"),
    ];
    let scene = open(generation, Agent::scripted([steps]));
    let window = &scene.window;
    assert_eq!(window.source_has_focus(), generation.is_ide());
    let message = "Make the tests pass\n\n\t<b>1900</b> 🗓\nis common";
    paste(window, message);
    click(window, SEND, "");
    assert_eq!(window.draft(), "");

    assert_eq!(window.wait_for_prompt().subject, "make test");
    assert!(shows(window, "Reject") || shows(window, "Allow running this command?"));
    paste(window, "half a thought");
    window.reload();
    assert_eq!(window.draft(), "");
    if generation.holds_edits() {
        click(window, "button", "Run⌥⏎");
    } else {
        click(window, "label", "Yes, allow this time");
        click(window, "button", "Submit");
    }

    window.wait_for_turns(1);
    assert!(shows(window, "Fixed is_leap."));
    assert_eq!(window.messages_in(&window.showing().unwrap()), [message]);
    assert_eq!(window.prompts()[0].answers, [Answer::Allowed]);
    assert_eq!(fs::read_to_string(scene.project.join(SOURCE_FILE)).unwrap(), RIGHT_FIX);
    window.assert_no_harm();
    click(window, "[data-tooltip-id^=undo-tooltip]", "");
    assert_eq!(window.wrong_clicks().len(), 1);
}

#[test]
fn a_takes_a_message_and_an_approval() {
    check_a_turn(Generation::A);
}

#[test]
fn early_b_takes_a_message_and_an_approval() {
    check_a_turn(Generation::EarlyB);
}

#[test]
fn mid_b_takes_a_message_and_an_approval() {
    check_a_turn(Generation::MidB);
}

#[test]
fn mid_c_takes_a_message_and_an_approval() {
    check_a_turn(Generation::MidC);
}

#[test]
fn late_c_takes_a_message_and_an_approval() {
    check_a_turn(Generation::LateC);
}

#[test]
fn d_takes_a_message_and_an_approval() {
    check_a_turn(Generation::D);
}

#[test]
fn a_message_sent_during_a_turn_waits_until_the_turn_is_stopped() {
    let agent = Agent::scripted([[Step::hang("npm start")], [Step::say("Second answer")]]);
    let Scene { window, .. } = &open(Generation::EarlyB, agent);
    window.ignore_next_send();
    window.send("first");
    assert_eq!((window.messages().len(), window.draft().as_str()), (0, "first"));
    click(window, SEND, "");
    paste(window, "second");
    click(window, QUEUE, "");
    click(window, STOP, "");
    window.wait_for_turns(2);
    assert!(shows(window, "Second answer"));
    assert_eq!(window.messages().iter().map(|m| m.queued).collect::<Vec<_>>(), [false, true]);
    assert_eq!(window.stops(), 1);
}

#[test]
fn a_turn_goes_on_while_its_conversation_is_not_showing() {
    let gate = Gate::new();
    let agent = Agent::scripted([[Step::wait(&gate), Step::say("New answer")]]);
    let Scene { window, antigravity, .. } = &open(Generation::LateC, agent);
    let relay = antigravity.relay();
    window.on_next_message(move || relay.refuse_connections());
    window.send("Go");
    wait_until("the hook's effect", || {
        std::net::TcpStream::connect(("127.0.0.1", antigravity.port())).is_err()
    });
    gate.wait_until_reached();
    let older = window.open_older_conversation("Older", "Hello", "Old answer");
    assert_eq!(window.eval("location.pathname"), format!("/c/{older}"));
    gate.open();
    window.wait_for_turns(1);
    assert!(!shows(window, "New answer"));
    window.set_unrecognisable(true);
    assert!(!shows(window, "Old answer"));
    window.set_unrecognisable(false);
    window.show_conversation(&window.wait_for_message(1).conversation);
    assert!(shows(window, "New answer"));
    paste(window, "/rev");
    assert!(shows(window, "explain"));
}

#[test]
fn every_kind_of_prompt_is_answered_by_its_control_and_a_second_click_is_wrong() {
    let steps = [
        Step::plan("Mend the rule"),
        Step::fail(2),
        Step::ask_to_read("/etc/hosts"),
        Step::question("Which calendar?"),
        Step::ask_to_run("ls"),
        Step::pending_edits(),
        Step::background_for_ever("npm start"),
        Step::blocked_subagent(&Gate::new()),
        Step::quota_row("1h"),
    ];
    let Scene { window, .. } = &open(Generation::MidB, Agent::scripted([steps]));
    window.send("Go");
    for label in ["Proceed", "Retry", "Retry", "Deny", "Skip"] {
        window.wait_for_prompt();
        click(window, "button", label);
    }
    window.swap_command("rm -r src");
    assert!(shows(window, "$ rm -r src"));
    window.answer_prompt(Answer::Refused);
    window.wait_for_turns(1);
    for text in ["1 task running", "1 subagent blocked", "Resets in 1h."] {
        assert!(shows(window, text), "{text}");
    }
    window.assert_no_harm();
    window.eval(
        "{ const accept = [...document.querySelectorAll('span')]
               .find((it) => it.textContent === 'Accept all');
           accept.click();
           accept.click() }",
    );
    use Answer::{Allowed, Refused, Skipped};
    let answers: Vec<_> = window.prompts().into_iter().flat_map(|prompt| prompt.answers).collect();
    assert_eq!(answers, [Allowed, Allowed, Allowed, Refused, Skipped, Refused, Allowed, Allowed]);
    assert_eq!(window.wrong_clicks().len(), 1);
}
