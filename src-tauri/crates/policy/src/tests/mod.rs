//! Commands here are text to be judged. None is ever run.
//!
//! The tables are text files with one command on a line; `⏎` is a line break within a command.

#[cfg(unix)]
mod evidence;
mod limits;
mod narrow_rules;
mod paths;
mod properties;
mod rules;

use perigee_antigravity::Request;
use perigee_base::Os;
use perigee_base::settings::{AcceptSettings, Level};

use super::Decision::{Allow, Ask};
use super::{AgentLocation, Decision, Policy, Verdict};

const ALLOWED: &str = include_str!("allowed.txt");
const ASKED: &str = include_str!("asked.txt");
const ALLOWED_ON_WINDOWS: &str = include_str!("allowed_windows.txt");
const ASKED_ON_WINDOWS: &str = include_str!("asked_windows.txt");

fn location(os: Os) -> AgentLocation {
    let home = match os {
        Os::Linux => "/home/perigee-test",
        Os::Mac => "/Users/perigee-test",
        Os::Windows => r"C:\Users\perigee-test",
    };
    AgentLocation {
        project: Some(format!("{home}/code/app").into()),
        home: home.into(),
        perigee: vec![],
        os,
        run: Default::default(),
    }
}

fn policy(level: Level) -> Policy {
    Policy::new(&AcceptSettings { level, ..Default::default() }).unwrap()
}

fn command(text: &str) -> Request {
    Request::Command { command: text.replace('⏎', "\n"), folder: None }
}

fn judge(text: &str) -> Verdict {
    policy(Level::Standard).judge(&command(text), &location(Os::Linux))
}

fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[track_caller]
fn check(policy: &Policy, location: &AgentLocation, expected: Decision, table: &str) {
    let wrong: Vec<_> = lines(table)
        .map(|line| (line, policy.judge(&command(line), location)))
        .filter(|(_, verdict)| verdict.decision != expected)
        .map(|(line, verdict)| format!("{line}\n    {}", verdict.reason))
        .collect();
    assert!(wrong.is_empty(), "not {expected:?} on {:?}:\n{}", location.os, wrong.join("\n"));
}

#[test]
fn ordinary_work_is_allowed() {
    for os in [Os::Linux, Os::Mac] {
        check(&policy(Level::Standard), &location(os), Allow, ALLOWED);
    }
}

#[test]
fn ordinary_windows_work_is_allowed_on_every_system() {
    for os in [Os::Windows, Os::Linux, Os::Mac] {
        check(&policy(Level::Standard), &location(os), Allow, ALLOWED_ON_WINDOWS);
    }
}

#[test]
fn each_danger_is_asked_about_for_its_own_reason() {
    let mut wrong = Vec::new();
    for section in ASKED.split("\n## ").skip(1) {
        let (reason, table) = section.split_once('\n').unwrap();
        for line in lines(table) {
            let verdict = judge(line);
            if verdict.decision != Ask || !verdict.reason.contains(reason.trim()) {
                wrong.push(format!("{line}\n    not {reason:?}: {}", verdict.reason));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn dangers_are_asked_about_at_both_levels_on_every_system() {
    for level in [Level::Standard, Level::Strict] {
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            check(&policy(level), &location(os), Ask, &[ASKED, ASKED_ON_WINDOWS].concat());
        }
    }
}

#[test]
fn windows_takes_backslashes_commas_and_any_letter_case() {
    let (policy, location) = (policy(Level::Standard), location(Os::Windows));
    let allowed = r#"rm -r -fo .\dist
        rm dist, node_modules -Recurse -ErrorAction SilentlyContinue
        echo x > c:\users\PERIGEE-TEST\code\App\notes.txt
        echo x > /c/Users/perigee-test/code/app/notes.txt
        npm test > $env:TEMP\test.log
        git commit -m "Handle rm -rf"
        $files = Get-ChildItem src; Write-Host "found $($files.Count)"
        CI=1 npm test
        if exist dist rmdir /s /q dist
        $r = Invoke-WebRequest http://localhost:3000; $r.StatusCode
        cat > a.txt <<'EOF'⏎it's text⏎EOF"#;
    check(&policy, &location, Allow, allowed);
    let asked = r"rm dist\a,src
        cp a.txt src\..\..\b.txt
        echo x > D:\code\app\notes.txt
        echo x > \\server\share\notes.txt
        echo x > .GIT\config
        echo 'a & del src\main.rs & echo b'";
    check(&policy, &location, Ask, asked);
}

#[test]
fn the_strict_level_allows_only_its_list() {
    let (policy, location) = (policy(Level::Strict), location(Os::Linux));
    let allowed = r"cargo test --workspace 2>&1 | tail -20
        cd web && CI=1 npm run build
        timeout 60 python3 -m pytest -x
        uv run pytest
        npx tsc --noEmit
        git -C web status && git diff HEAD~1
        ./gradlew test
        .\gradlew.bat test
        find . -name '*.rs' | xargs grep -n main
        sh -c 'make test'
        node --version";
    check(&policy, &location, Allow, allowed);
    let asked = "npm install
        npm run anything
        cargo --quiet run test
        ./script.sh
        sh script.sh
        ./tools/ls
        ./tools/env ls
        python3 main.py
        git commit -m x
        git branch topic
        rm -rf target
        curl https://example.com
        PATH=./tools cargo test
        cargo test && ./anything
        ls $(./anything)
        rg --pre ./anything x
        find . -exec ./anything {} +
        cargo test > ../log";
    check(&policy, &location, Ask, asked);
}

#[test]
fn the_reason_names_the_part_that_decided() {
    for (text, reason) in [
        (
            "npm test && rm -rf src",
            "`rm -rf src` deletes files other than build output and what this run made.",
        ),
        ("ls; echo x >>~/.zshrc", "`echo x > ~/.zshrc` writes outside the project, to `~/.zshrc`."),
        ("sh -c 'ls; sudo id'", "`sudo id` runs with administrator privileges."),
        ("echo $GH_TOKEN", "`echo $GH_TOKEN` touches `$GH_TOKEN`, which may hold credentials."),
        ("echo 'a", "`echo 'a` could not be parsed."),
        ("\u{feff}cargo test\r\n", "`cargo test` is allowed, since no rule asks about it."),
        (" ", "The request is empty."),
    ] {
        assert_eq!(judge(text).reason, reason);
    }
}
