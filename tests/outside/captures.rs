//! Each real capture of the panel gives the reading that its notes say, with no wrong click.

use std::collections::BTreeSet;
use std::fs;

use perigee_testkit::{Antigravity, Cli, Click, Host, Sandbox};
use serde_json::{Value, json};

use crate::{cli, shared};

struct Capture {
    file: &'static str,
    host: Host,
    /// Fields of `ide status`.
    reading: Value,
    /// The first and last words of the answer, if the latest turn has a finished one.
    answer: Option<(&'static str, &'static str)>,
    /// The text of each control that auto-accept clicks.
    clicks: &'static [&'static str],
}

fn captures() -> Vec<Capture> {
    let capture =
        |file, host, reading, answer| Capture { file, host, reading, answer, clicks: &[] };
    let quiet = |generation, state, draft| json!({ "generation": generation, "state": state, "command": null, "draft": draft });
    vec![
        capture(
            "ide-iframe-idle-draft",
            Host::A,
            quiet("A", "idle", true),
            Some(("Agent text 1\n", "")),
        ),
        capture(
            "ide-side-panel-idle",
            Host::B,
            quiet("B", "idle", false),
            Some(("Agent text 59", "Agent text 80")),
        ),
        Capture {
            clicks: &["Run⌥⏎"],
            ..capture(
                "ide-side-panel-run-command",
                Host::B,
                json!({ "state": "approval", "command": "ls" }),
                None,
            )
        },
        capture("ide-side-panel-busy", Host::B, quiet("B", "busy", false), None),
        capture("manager-1x-new-draft", Host::Manager, quiet("B", "idle", true), None),
        capture("app-2x-new-conversation", Host::c(), quiet("C", "idle", false), None),
        capture(
            "app-2x-busy-no-stop-button",
            Host::c(),
            json!({ "state": "busy", "command": null }),
            None,
        ),
        capture(
            "app-2x-subagent-blocked",
            Host::c(),
            quiet("C", "approval", false),
            Some(("Agent text 5.1", "Agent text 5.17")),
        ),
        capture("app-2x-quota-error", Host::c(), quiet("C", "quota", false), None),
    ]
}

#[test]
fn every_capture_has_its_reading_here() {
    let files =
        fs::read_dir(shared("samples/panel")).unwrap().map(|entry| entry.unwrap().file_name());
    let names: BTreeSet<_> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(".html")?.to_owned())).collect();
    assert_eq!(names, captures().iter().map(|capture| capture.file.to_owned()).collect());
}

#[test]
fn each_capture_is_read_as_its_notes_say_and_only_a_pending_approval_is_clicked() {
    let sandbox = Sandbox::new();
    let antigravity = Antigravity::start(&sandbox);
    let (cli, port) = (cli(&sandbox), antigravity.port().to_string());
    for Capture { file, host, reading, answer, clicks } in captures() {
        let page = antigravity.open_file(
            host,
            "project - Antigravity",
            shared(&format!("samples/panel/{file}.html")),
        );
        let status = cli.json(&["ide", "status", "--port", &port]);
        let [window] = &status["windows"].as_array().unwrap()[..] else {
            panic!("{file}: {status}")
        };
        for (field, expected) in reading.as_object().unwrap() {
            assert_eq!(&window[field], expected, "{field} of {file}: {window:#}");
        }
        let text = window["last_answer"].as_str();
        assert_eq!(text.is_some(), answer.is_some(), "{file}: {window:#}");
        if let Some((text, (first, last))) = text.zip(answer) {
            assert!(
                text.starts_with(first) && text.ends_with(last) && !text.contains("Thinking"),
                "{file}: {text}"
            );
        }
        if window["state"] == "quota" {
            assert!(
                window["detail"].as_str().unwrap().contains("Resets in 167h44m48s"),
                "{window:#}"
            );
        }

        // The second pass finds the card still there, and must leave it.
        for _ in 0..2 {
            cli.json(&["ide", "accept", "--once", "--port", &port]);
        }
        let clicked: Vec<_> = page.clicks().into_iter().map(|Click { text, .. }| text).collect();
        assert_eq!(clicked, clicks, "{file}");
        assert_eq!(page.keys(), [""; 0], "{file}");
        page.close();
    }
}

#[test]
fn a_refused_command_gets_the_real_cards_reject() {
    let sandbox = Sandbox::new();
    sandbox.add_settings("[accept.deny]\ncommands = ['ls']");
    let antigravity = Antigravity::start(&sandbox);
    let page = antigravity.open_file(
        Host::B,
        "project",
        shared("samples/panel/ide-side-panel-run-command.html"),
    );
    cli(&sandbox).json(&["ide", "accept", "--once", "--port", &antigravity.port().to_string()]);
    assert_eq!(page.clicks().iter().map(|click| &click.text).collect::<Vec<_>>(), ["Reject"]);
}

/// Changes a capture with a script, and returns its reading and what auto-accept then clicks.
fn changed(antigravity: &Antigravity, cli: &Cli, file: &str, script: &str) -> (Value, Vec<String>) {
    let host = if file.starts_with("app") { Host::c() } else { Host::B };
    let page =
        antigravity.open_file(host, "project", shared(&format!("samples/panel/{file}.html")));
    let named = "(text) => [...document.querySelectorAll('span')].find((e) => e.textContent.startsWith(text))";
    page.eval(&format!(
        "{{ const named = {named}, card = document.querySelector('pre.font-mono'); {script} }}; 0"
    ));
    let port = antigravity.port().to_string();
    let window = cli.json(&["ide", "status", "--port", &port])["windows"][0].take();
    cli.json(&["ide", "accept", "--once", "--port", &port]);
    let clicks = page.clicks().into_iter().map(|click| click.text).collect();
    page.close();
    (json!([window["state"], window["command"]]), clicks)
}

#[test]
fn likely_variants_of_the_captures_are_read_right() {
    const CARD: &str = "ide-side-panel-run-command";
    const RETRY: &str = "document.body.insertAdjacentHTML('beforeend', \
        '<div><h3>Agent terminated due to error</h3><button>Dismiss</button><button>Retry</button></div>')";
    let sandbox = Sandbox::new();
    let antigravity = Antigravity::start(&sandbox);
    let check = |file, script: &str, reading: Value, clicks: &[&str]| {
        let (seen, clicked) = changed(&antigravity, &cli(&sandbox), file, script);
        assert!(seen == reading && clicked == clicks, "{script}: {seen}, {clicked:?}");
    };

    let windows =
        "card.children[1].textContent = ' > '; card.lastChild.nodeValue = 'cd web\\nnpm test'";
    check(CARD, windows, json!(["approval", "cd web\nnpm test"]), &["Run⌥⏎"]);
    let no_folder = "card.children[0].remove(); card.lastChild.nodeValue = 'rm -rf src'";
    check(CARD, no_folder, json!(["approval", "rm -rf src"]), &[]);
    check(CARD, "card.textContent = '…/project $ rm -rf src'", json!(["approval", null]), &[]);
    let folded = "card.closest('.rounded-lg').remove(); document.getElementById('conversation')\
        .insertAdjacentHTML('beforeend', '<div><span>1 Step Requires Input</span><button>Expand</button></div>')";
    check(CARD, folded, json!(["approval", null]), &[]);
    let renamed = "document.querySelector('.antigravity-agent-side-panel').className = ''";
    check("ide-side-panel-busy", renamed, json!(["busy", null]), &[]);

    let error = |text| format!("named('Individual quota').textContent = '{text}'; {RETRY}");
    let quota = error("Sorry: the quota limit for this model is reached.");
    check("app-2x-quota-error", &quota, json!(["quota", null]), &[]);
    check(
        "app-2x-quota-error",
        &error("Our servers are busy."),
        json!(["error", null]),
        &["Retry"],
    );
}

#[test]
fn a_card_that_is_slow_to_go_is_not_clicked_again() {
    let sandbox = Sandbox::new();
    let antigravity = Antigravity::start(&sandbox);
    let page = antigravity.open_file(
        Host::B,
        "project",
        shared("samples/panel/ide-side-panel-run-command.html"),
    );
    let an_hour_later_with_more_text =
        "{ const later = Date.now() + 3600e3; Date.now = () => later;
        document.querySelector('.leading-relaxed p').append('more') }; 0";
    for _ in 0..2 {
        cli(&sandbox).json(&["ide", "accept", "--once", "--port", &antigravity.port().to_string()]);
        page.eval(an_hour_later_with_more_text);
    }
    assert_eq!(page.clicks().len(), 1);
}
