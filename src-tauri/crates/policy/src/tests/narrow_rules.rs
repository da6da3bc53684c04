//! The rules that "Always allow" offers.

use super::*;

fn pattern(policy: &Policy, request: &Request) -> Option<String> {
    policy.narrow_rule(request, &[], &location(Os::Linux)).map(|rule| rule.pattern)
}

fn file(path: &str, write: bool) -> Request {
    Request::File { path: path.into(), write }
}

fn url(url: &str) -> Request {
    Request::Url { url: url.into() }
}

#[test]
fn a_rule_allows_its_request_in_every_clone_and_not_a_neighbour() {
    let tool = |tool: &str| Request::Mcp { tool: tool.into() };
    for (request, expected, neighbour) in [
        (command("git  push origin main"), "git push origin main", command("git push origin dev")),
        (command("npm publish --tag 'beta'"), "npm publish --tag beta", command("npm publish")),
        (command("rm src/a.c"), "rm src/a.c", command("rm src/a.c src/b.c")),
        (file("/srv/notes/a b.txt", true), "/srv/notes/a b.txt", file("/srv/notes/c.txt", true)),
        (url("https://a.test/x?y=1#z"), "https://a.test/x?y=1", url("https://a.test/other")),
        (tool("github/get_issue"), "github/get_issue", tool("github/delete_repo")),
    ] {
        let policy = policy(Level::Standard);
        let clone = policy.clone();
        let decision = |request| clone.judge(request, &location(Os::Linux)).decision;
        assert_eq!(decision(&request), Ask, "{request:?}");
        let rule = policy.narrow_rule(&request, &[], &location(Os::Linux)).expect(expected);
        assert_eq!((rule.pattern.as_str(), decision(&request)), (expected, Ask));
        policy.add(&rule).unwrap();
        assert_eq!((decision(&request), decision(&neighbour)), (Allow, Ask), "{request:?}");
    }
}

#[test]
fn none_is_offered_where_it_would_not_hold_or_would_allow_more() {
    let mut settings = AcceptSettings::default();
    settings.deny.commands.push("npm publish *".into());
    settings.ask.commands.push("make deploy".into());
    let policy = Policy::new(&settings).unwrap();
    let commands = [
        "npm publish",
        "make deploy",
        "git push && rm a",
        "git push;rm a",
        "git push⏎rm a",
        "git push | cat",
        "git push > /srv/log",
        "git push $REMOTE",
        "git push `cat remote`",
        "rm src/*.c",
        "rm 'src/*.c'",
        "rm src/?.c",
        "rm 'a b'",
        r"rm a\ b",
        "sh -c 'git push'",
        "git push origin \u{202e}niam",
        "cat /home/perigee-test/.ssh/id_rsa",
        "rm .git/index",
        "rm /home/perigee-test/.config/perigee/settings.toml",
        "npm unpublish --password=hunter2hunter2",
    ];
    let others = [
        Request::Command { command: "make".into(), folder: Some("/etc".into()) },
        file("/srv/notes.txt", false),
        file("/srv/*", true),
        file("/home/perigee-test/.ssh/config", true),
        file("/home/perigee-test/.config/perigee/settings.toml", true),
        file(".git/hooks/pre-commit", true),
        url("https://a.test/*"),
        url("https://a.test"),
        url("https://me@a.test/x"),
        Request::Mcp { tool: "github/*".into() },
        Request::Other { text: "Something".into() },
    ];
    for request in commands.map(command).iter().chain(&others) {
        assert_eq!(pattern(&policy, request), None, "{request:?}");
    }
    let with_another = [command("rm src/a.c")];
    assert_eq!(policy.narrow_rule(&command("git push"), &with_another, &location(Os::Linux)), None);
}
