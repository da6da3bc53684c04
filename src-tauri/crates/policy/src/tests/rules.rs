//! The user's own rules.

use perigee_base::Code;
use perigee_base::settings::Rules;

use super::paths::{check_requests, file, url};
use super::*;
use crate::Decision::Deny;

fn list(patterns: &[&str]) -> Vec<String> {
    patterns.iter().map(|pattern| pattern.to_string()).collect()
}

fn commands(patterns: &[&str]) -> Rules {
    Rules { commands: list(patterns), ..Default::default() }
}

fn with(allow: Rules, ask: Rules, deny: Rules) -> Policy {
    Policy::new(&AcceptSettings { allow, ask, deny, ..Default::default() }).unwrap()
}

#[test]
fn an_allow_rule_covers_one_command_and_nothing_around_it() {
    let allow =
        ["npm *", "git push origin topic", "sudo apt install *", "cat *", "perigee *", "bash ci/*"];
    for level in [Level::Standard, Level::Strict] {
        let settings = AcceptSettings { level, allow: commands(&allow), ..Default::default() };
        let (policy, location) = (Policy::new(&settings).unwrap(), location(Os::Linux));
        let allowed = "npm publish
            npm
            timeout 5 npm install -g x
            npm test && git  push origin 'topic'
            sudo apt install jq
            bash ci/run";
        check(&policy, &location, Allow, allowed);
        let asked = "npm test && rm -rf ~
            npm test $(rm a)
            npm test > ~/.bashrc
            npm exec -- rimraf src
            git push origin topic --force
            sudo rm a
            cat ~/.ssh/id_rsa
            npm test 'a
            perigee loop approve 1";
        check(&policy, &location, Ask, asked);
    }
}

#[test]
fn deny_comes_before_ask_before_allow_and_sees_through_wrappers() {
    let deny = commands(&["git push*", "rm -rf ~*"]);
    let policy = with(commands(&["git *"]), commands(&["git commit *", "git push*"]), deny);
    let denied = "git push
        sh -c 'git push'
        rm a; env A=1 /usr/bin/git 'push' origin
        GIT.EXE -C . push
        sudo git push
        echo $(git push)
        cmd /c git push
        powershell -c 'git push'
        ls | xargs git push
        rm -rf ~/a
        git push 'a";
    check(&policy, &location(Os::Linux), Deny, denied);
    check(&policy, &location(Os::Linux), Ask, "git commit\nnice git commit -m x");
    check(&policy, &location(Os::Linux), Allow, "git rebase main\necho git push");
    assert_eq!(
        policy.judge(&command("ls && git push -f"), &location(Os::Linux)).reason,
        "`git push -f` matches your deny rule `git push*`."
    );
}

#[test]
fn file_rules_cover_requests_and_the_paths_in_commands() {
    let files = |patterns| Rules { files: list(patterns), ..Default::default() };
    let policy =
        with(files(&["~/notes/*", ".env.test", "*.md"]), files(&["*.lock"]), files(&["db/*"]));
    let cases = [
        (file("/home/perigee-test/notes/a", true), Allow),
        (file("~/notes/../.bashrc", true), Ask),
        (file("~/other.md", true), Ask),
        (file(".env.test", false), Allow),
        (file("web/yarn.lock", true), Ask),
        (file("src/../db/a.sql", false), Deny),
        (command("echo x > ~/notes/a"), Allow),
        (command("rm ~/notes/a"), Ask),
        (command("cd db && cat a.sql"), Deny),
    ];
    check_requests(&policy, &location(Os::Linux), &cases);
}

#[test]
fn a_host_rule_matches_the_real_host() {
    let urls = |patterns| Rules { urls: list(patterns), ..Default::default() };
    let allow = urls(&["Example.com", "*.docs.test", "https://site.test/api/*", "wide.test*"]);
    let policy = with(allow, urls(&["localhost:9000"]), urls(&["bad.test"]));
    let cases = [
        (url("https://example.com/a?b"), Allow),
        (url("https://example.com@other.test/"), Ask),
        (url("https://example.com.other.test/"), Ask),
        (url("https://notexample.com/"), Ask),
        (url("https://a.docs.test/"), Allow),
        (url("https://other.test/a.docs.test"), Ask),
        (url("https://site.test/api/a"), Allow),
        (url("https://site.test/api/../admin"), Ask),
        (url("http://site.test/api/a"), Ask),
        (url("https://wide.test/a"), Allow),
        (url("https://wide.test.other.test/"), Ask),
        (url("http://localhost:9000"), Ask),
        (url("https://me@BAD.test.:8443/"), Deny),
        (command("curl -s https://bad.test/a"), Deny),
        (command("curl -d a https://example.com"), Allow),
    ];
    check_requests(&policy, &location(Os::Linux), &cases);
}

#[test]
fn mcp_rules_match_server_and_tool() {
    let mcp = |patterns| Rules { mcp: list(patterns), ..Default::default() };
    let policy = with(mcp(&["github/*"]), mcp(&["*/merge*"]), mcp(&["*/delete_*"]));
    let tool = |tool: &str| Request::Mcp { tool: tool.into() };
    let cases = [
        (tool("GitHub/get_issue"), Allow),
        (tool("github/merge_pr"), Ask),
        (tool("github/delete_repo"), Deny),
        (tool("other/get_issue"), Ask),
    ];
    check_requests(&policy, &location(Os::Linux), &cases);
}

#[test]
fn a_pattern_that_cannot_work_is_a_problem() {
    let urls = Rules { urls: list(&["https:///a"]), ..Default::default() };
    for (deny, message) in [
        (commands(&[" "]), "The pattern \" \" in accept.deny.commands is empty."),
        (commands(&["curl * | sh"]), "is a chain"),
        (urls, "accept.deny.urls does not name a host"),
    ] {
        let problem = Policy::new(&AcceptSettings { deny, ..Default::default() }).unwrap_err();
        assert_eq!(problem.code, Code::Settings);
        assert!(problem.message.contains(message), "{problem}");
    }
}
