use std::fs;
use std::net::TcpListener;

use super::*;

fn telling(server: LanguageServer, email: &str, gemini: f64) -> LanguageServer {
    server.answer(SUMMARY, summary(&[("gemini-weekly", gemini, FAR)]));
    server.answer(USER_STATUS, user_status(email, &[("Gemini Pro", 0.99, FAR)]));
    server
}

#[test]
fn a_server_is_read_over_tls_or_plainly_past_a_port_that_never_answers() {
    for door in [Door::Tls, Door::Plain] {
        let sandbox = Sandbox::new();
        let agy = agy_with(&sandbox, 0.1);
        let server =
            LanguageServer::of(&sandbox, "language_server", "antigravity", &[Door::Silent, door]);
        let server = telling(server, "Me@example.com", 0.75);
        let report = cli(&sandbox).json(REFRESH);
        assert_eq!(gist(&report), json!(["summary", {"gemini": 0.75}]));
        let account = json!([report["account"], report["plan"], report["credits"]]);
        assert_eq!(account, json!(["me@example.com", "Google AI Pro", 1000]));
        assert_eq!(report["pools"][0]["windows"][0]["resets_at"], FAR);
        assert!(server.calls().contains(&format!("{door:?} {SUMMARY} {}", LanguageServer::TOKEN)));
        assert_eq!(agy.calls(), [""; 0]);
    }
}

#[test]
fn the_token_reaches_no_proxy_no_other_port_and_no_file() {
    let sandbox = Sandbox::new();
    let server = telling(LanguageServer::of_ide(&sandbox), "me@example.com", 0.75);
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let mut command = cli(&sandbox).command(REFRESH);
    for name in ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        command.env(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    let output = command.env("NO_PROXY", "").env("no_proxy", "").output().unwrap();
    assert!(output.status.success() && proxy.accept().is_err() && !server.decoy_was_called());

    let mut paths = vec![sandbox.perigee_home()];
    let mut kept = output.stdout;
    while let Some(path) = paths.pop() {
        paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        kept.extend(fs::read(path).unwrap_or_default());
    }
    let kept = String::from_utf8_lossy(&kept);
    assert!(kept.contains("quota_history") && !kept.contains(LanguageServer::TOKEN));
}

#[test]
fn an_editors_servers_are_read_once_and_its_shim_and_strangers_never() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let start = |name, folder| {
        telling(LanguageServer::of(&sandbox, name, folder, &[Door::Plain]), "me@example.com", 0.75)
    };
    let windows = [(); 2].map(|()| start("language_server_linux_x64", "antigravity-ide"));
    let shim = start("shadow/language_server_linux_x64", "antigravity");
    let beside_shim =
        sandbox.antigravity_path().with_file_name("resources/shadow/perigee-shim.json");
    fs::write(beside_shim, "{}").unwrap();
    let windsurf = start("language_server_linux_x64", "windsurf");
    let another_install = LanguageServer::of_app(&other);

    assert_eq!(gist(&cli(&sandbox).json(REFRESH)), json!(["summary", {"gemini": 0.75}]));
    assert_eq!(windows.iter().map(|server| server.calls_of(SUMMARY)).sum::<usize>(), 1);
    assert_eq!([shim, windsurf, another_install].map(|server| server.calls().len()), [0; 3]);
}

#[test]
fn products_that_are_signed_in_to_different_accounts_are_kept_apart() {
    let sandbox = Sandbox::new();
    let _app = telling(LanguageServer::of_app(&sandbox), "home@example.com", 0.75);
    let _ide = telling(LanguageServer::of_ide(&sandbox), "work@example.com", 0.25);
    let report = cli(&sandbox).json(REFRESH);
    let of = |email: &str| {
        let account = report["accounts"].as_array().unwrap().iter().find(|a| a["account"] == email);
        account.map(|account| json!([account["clients"], account["pools"][0]["remaining"]]))
    };
    assert_eq!(of("home@example.com"), Some(json!([["app"], 0.75])));
    assert_eq!(of("work@example.com"), Some(json!([["ide"], 0.25])));
    assert_eq!(report["gauge"]["account"], "work@example.com");
}

#[test]
fn without_a_summary_usage_comes_before_the_models_rows() {
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_ide(&sandbox);
    let rows = [("Gemini Pro", 0.75, FAR), ("Claude Opus", 0.0, FAR)];
    server.answer(USER_STATUS, user_status("me@example.com", &rows));
    assert_eq!(
        gist(&cli(&sandbox).json(REFRESH)),
        json!(["user_status", {"gemini": 0.75, "3p": 0.0}])
    );

    agy_with(&sandbox, 0.5);
    let report = cli(&sandbox).json(REFRESH);
    assert_eq!(gist(&report), json!(["usage", {"gemini": 0.5}]));
    assert_eq!(report["account"], "me@example.com", "their resets are the same");
}

#[test]
fn the_last_resort_is_the_list_of_command_models() {
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_app(&sandbox);
    let status = user_status("", &[("Gemini Pro", 0.75, FAR)]);
    server.answer(SUMMARY, "<html>").answer(USER_STATUS, "{}");
    server.answer("GetCommandModelConfigs", &status["userStatus"]["cascadeModelConfigData"]);
    assert_eq!(gist(&cli(&sandbox).json(REFRESH)), json!(["user_status", {"gemini": 0.75}]));
}

#[test]
fn a_server_that_is_not_ready_is_asked_again() {
    let sandbox = Sandbox::new();
    let server = LanguageServer::of_app(&sandbox);
    server.answer_with(SUMMARY, 503, "{}").answer(USER_STATUS, r#"{"userStatus":{}}"#);
    let mut watch = cli(&sandbox).command(&["quota", "--watch", "--json"]);
    let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
    wait_until("a second try", || server.calls_of(SUMMARY) > 2);
    server.answer(SUMMARY, summary(&[("3p-5h", 0.75, FAR)]));
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut reports = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let report = reports.find(|report| report["error"].is_null()).unwrap();
    assert_eq!(gist(&report), json!(["summary", {"3p": 0.75}]));
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn a_refused_token_is_no_sign_out() {
    let sandbox = Sandbox::new();
    let program = sandbox.antigravity_path().with_file_name("language_server");
    let flags = ["--csrf_token=old", "--app_data_dir=antigravity"];
    let _server = LanguageServer::start(&sandbox, &program, &flags, "new", &[Door::Tls]);
    assert!(cli(&sandbox).problem("quota_unknown", REFRESH).contains("does not let"));
    agy_with(&sandbox, 0.5);
    assert_eq!(gist(&cli(&sandbox).json(REFRESH)), json!(["usage", {"gemini": 0.5}]));
}
