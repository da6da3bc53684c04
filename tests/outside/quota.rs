//! Real captures of each source of quota, through the real binary.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use perigee_testkit::quota::*;
use perigee_testkit::*;
use serde_json::{Value, json};

use crate::{cli, shared};

const REFRESH: &[&str] = &["quota", "--refresh"];
const SUMMARY: &str = "RetrieveUserQuotaSummary";

fn sample(name: &str) -> String {
    fs::read_to_string(shared(&format!("samples/quota/{name}"))).unwrap()
}

/// A line for each pool: its percentage and reset, then each window's percentage.
fn pools(report: &Value) -> Vec<String> {
    let left = |part: &Value| match (part["remaining"].as_f64(), part["amount"].as_u64()) {
        (Some(left), _) => format!("{:.1}%", left * 100.0),
        (None, Some(amount)) => amount.to_string(),
        (None, None) => if part["disabled"] == true { "disabled" } else { "unknown" }.to_owned(),
    };
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let pool = |pool: &Value| {
        let windows = pool["windows"].as_array().unwrap().iter();
        let windows: String =
            windows.map(|w| format!(", {} {}", word(&w["span"]), left(w))).collect();
        format!("{} {} {}{windows}", word(&pool["id"]), left(pool), word(&pool["resets_at"]))
    };
    report["pools"].as_array().unwrap().iter().map(pool).collect()
}

fn agy_printing(sandbox: &Sandbox, name: &str) -> ScriptedAgy {
    let agy = ScriptedAgy::install(sandbox, "1.5.17");
    agy.answer("usage", sample(name)).answer("credits", sample("credits-zero.json"));
    agy
}

#[track_caller]
fn check_usage(name: &str, expected: &[&str]) {
    let sandbox = Sandbox::new();
    let agy = agy_printing(&sandbox, name);
    let report = cli(&sandbox).json(REFRESH);
    assert_eq!(pools(&report), expected);
    assert_eq!(
        json!([report["source"], report["account"], report["credits"]]),
        json!(["usage", null, 0])
    );
    assert_eq!(agy.faults(), [""; 0]);
}

#[track_caller]
fn check_server(method: &str, name: &str, expected: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_app(&sandbox);
    server.answer(method, sample(name));
    let report = cli(&sandbox).json(REFRESH);
    assert_eq!(pools(&report), expected);
    report
}

#[track_caller]
fn check_status_line(name: &str, expected: &[&str]) {
    let sandbox = Sandbox::new();
    // On a slow disk it gives up, and agy runs it again.
    let report = wait_for("the reading", || {
        let mut command = cli(&sandbox).command(&["statusline"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(sample(name).as_bytes()).ok();
        assert!(child.wait().unwrap().success());
        let report = cli(&sandbox).run(&["quota", "--json"]);
        (report.code == Some(0)).then(|| serde_json::from_str::<Value>(&report.stdout).unwrap())
    });
    assert_eq!(pools(&report), expected);
    assert_eq!(json!([report["source"], report["plan"]]), json!(["status_line", "Google AI Pro"]));
}

#[test]
fn usage_gives_each_pool_its_lowest_window() {
    check_usage(
        "usage-pro-healthy.json",
        &[
            "gemini 54.3% 2026-10-31T05:13:08Z, 5h 98.9%, weekly 54.3%",
            "3p 97.4% 2026-10-27T17:23:57Z, 5h 97.4%, weekly 98.7%",
            "gemini-argon 96.5% 2026-10-31T01:40:05Z, weekly 96.5%",
        ],
    );
    check_usage(
        "usage-free-tier.json",
        &[
            "gemini 99.7% 2026-11-22T12:15:22Z, weekly 99.7%",
            "3p 100.0% 2026-11-22T12:15:36Z, weekly 100.0%",
        ],
    );
    check_usage(
        "usage-weekly-exhausted.json",
        &[
            "gemini 9.6% 2026-09-03T12:41:31Z, 5h 9.6%, weekly 68.1%",
            "3p 0.0% 2026-09-04T16:16:03Z, 5h disabled, weekly 0.0%",
        ],
    );
    check_usage(
        "usage-3p-nearly-out.json",
        &[
            "gemini 94.9% 2026-11-09T13:25:29Z, 5h 97.0%, weekly 94.9%",
            "3p 0.4% 2026-11-09T14:43:52Z, 5h 100.0%, weekly 0.4%",
            "gemini-argon 27.6% 2026-11-09T14:43:03Z, weekly 27.6%",
        ],
    );
}

#[test]
fn usage_that_is_no_reading_is_unknown_and_not_run_again() {
    for (name, code) in [
        ("usage-signed-out.json", "signed_out"),
        ("usage-answered-by-model.json", "agy_too_old"),
        // Rounded, and with nothing to show that no model wrote it.
        ("usage-text.tsv", "agy_failed"),
    ] {
        let sandbox = Sandbox::new();
        let agy = agy_printing(&sandbox, name);
        cli(&sandbox).problem(code, REFRESH);
        cli(&sandbox).problem(code, &["quota"]);
        assert_eq!(agy.usage_calls(), 1, "{name}");
    }
}

#[test]
fn a_summary_tells_zero_from_unknown() {
    check_server(
        SUMMARY,
        "summary-healthy.json",
        &[
            "gemini 87.6% 2026-07-07T10:45:03Z, 5h 87.6%, weekly 91.5%",
            "3p 100.0% 2026-07-14T06:14:13Z, 5h 100.0%, weekly 100.0%",
        ],
    );
    check_server(
        SUMMARY,
        "summary-zero-and-unknown.json",
        &[
            "gemini 0.0% 2026-07-07T10:45:03Z, 5h 0.0%, weekly unknown",
            "3p unknown -, 5h unknown, weekly 50",
        ],
    );
}

#[test]
fn a_users_status_leaves_zero_out() {
    let healthy = check_server(
        "GetUserStatus",
        "userstatus-healthy.json",
        &[
            "gemini 100.0% 2026-06-03T19:23:24Z, - 100.0%",
            "3p 100.0% 2026-06-03T19:53:31Z, - 100.0%",
        ],
    );
    let account = json!([healthy["account"], healthy["plan"], healthy["credits"]]);
    assert_eq!(account, json!(["developer@example.com", "Google AI Pro", 1000]));
    let exhausted = check_server(
        "GetUserStatus",
        "userstatus-exhausted-omitted.json",
        &["gemini 20.0% 2026-06-03T19:23:24Z, - 20.0%", "3p 0.0% 2026-06-03T19:53:31Z, - 0.0%"],
    );
    assert_eq!(exhausted["credits"], 0);
}

#[test]
fn a_401_leads_to_the_next_source() {
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_app(&sandbox);
    for method in ["GetStatus", SUMMARY, "GetUserStatus", "GetCommandModelConfigs"] {
        server.answer_with(method, 401, sample("rpc-401-missing-csrf.json"));
    }
    agy_printing(&sandbox, "usage-pro-healthy.json");
    assert_eq!(cli(&sandbox).json(REFRESH)["source"], "usage");
    assert!(server.calls_of(SUMMARY) > 0);
}

#[test]
fn the_status_line_is_a_reading() {
    check_status_line(
        "statusline-1.5.16-weekly-exhausted.json",
        &[
            "gemini 98.6% 2026-11-30T20:55:03Z, 5h 100.0%, weekly 98.6%",
            "3p 0.0% 2026-11-28T12:30:20Z, 5h disabled, weekly 0.0%",
        ],
    );
    check_status_line(
        "statusline-1.2.3.json",
        &[
            "gemini 95.6% 2026-09-19T09:13:44Z, 5h 96.1%, weekly 95.6%",
            "3p 98.3% 2026-09-17T11:36:03Z, 5h 100.0%, weekly 98.3%",
        ],
    );
}

/// Starts the listed process within the sandbox's install. `expected` is the client that it is
/// read as, and how the token that it then gets begins.
#[track_caller]
fn check_process(system: &str, id: &str, expected: Option<(&str, &str)>) {
    let listing = sample(&format!("processes-{system}.txt"));
    let line = listing.lines().find_map(|line| line.strip_prefix(id)).unwrap().trim();
    let end = line.find(" --").into_iter().chain(line.find(" tool.js")).min().unwrap_or(line.len());
    let (program, flags) = line.split_at(end);
    let program = program.trim_matches('"').replace('\\', "/");
    let flags: Vec<_> = flags.split_whitespace().collect();

    let sandbox = Sandbox::new();
    let program = sandbox.antigravity_path().with_file_name(program.trim_start_matches('/'));
    let (client, start) = expected.unwrap_or_default();
    let words = flags.iter().flat_map(|flag| flag.split('='));
    let token = words.into_iter().find(|word| !start.is_empty() && word.starts_with(start));
    if client == "cli" || flags.contains(&"--hub") {
        sandbox.add_settings(&format!("[antigravity]\nagy = {program:?}"));
    }
    let server =
        LanguageServer::start(&sandbox, &program, &flags, token.unwrap_or(""), &[Door::Tls]);
    server.answer(SUMMARY, sample("summary-healthy.json"));
    if expected.is_some() {
        assert_eq!(cli(&sandbox).json(REFRESH)["clients"], json!([client]), "{line}");
    } else {
        cli(&sandbox).problem("antigravity_not_found", REFRESH);
        assert_eq!(server.calls(), [""; 0], "{line}");
    }
}

#[test]
fn each_listed_process_is_asked_with_its_own_token_or_left_alone() {
    check_process("macos", "4276", Some(("app", "1111")));
    check_process("macos", "5120", Some(("ide", "2222")));
    check_process("macos", "6001", Some(("cli", "")));
    check_process("macos", "6100", None);
    // The 1.x editor has the folder that is now the app's.
    check_process("linux", "2210", Some(("app", "5555")));
    check_process("linux", "2300", Some(("cli", "")));
    check_process("linux", "2400", None);
    check_process("linux", "2500", None);
    check_process("windows", "34564", Some(("app", "6666")));
    check_process("windows", "4242", Some(("ide", "7777")));
    check_process("windows", "7000", Some(("cli", "")));
    check_process("hub", "3101", Some(("ide", "8888")));
    check_process("hub", "3202", Some(("ide", "")));
    check_process("hub", "3303", Some(("ide", "9999")));
    check_process("hub", "3404", Some(("ide", "aaaa")));
    check_process("hub", "3505", Some(("app", "bbbb")));
    // It has written no file with its token.
    check_process("hub", "3606", None);
}

#[test]
fn the_captured_refusal_of_a_suspended_account_is_recognised_in_a_servers_answer() {
    let sandbox = Sandbox::new();
    let refusal = fs::read_to_string(shared("samples/trace/suspension-403.json")).unwrap();
    let server = LanguageServer::of_hub(&sandbox);
    server.answer_with(SUMMARY, 403, refusal);
    cli(&sandbox).problem("account_suspended", REFRESH);
}
